"""Say why a changed branch is not pinned, and whose problem that is."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from redfirst.languages.base import Branch, Function, Mutant, Unparsable
from redfirst.model import Finding
from redfirst.proof.harness_change import Side, read_harness
from redfirst.proof.judge import Observed
from redfirst.proof.results import name_of, path_of
from redfirst.proof.sabotage.saboteur import Saboteur
from redfirst.repo.trees import Tree
from redfirst.runners.base import EXPECTED_FAILURE

Target = tuple[str, Function, Branch]
_ABSENT = re.compile(
    r"(?:no module named|could not import|requires|needs) \W?(\w+)|(\w+)\W? (?:is )?not (?:installed|available)"
)


class Unpinned(NamedTuple):
    path: str
    function: Function
    branch: Branch
    mutant: Mutant  # the survivor to show
    reached: bool
    rearranged: bool

    def is_explained_by(self, other: "Unpinned") -> bool:
        """It lies in a branch that never runs, or emptying it is harmless because of a branch in it."""
        ours, theirs = self.branch, other.branch
        if other.rearranged and not self.rearranged:
            return False  # a question must not hide a refusal
        if self.mutant == other.mutant and ours.line != theirs.line:
            return ours.line < theirs.line
        if not self.reached:
            return not other.reached and theirs.line < ours.line <= theirs.end
        return self.mutant.line < self.mutant.span[2] and self.mutant.line <= theirs.line <= self.mutant.span[2]


def explain(unpinned: list[Unpinned], saboteur: Saboteur, seen: Observed, tree: Tree) -> list[Finding]:
    skipped = dict(_skipped_here(seen, tree)) if unpinned else {}
    absent = dict(_absent_packages(seen)) if unpinned else {}
    return [_finding(one, saboteur, seen, skipped, absent) for one in unpinned]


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


def _skipped_here(seen: Observed, tree: Tree) -> Iterator[tuple[str, set[str]]]:
    """Tests that may pin code on another machine, with the names that they call. One that never runs is no excuse."""
    side = Side()
    for key in seen.green.having("skipped"):
        source = seen.green.source(key)
        if (path := path_of(source)) not in side.files:
            with contextlib.suppress(Unparsable):
                side.add(path, read_harness(tree, path))
        # The key may stand for a whole file.
        names = [source] if "::" in source else [name for name in side.tests if path_of(name) == path]
        tests = [side.tests[name] for name in names if name in side.tests]
        sometimes = [test for test in tests if all(skip.value for skip in test.skips)]
        if (sometimes or not tests) and seen.green.rows(key)[0].message != EXPECTED_FAILURE:
            yield key, side.names_called_by(sometimes)


def _absent_packages(seen: Observed) -> Iterator[tuple[str, str]]:
    """Each package for want of which a test, or a part of one, is skipped here; with that test."""
    for row in seen.green_run.results:
        if row.outcome != "failed":
            yield from ((one or other, row.test) for one, other in _ABSENT.findall(row.message.lower()))


def _finding(
    one: Unpinned, saboteur: Saboteur, seen: Observed, skipped: dict[str, set[str]], absent: dict[str, str]
) -> Finding:
    path, function, branch, mutant, reached, _ = one
    what = function.name if branch is function.branches[0] else f"this branch of {function.name}"
    others = (other for part in function.branches for other in part.knockouts)
    if not reached and what == function.name and any(map(saboteur.reaching, others)):
        what = f"line {mutant.line} of {what}"  # it always returns before that
    evidence = (("code", branch.label), *[("sabotage", mutant.edit)] * reached)
    reaching = sorted(saboteur.reaching(mutant))
    unusable = [t for t in reaching if t in saboteur.unusable or t in seen.excused or seen.green.failure(t)]
    name = function.name.removesuffix(".__init__").rpartition(".")[2]
    unusable += (test for test, calls in skipped.items() if name in calls or test in reaching)
    unusable += (test for test in seen.lineage.fresh if test in skipped and not reached and not branch.elsewhere)
    unusable += (absent[word] for word in re.split(r"[\W_]", f"{path} {function.name}".lower()) if word in absent)
    if unusable or branch.elsewhere:
        why = "it is for another platform, interpreter or set of packages"
        if unusable:
            why = f"{name_of(unusable[0])} cannot be used here"
        return Finding("not-checked-here", "needs-human", path, branch.line, f"Nothing pins {what}: {why}", evidence)
    if one.rearranged:
        fact = f"No test {'pins' if reached else 'runs'} {what}, but it looks only rearranged"
        return Finding("code-rearranged", "needs-human", path, branch.line, fact, evidence)
    if not reached:
        return Finding("code-untested", "refused", path, branch.line, f"No test runs {what}", evidence)
    names = ", ".join(map(name_of, reaching[:2])) + f" and {len(reaching) - 2} more" * (len(reaching) > 2)
    evidence += (("passes", names),) * bool(names)
    return Finding("code-unpinned", "refused", path, mutant.line, f"No test notices when {what} is broken", evidence)
