"""Say why a changed branch is not pinned, and whose problem that is."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from redfirst.languages.base import Branch, Function, Mutant
from redfirst.model import Finding
from redfirst.proof.judge import Observed
from redfirst.proof.results import name_of
from redfirst.proof.sabotage.absentees import Absentees
from redfirst.proof.sabotage.saboteur import Saboteur
from redfirst.repo.trees import Tree


class Unpinned(NamedTuple):
    path: str
    function: Function
    branch: Branch
    mutant: Mutant  # the survivor to show
    reached: bool
    rearranged: bool
    affected: str  # why it counts, if it is as it was

    def is_question(self) -> bool:
        return self.rearranged or bool(self.affected) or (self.reached and self.branch.shortcut)

    def is_explained_by(self, other: Unpinned) -> bool:
        """It lies in a branch that never runs, or emptying it is harmless because of a branch in it."""
        ours, theirs = self.branch, other.branch
        if other.is_question() and not self.is_question():
            return False  # a question must not hide a refusal
        if self.mutant == other.mutant and ours.line != theirs.line:
            return ours.line < theirs.line
        if not self.reached:
            return not other.reached and theirs.line < ours.line <= theirs.end
        return self.mutant.line < self.mutant.span[2] and self.mutant.line <= theirs.line <= self.mutant.span[2]


def explain(unpinned: list[Unpinned], saboteur: Saboteur, seen: Observed, tree: Tree) -> list[Finding]:
    if not unpinned:
        return []
    absentees = Absentees(seen, tree)
    return [_finding(one, saboteur, seen, absentees) for one in unpinned]


def worth_saying(unpinned: Iterable[Unpinned]) -> Iterator[Unpinned]:
    by_function: dict[int, list[Unpinned]] = {}
    for one in unpinned:
        by_function.setdefault(id(one.function), []).append(one)
    by_name = {(group[0].path, group[0].function.name): group for group in by_function.values()}
    for group in by_function.values():
        outer = by_name.get((group[0].path, group[0].function.name.rpartition(".")[0]), [])
        if not any(not other.reached and group[0].is_explained_by(other) for other in outer):
            kept = [one for one in group if not any(one.is_explained_by(other) for other in group if other is not one)]
            yield from kept or group[:1]


def _finding(one: Unpinned, saboteur: Saboteur, seen: Observed, absentees: Absentees) -> Finding:
    path, function, branch, mutant, reached, *_ = one
    what = function.in_words(branch)
    others = (other for part in function.branches for other in part.knockouts)
    if not reached and what == function.name and any(map(saboteur.reaching, others)):
        what = f"line {mutant.line} of {what}"  # it always returns before that
    evidence = (("code", branch.label), *[("sabotage", mutant.edit)] * reached)
    reaching = sorted(saboteur.reaching(mutant))
    unusable = [t for t in reaching if t in saboteur.unusable or t in seen.excused or seen.green.failure(t)]
    unusable += absentees.of(path, function.name, reaching)
    unusable += absentees.fresh if not reached and not branch.elsewhere else ()
    if unusable or branch.elsewhere:
        why = "it is for another platform, interpreter or set of packages"
        if unusable:
            why = f"{name_of(unusable[0])} cannot be used here"
        return Finding("not-checked-here", "needs-human", path, branch.line, f"Nothing pins {what}: {why}", evidence)
    if one.affected:
        fact = f"No test {'pins' if reached else 'runs'} {what}, and {one.affected}"
        return Finding("code-affected", "needs-human", path, branch.line, fact, evidence)
    if one.rearranged:
        fact = f"No test {'pins' if reached else 'runs'} {what}, but it looks only rearranged"
        return Finding("code-rearranged", "needs-human", path, branch.line, fact, evidence)
    if reached and branch.shortcut:
        fact = f"No test notices when {function.name} loses this early exit, but it may be only a shortcut"
        return Finding("code-shortcut", "needs-human", path, branch.line, fact, evidence)
    if not reached and branch.loose:
        fact = f"No test runs {what}, but its file lies outside the project's packages"
        return Finding("script-untested", "needs-human", path, branch.line, fact, evidence)
    if not branch.knockouts and (not branch.probes or saboteur.is_in_doubt(mutant)):
        fact = f"No test is seen to run {what}, and it has no knock-out"
        return Finding("not-checked-here", "needs-human", path, branch.line, fact, evidence)
    if not reached:
        return Finding("code-untested", "refused", path, branch.line, f"No test runs {what}", evidence)
    names = ", ".join(map(name_of, reaching[:2])) + f" and {len(reaching) - 2} more" * (len(reaching) > 2)
    evidence += (("passes", names),) * bool(names)
    return Finding("code-unpinned", "refused", path, mutant.line, f"No test notices when {what} is broken", evidence)
