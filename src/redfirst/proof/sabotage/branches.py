"""Knock out each changed branch, and try finer mutants for evidence."""

import re
from collections.abc import Callable, Sequence

from redfirst.languages.base import Branch, Mutant
from redfirst.model import BranchRecord, Finding, MutantRecord, Report
from redfirst.proof.code_change import CodeChange
from redfirst.proof.judge import Observed
from redfirst.proof.matching import Target
from redfirst.proof.sabotage.saboteur import Group, Saboteur
from redfirst.proof.sabotage.unpinned import Unpinned, explain, worth_saying
from redfirst.repo.trees import Tree
from redfirst.runners.base import Fate, Run

NOTES = 3
SAMPLE = 10  # finer mutants in a default check
SAMPLE_TESTS = 25  # the most that may reach one of them
_MEMOISES = re.compile(rb"@[\w.]*(cache|memo)", re.IGNORECASE)


class Sabotage:
    def __init__(
        self, targets: Sequence[Target], fine: Sequence[Mutant], optional: set[str], *, everything: bool
    ) -> None:
        """Code in the `optional` files is held to account only where a test reaches it."""
        self.targets = list(targets)
        self._optional = optional
        self._everything = everything
        self._knockouts = {mutant.id: mutant for _, _, branch in targets for mutant in branch.knockouts}
        finer = (mutant for mutant in dict.fromkeys(fine) if mutant.id not in self._knockouts)
        self._fine = [mutant for mutant in finer if everything or mutant.form == "boundary"]
        self._fates: dict[str, Fate] = {}
        self.probes = [*self._knockouts.values(), *self._fine]
        self.watched = [mutant for _, _, branch in targets if not branch.knockouts for mutant in branch.probes]

    def carry_out(self, saboteur: Saboteur, seen: Observed, code: CodeChange, tree: Tree, report: Report) -> None:
        report.unchecked += (f"{path}: no test is expected to run it" for path in self._set_aside(seen.green_run))
        for found in saboteur.attack(self._groups(saboteur)):
            self._fates |= {key: fate for key, fate in found.items() if self._outcome(key) != "killed"}
        unpinned = self._confirm_knockouts(saboteur, code)
        notes = [] if unpinned else self._notes()  # beside a refusal they would only distract
        shaky = [mutant for mutant in self.probes if self._is_shaky(mutant, saboteur, tree)]
        shaky = [mutant for mutant in shaky if all(mutant is not one.mutant for one in unpinned)]
        self._fates |= saboteur.confirm([*notes, *shaky], nearby_only=not shaky)

        report.findings += explain(unpinned, saboteur, seen, tree)
        for mutant in (mutant for mutant in notes if self._outcome(mutant.id) == "survived"):
            fact, evidence = "No test notices a small change here", (("sabotage", mutant.edit),)
            report.findings.append(Finding("mutant-survived", "note", mutant.path, mutant.line, fact, evidence))
        self._record(report, saboteur)

    def try_some(self, saboteur: Saboteur, green: Run, pick: Callable[[list[Group]], list[Group]]) -> None:
        """A shard's part of `carry_out`. Survivors are confirmed together, so that waits for the merge."""
        self._set_aside(green)
        saboteur.attack(pick(self._groups(saboteur)))

    def _set_aside(self, green: Run) -> list[str]:
        aside = self._optional - green.reach_by_file().keys()
        found = sorted(aside & {path for path, _, _ in self.targets})
        self.targets = [target for target in self.targets if target[0] not in aside]
        self.probes = [mutant for mutant in self.probes if mutant.path not in aside]
        return found

    def _groups(self, saboteur: Saboteur) -> list[Group]:
        if self._everything:
            return [Group([mutant]) for mutant in self.probes]
        cheap = (m for m in self._fine if 0 < len(saboteur.reaching(m)) <= SAMPLE_TESTS)
        sample = [mutant for mutant in cheap if not saboteur.is_loaded_early(mutant)][:SAMPLE]
        return [*(Group(branch.knockouts) for _, _, branch in self.targets), *(Group([mutant]) for mutant in sample)]

    def _confirm_knockouts(self, saboteur: Saboteur, code: CodeChange) -> list[Unpinned]:
        """A confirmation may kill or discard the survivor that would be shown, and then the next one steps up."""
        confirmed: set[Mutant] = set()
        while True:
            survivors = (
                Unpinned(
                    *(path, function, branch, mutant),
                    reached=bool(branch.knockouts) and self._outcome(mutant.id) == "survived",
                    rearranged=code.is_rearranged(branch),
                    affected=code.why_affected(path, branch),
                )
                for path, function, branch in self.targets
                if (mutant := self._survivor(branch) or _not_run(path, branch, saboteur))
            )
            shown = [*worth_saying(survivors)]
            doubted = [one.mutant for one in shown if one.branch.knockouts and one.mutant not in confirmed]
            if not doubted:
                return shown
            confirmed.update(doubted)
            self._fates |= saboteur.confirm(doubted)

    def _notes(self) -> list[Mutant]:
        """The few finer survivors to show, boundaries first. One a line, so that one run can confirm them all."""
        alive = sorted((m for m in self._fine if self._outcome(m.id) == "survived"), key=lambda m: m.form != "boundary")
        return list({(m.path, m.line): m for m in reversed(alive[:NOTES])}.values())

    def _is_shaky(self, mutant: Mutant, saboteur: Saboteur, tree: Tree) -> bool:
        """A listed survivor that a test might notice through a stored result, without running it."""
        if not self._everything or self._outcome(mutant.id) != "survived":
            return False
        return saboteur.is_loaded_early(mutant) or bool(_MEMOISES.search(tree.read(mutant.path) or b""))

    def _record(self, report: Report, saboteur: Saboteur) -> None:
        for path, _, branch in self.targets:
            if self._is_pinned(branch) or self._survivor(branch) or _not_run(path, branch, saboteur):
                report.branches.append(
                    BranchRecord(path, branch.line, branch.end, branch.label, self._is_pinned(branch))
                )
            elif not branch.knockouts:
                report.unchecked.append(f"{path}:{branch.line}: a test runs it, but it has no knock-out")
            else:
                report.unchecked.append(f"{path}:{branch.line}: no knock-out of it could be built, or changed anything")
        for mutant in self.probes:
            if fate := self._fates.get(mutant.id):
                place = mutant.path, mutant.line, mutant.edit
                report.mutants.append(MutantRecord(*place, mutant.id in self._knockouts, fate.outcome, fate.killed_by))

    def _outcome(self, key: str) -> str:
        return self._fates[key].outcome if key in self._fates else ""

    def _is_pinned(self, branch: Branch) -> bool:
        return any(self._outcome(mutant.id) == "killed" for mutant in branch.knockouts)

    def _survivor(self, branch: Branch) -> Mutant | None:
        alive = (mutant for mutant in branch.knockouts if self._outcome(mutant.id) in ("survived", "unreached"))
        return None if self._is_pinned(branch) else next(alive, None)


def _not_run(path: str, branch: Branch, saboteur: Saboteur) -> Mutant | None:
    """For a branch with no knock-out that no test is seen to run, the place to show."""
    if branch.knockouts or any(saboteur.reaching(it) or saboteur.is_loaded_early(it) for it in branch.probes):
        return None
    return branch.probes[0] if branch.probes else Mutant(path, (branch.line, 0, branch.end, 0), "", "")
