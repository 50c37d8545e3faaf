"""Step 4: each criterion has tests, and each of those fails on the old code for a reason that is evidence."""

import re
import time
from collections.abc import Callable, Iterator

from redfirst.model import Finding, Report
from redfirst.policy.approvals import Approvals
from redfirst.policy.plan import off_plan
from redfirst.policy.tasks import Criterion, Evidence
from redfirst.proof.check import Options, set_up
from redfirst.proof.examine import Examination
from redfirst.proof.judge import Observed
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results, name_of, path_of
from redfirst.proof.sabotage.strength import idle_tests
from redfirst.proof.split import Split
from redfirst.repo.upstream import take_in
from redfirst.tasks.cycle import Cycle
from redfirst.tasks.stubs import beyond_stubs

_WRONG = {
    "missing": "something that it imports or calls does not exist. Add an empty stub, or mend the typo",
    "undefined": "it uses a name that was never defined",
    "load": "its file does not load",
    "deprecation": "of a deprecation warning",
    "timeout": "it timed out",
}


def verify_red(cycle: Cycle, report: Report, progress: Callable[[str], None], budget: float | None) -> Report:
    """If nothing is refused, the task then waits for the person."""
    repo, task, work = cycle.repo, cycle.task, cycle.task.work
    report.base, report.tree = work.frozen, cycle.tree.name
    split = Split(repo, work.frozen, cycle.tree.name)
    seen = Examination(split, report)
    seen.require_runners(report)
    doubts = [f for f in report.findings if f.level == "needs-human" and f.id != "stub"]
    report.findings = [f for f in report.findings if f.level == "refused" and f.id != "stub"]
    report.findings += beyond_stubs(split, seen.code, task.is_paper)
    for path, role in split.roles.items():
        if not task.is_paper(path) and (why := off_plan(path, task.touch, task.avoid, is_test=role != "code")):
            report.findings.append(Finding("outside-plan", "refused", path, 1, f"It changed, and it {why}"))
    approvals = Approvals(repo, cycle.ledger, work.frozen)
    if approvals.applied(report).verdict == "refused":
        return approvals.applied(report)

    red = cycle.tree.name
    if work.frozen != work.start:  # reopened: the tests must be red without the code that was written meanwhile
        red = Split(repo, take_in(repo, work.red, work.frozen, red), red).trees["red"].name
    split = Split(repo, work.start, red)
    fresh = Examination(split, Report()).harness.fresh if work.frozen != work.start else seen.harness.fresh
    criteria = [Criterion(one.id, one.text, one.keep) for one in task.criteria]
    wanted = _read_map(cycle.map_text)
    bench, _ = set_up(split, cycle.snapshot, cycle.ledger, Options(budget=budget), time.monotonic(), progress)
    progress("Running the tests on the old code")
    found: set[str] = set()
    named = [runner for names in wanted.values() for name in names for runner in split.owners(path_of(name))]
    for runner in dict.fromkeys([*split.affected(), *named]):
        with Lab(bench, runner) as lab:
            run = lab.run(split.new)
            results = Results(run.results)
            failing = [t for t in results.having("failed") if results.source(t) in fresh or t in split.roles]
            for criterion in criteria:
                names = wanted.get(criterion.id, failing if task.kind == "fix" else [])
                tests = {name: _resolve(name, results) for name in names}
                found |= {name for name in names if tests[name]}
                for test in dict.fromkeys(test for matches in tests.values() for test in matches):
                    failure = results.failure(test)
                    criterion.tests.append(Evidence(test, failure.message or "fails" if failure else ""))
            keeps = [e.test for one in criteria if one.keep for e in one.tests if results.rows(e.test)]
            reds = [e.test for one in criteria if not one.keep for e in one.tests if results.rows(e.test)]
            faults = [*_wrongly_red([*reds, *failing], results), *_not_green(keeps, results)]
            if not run.finished and not faults:
                faults.append(Finding("no-results", "refused", "", 0, f"{runner.name} stopped before its last test"))
            if not faults:
                lab.recipe = run.recipe
                faults += _wrongly_red(reds, Results(lab.run(split.new, reds, attempt=1).results), " a second time")
            if keeps and not faults:
                progress("Sabotaging what must not change")
                idle = idle_tests(lab, split, Observed(run, results, results, crossed=False), keeps)
                faults += (Finding("cannot-fail", "refused", f.path, f.line, f.fact, f.evidence) for f in idle)
            report.findings += faults
            if not run.finished:
                return approvals.applied(report)
    report.findings += _unmapped(cycle, criteria, wanted, found)
    if (report := approvals.applied(report)).verdict != "refused":
        task.criteria, work.doubts, work.shown, work.shown_tree = criteria, doubts, cycle.tests_digest, red
        work.harness = [p for p in split.new.entries if split.role(p) in ("harness", "runner") and not task.is_paper(p)]
        cycle.save()
    return report


def _read_map(text: str) -> dict[str, list[str]]:
    """Lines such as "- AC1: `test_a.py::test_b`, `test_c`". A line with no criterion continues the one above."""
    wanted: dict[str, list[str]] = {}
    names: list[str] = []
    for line in text.splitlines():
        if found := re.match(r"(?i)\W*AC-?(\d+)[*_: ]*", line):
            names = wanted.setdefault(f"AC{int(found[1])}", [])
            line = line[found.end() :]
        names += re.findall(r"`([^`]+)`", line) or [line.strip()] * bool(found and line.strip())
    return wanted


def _resolve(name: str, results: Results) -> list[str]:
    """A full id, a file, or the end of an id. A test in a file that does not load gets that file's result."""
    if name not in results.by_test:
        name = re.sub(r"\[.*\]$", "", name)  # a table of rows is one test
    tests = [test for test in results if test == name or test.endswith((f"::{name}", f"/{name}"))]
    tests = tests or [test for test in results.within(name) if results.rows(test)]
    # Java's tools write `shop.ShopTest#free`, or only the class.
    if not tests and (found := re.fullmatch(r"(?:[a-z]\w*\.)*([A-Z][\w.$#]*)(?:\(.*\))?", name)):
        inside = "::".join(["", *re.split(r"[.$#]", found[1]), ""])
        return [test for test in results if inside in f"{test}::"]
    return tests


def _at(kind: str, test: str, results: Results, fact: str) -> Finding:
    failure = results.failure(test)
    line = next((row.line for row in (failure, *results.rows(test)) if row and row.line), 1)
    evidence = (("fails", failure.message),) if failure else ()
    return Finding(kind, "refused", path_of(test), line, f"{name_of(test)} {fact}", evidence, test)


def _wrongly_red(tests: list[str], results: Results, when: str = "") -> Iterator[Finding]:
    for test in dict.fromkeys(tests):
        causes = [row.cause for row in results.rows(test) if row.outcome == "failed"]
        if not causes:
            does = "passes" if results.outcome(test) == "passed" else "does not run"
            yield _at("not-red", test, results, f"{does}{when} on the old code")
        elif wrong := next((cause for cause in causes if cause in _WRONG), None):
            yield _at("red-for-wrong-reason", test, results, f"fails because {_WRONG[wrong]}")


def _not_green(tests: list[str], results: Results) -> Iterator[Finding]:
    for test in tests:
        if results.outcome(test) != "passed":
            yield _at("red-for-wrong-reason", test, results, "guards what must not change, so it must pass today")


def _unmapped(
    cycle: Cycle, criteria: list[Criterion], wanted: dict[str, list[str]], found: set[str]
) -> Iterator[Finding]:
    def lacking(fact: str, *evidence: tuple[str, str]) -> Finding:
        return Finding("criterion-untested", "refused", cycle.map_path, 1, fact, evidence)

    for criterion in criteria:
        if unknown := [name for name in wanted.get(criterion.id, ()) if name not in found]:
            yield lacking(f"{criterion.id} names {', '.join(unknown)}, and no such test ran")
        elif not criterion.tests:
            yield lacking(f"{criterion.id} has no test", ("asks", criterion.text))
    for name in sorted(wanted.keys() - {criterion.id for criterion in criteria}):
        yield lacking(f"The spec has no {name}")
