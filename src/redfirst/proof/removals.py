"""Removed code leaves nothing to knock out. If a test took it on the old code, the four runs judge its loss."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from redfirst.languages import language_of
from redfirst.languages.base import MEMBER, Branch, Function, Mutant
from redfirst.model import Finding, Report
from redfirst.proof.code_change import CodeChange
from redfirst.proof.lab import Lab
from redfirst.proof.matching import places_of
from redfirst.proof.results import path_of
from redfirst.proof.split import Split
from redfirst.runners.base import AT_LOAD, Run


class Removal(NamedTuple):
    path: str
    function: Function
    branch: Branch
    line: int  # in the new file
    probes: list[Mutant]  # in what is left of its function, to find the tests that call it


def removals(split: Split, code: CodeChange) -> list[Removal]:
    found = [
        Removal(path, function, branch, heir.line, [m for part in heir.branches for m in part.knockouts[:1]])
        for (path, function, branch), heir in code.matching.lost()
    ]
    found += (Removal(path, method, method.branches[0], 1, []) for path, method in _methods(split, code))
    return [one for one in found if split.roles[one.path] != "aside"]


def try_removals(lab: Lab, split: Split, removed: list[Removal], green: Run, report: Report) -> None:
    callers = [{at for probe in one.probes for at in (green.reach or {}).get(probe.id, ())} for one in removed]
    called = [
        one for one, found in zip(removed, callers, strict=True) if found or not one.probes or green.reach is None
    ]
    is_whole = green.reach is None or not all(one.probes for one in removed) or any(AT_LOAD in it for it in callers)
    files = {path_of(green.results[at].test) for found in callers for at in found if at != AT_LOAD}
    trees, taken = split.trees_for(lab.runner), set[int]()
    can_tell = green.reach is not None
    for tree in {trees[cell].name: trees[cell] for cell in ("red", "baseline")}.values():
        if asked := [one for one in called if id(one) not in taken]:
            lab.bench.progress("Looking for tests of the removed code")
            probes = list(dict.fromkeys(mutant for one in asked for mutant in places_of(one.branch)))
            reach = lab.run(tree, None if is_whole else [*files & tree.entries.keys()], probes=probes).reach
            can_tell |= reach is not None
            taken.update(id(one) for one in asked if any((reach or {}).get(it.id) for it in places_of(one.branch)))
    if not can_tell:
        report.unchecked += sorted({f"{one.path}: whether a test ran the code that it lost" for one in removed})
        return
    unknown = [one for one in removed if id(one) not in taken]
    for path, function, branch, line, _ in unknown:
        around = (one.branch for one in unknown if one.function is function and one.branch is not branch)
        if not any(other.line < branch.line <= other.end for other in around):
            fact = f"No test ran {function.in_words(branch)}, which is no longer there as it was"
            report.findings.append(Finding("code-removed", "needs-human", path, line, fact, (("was", branch.label),)))


def _methods(split: Split, code: CodeChange) -> Iterator[tuple[str, Function]]:
    """Those that a class has lost, while something may still call them: other code, a framework, or the language."""
    gone = []
    anywhere = {function.name for side in code.new.values() for function in side.functions}
    for path in sorted(code.old.keys() & code.new.keys()):
        old, new = code.old[path], code.new[path]
        kept = new.defined()
        no_class = {function.name for function in old.functions} | (old.names.keys() - kept) | {""}
        for method in old.functions:
            owner, _, name = method.name.rpartition(".")
            if not (method.name in anywhere or method.name in kept or owner in no_class) and name.isidentifier():
                gone += [(path, method, name)] * any(it.knockouts and not it.elsewhere for it in method.branches[:1])
    names = sorted({name for _, _, name in gone})
    before, after = split.old.grep(names, words=True), split.new.grep(names, words=True)
    tokens = (one.tokens for side in code.old.values() for one in side.functions if gone)
    used = {name for one in tokens for mark, name in pairwise(one) if mark == MEMBER}
    for path, method, name in gone:
        is_hidden = name.startswith(("_", "#")) and not name.endswith("__")
        had_callers = name in used or len(before.get(name, ())) > 1
        users = (user for user in after.get(name, ()) if language_of(user) is language_of(path))
        sources = split.new.read_all(user for user in users if split.role(user) in ("code", "mixed")).values()
        as_method = re.compile(rb"[.:\"']%s\b|\b%s ?[(<\[]" % (name.encode(), name.encode()))
        if any(map(as_method.search, sources)) or not (is_hidden or had_callers):
            yield path, method
