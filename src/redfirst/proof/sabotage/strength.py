"""Measure tests by the knock-outs that they notice: new tests alone, and edited tests against their old selves."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from redfirst.languages import language_of
from redfirst.languages.base import Function, Mutant, Unparsable, lines_of
from redfirst.model import Finding
from redfirst.proof.harness_change import Side, read_harness
from redfirst.proof.judge import Observed
from redfirst.proof.lab import Lab
from redfirst.proof.results import name_of, path_of
from redfirst.proof.sabotage.saboteur import Group, Saboteur
from redfirst.proof.split import Split
from redfirst.repo.trees import Tree
from redfirst.runners.base import is_killed

MAX_MUTANTS = 300
MAX_SPAWNED = 24  # where the runner has no fast path
MAX_SHARE = 0.05  # of the budget, for running old tests on every mutant. A person answers sooner than that


def idle_tests(lab: Lab, split: Split, seen: Observed, tests: Sequence[str]) -> Iterator[Finding]:
    """New tests that notice no knock-out of the code that they reach."""
    reached = _reached(lab, split, split.new, tests)
    plans = {test: _knockouts(functions, test)[:60] for test, functions in reached.items()}
    probes = list(dict.fromkeys(mutant for mutants in plans.values() for mutant in mutants))
    saboteur = Saboteur(lab, split.new, lab.run(split.new, tests if probes else [], probes=probes), seen.excused)
    for test, fates in zip(tests, saboteur.attack([Group(plans[test], [test]) for test in tests]), strict=True):
        if not is_killed(fates):
            survivor = next((m for m in plans[test] if m.id in fates and fates[m.id].outcome == "survived"), None)
            fact = f"{name_of(test)} " + (
                "notices no sabotage of the code that it runs" if survivor else "runs none of the project's functions"
            )
            evidence = (("sabotage", f"{survivor.path}:{survivor.line} {survivor.edit}"),) if survivor else ()
            line = seen.green.rows(test)[0].line or 1
            yield Finding("test-idle", "needs-human", path_of(test), line, fact, evidence, seen.green.source(test))


def lost_kills(lab: Lab, split: Split, seen: Observed, old: Sequence[str], replay: Tree) -> dict[str, str]:
    """For each old test, what it noticed and no new or edited test does: "" if nothing. Left out if we cannot say."""
    heirs = {heir for test in old for heir in seen.lineage.heirs(test)}
    new = [test for test in seen.green.having("passed") if test in heirs or test in seen.lineage.fresh]
    answers = {}
    for test in old:
        # A row that fails may have become a test of its own, with little likeness to its table.
        taken_over = any(map(seen.red.failure, seen.lineage.heirs(test) or new)) or any(map(seen.red.is_red, new))
        if seen.baseline.is_red(test) and not taken_over:
            answers[test] = "it fails on the old code, and its successor does not"
    old = [test for test in old if test not in answers]
    if not (old and new):
        return answers
    reached = _reached(lab, split, replay, old)
    functions = list({id(f): f for found in reached.values() for f in found}.values())
    knockouts = [branch.knockouts[0] for function in functions for branch in function.branches if branch.knockouts]
    probes = list(dict.fromkeys([*knockouts, *(mutant for function in functions for mutant in function.mutants)]))
    run = lab.run(replay, old if probes else [], probes=probes)
    probes = [mutant for mutant in probes if run.reach is None or any(at >= 0 for at in run.reach.get(mutant.id, ()))]
    limit = MAX_SPAWNED if run.reach is None else MAX_MUTANTS
    is_too_wide = len(set(knockouts).intersection(probes)) > limit
    probes = probes[:limit]
    seconds = (run.results[at].seconds for m in probes for at in (run.reach or {}).get(m.id, ()) if at >= 0)
    if is_too_wide or sum(seconds) > split.config.budget * MAX_SHARE:
        return answers | dict.fromkeys(old, "not known, since trying each knock-out would take too long")
    before = Saboteur(lab, replay, run, ())
    killed = [
        m for m, fates in zip(probes, before.attack([Group([m], old) for m in probes]), strict=True) if is_killed(fates)
    ]
    after = Saboteur(lab, split.new, lab.run(split.new, new if killed else [], probes=killed), seen.excused)
    missed = [
        m
        for m, fates in zip(killed, after.attack([Group([m], new) for m in killed]), strict=True)
        if not is_killed(fates)
    ]
    for test in old:
        if any(run.reach is None or test in before.reaching(mutant) for mutant in killed):
            lost = (mutant for mutant in missed if run.reach is None or test in before.reaching(mutant))
            answers[test] = next((f"{mutant.path}:{mutant.line} {mutant.edit}" for mutant in lost), "")
    return answers


def _knockouts(functions: list[Function], test: str) -> list[Mutant]:
    """Those of functions that the test is named after come first, and then each branch's most telling."""
    ranked = [
        (function.name.rpartition(".")[2].lower() not in test.lower(), rank, mutant)
        for function in functions
        for branch in function.branches
        for rank, mutant in enumerate(branch.knockouts)
    ]
    return list(dict.fromkeys(mutant for *_, mutant in sorted(ranked, key=lambda entry: entry[:2])))


def _reached(lab: Lab, split: Split, tree: Tree, tests: Sequence[str]) -> Mapping[str, list[Function]]:
    calls = lab.run(tree, tests, trace=True).calls
    if calls is None:
        calls = {test: _mentioned(lab, split, tree, test) for test in tests}
    lines: dict[str, set[int]] = {}
    for path, line in (call for test in tests for call in calls.get(test, ())):
        lines.setdefault(path, set()).add(line)
    functions: dict[str, list[Function]] = {}
    for path, content in tree.read_all(
        path for path in sorted(lines) if split.role(path) in ("code", "aside", "mixed")
    ).items():
        with contextlib.suppress(Unparsable):
            if language := language_of(path):
                spans = [range(line, line + 1) for line in sorted(lines[path])]
                spans = lines_of(language.read_code(path, content, spans).functions)
                functions[path] = language.read_code(path, content, spans).functions
    found = {}
    for test in tests:
        inside = (
            f
            for path, line in sorted(set(calls.get(test, ())))
            for f in functions.get(path, ())
            if f.line <= line <= f.end
        )
        found[test] = list({id(function): function for function in inside}.values())
    return found


def _mentioned(lab: Lab, split: Split, tree: Tree, test: str) -> list[tuple[str, int]]:
    """For a runner that cannot trace: the lines of code that hold a name which the test or its helpers call."""
    side = Side()
    with contextlib.suppress(Unparsable):
        side.add(path_of(test), read_harness(tree, path_of(test)))
    names = side.names_called_by(one for key, one in side.tests.items() if test.startswith(key))
    found = []
    for name, paths in tree.grep(sorted(names), words=True).items():
        for path in (
            path for path in paths if path.endswith(lab.runner.suffixes or "") and split.role(path) in ("code", "mixed")
        ):
            found += [(path, number) for number, line in enumerate(tree.text(path).split("\n"), 1) if name in line]
    return found
