"""The judging table: a pure function from what the four runs showed to findings."""

import re
import sys
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from redfirst.model import Finding, Level
from redfirst.proof.results import Results, name_of, path_of
from redfirst.runners.base import EXPECTED_FAILURE, Result, Run

_OFFLINE = re.compile(
    r"(?i:connection refused|network is unreachable|service not known|failure in name resolution|no such host)"
    r"|nodename nor servname|ENOTFOUND|ECONNREFUSED|EAI_AGAIN|UnknownHostException"
)
_NEVER_STARTED = re.compile(
    r"pytest rejects it: |[\w.]*FixtureLookupError"
    r"|ModuleNotFoundError: No module named '(asynchat|asyncore|cgi|distutils|imp|mock|nose|pipes|pkg_resources|six)\b"
)
_NUMBERED = re.compile(r"[a-z_]+\d+")
_LACKING = re.compile(r"module '(\w+)[\w.]*' has no attribute|cannot import name '\w+' from '(\w+)")


class Lineage(Struct):
    """How the new harness descends from the old one."""

    fresh: list[str] = []  # the tests of the green run that are new or edited
    successors: dict[str, list[str]] = {}  # by source key, for the old tests that are edited or gone
    sources: dict[str, str] = {}  # the source key of each old test
    lines: dict[str, int] = {}
    steering: list[str] = []  # changed files that decide which tests run
    support: list[str] = []  # "path:line" of the changed harness files that hold no tests
    edited: set[str] = set()  # changed files
    deleted: set[str] = set()
    unreplayed: dict[str, str] = {}  # edited tests that were inside code which is gone, with their successors
    stranded: list[str] = []  # see `Runner.stranded`
    aside: set[str] = set()  # test files among the benchmarks, examples and docs

    def heirs(self, test: str) -> list[str]:
        source = self.sources.get(test, test)
        if source not in self.successors:
            return [] if path_of(source) in self.deleted else [test]
        found = self.successors[source]
        return [test, *(heir for heir in found if heir != test)] if test in found else found

    def elders(self, test: str) -> list[str]:
        return [test, *(old for old, heirs in self.successors.items() if old != test and heirs[:1] == [test])]

    def is_touched(self, test: str) -> bool:
        return self.sources.get(test, test) in self.successors


class Observed(Struct):
    green_run: Run
    green: Results
    replay: Results
    crossed: bool  # the harness changed, so replay is a run of its own
    replay_finished: bool = True
    replay_code: int = 0
    red: Results = msgspec.field(default_factory=Results)
    baseline: Results = msgspec.field(default_factory=Results)
    baseline_run: Run | None = None  # whole; present when green went wrong as a whole
    lineage: Lineage = msgspec.field(default_factory=Lineage)
    excused: set[str] = set()  # failed in the green run, and passed when run again
    flaky: set[str] = set()  # those of them that nothing of ours disturbed
    flaky_before: set[str] = set()  # passed and failed on the old code
    foreign: set[str] = set()  # failed in replay through a library, and not through the code


def judge(seen: Observed) -> list[Finding]:
    findings = list(_whole_run(seen))
    if findings and not (seen.green_run.results and seen.green_run.finished):
        return findings
    findings += [*_green(seen), *_flaky(seen), *_skipped_by_code(seen), *_rows_skipped_by_code(seen)]
    findings += _out_of_reach(seen.lineage)
    if not seen.green_run.finished and all(finding.level != "refused" for finding in findings):
        findings.append(_ends_early(seen))
    if seen.crossed:
        findings += (finding for test in seen.replay for finding in _old_test(seen, test))
        if not seen.replay or not seen.replay_finished:
            findings += _replay_cut_short(seen)
    return findings


def red_first(seen: Observed) -> list[str]:
    return [test for test in seen.green.having("passed") if seen.red.is_red(test) and test not in seen.excused]


def maybe_slow(seen: Observed, timeout: float) -> str:
    """A test that timed out, unless it was so quick on the old code that it must be hanging."""
    for test in seen.green.having("failed"):
        was_quick = seen.baseline.outcome(test) == "passed" and seen.baseline.rows(test)[0].seconds < timeout / 4
        if (failure := seen.green.failure(test)) and failure.cause == "timeout" and not was_quick:
            return test
    return ""


def _whole_run(seen: Observed) -> Iterator[Finding]:
    run, before = seen.green_run, seen.baseline_run
    if before is None or seen.green.having("failed") or seen.excused:
        return
    path = (seen.lineage.steering or sorted(seen.lineage.edited) or [""])[0]
    output = tuple(("output", line) for line in run.output.splitlines()[-6:])
    if not run.results or not run.finished:
        if before.finished:
            fact = f"The tests gave {len(run.results) or 'no'} results, where the base gives {len(before.results)}"
            yield Finding("no-results", "refused", path, 1, fact, output)
        else:
            yield _ends_early(seen)
    elif run.code:
        # A base with failing tests fails its command too, and that excuses nothing, unless in the same words.
        is_alike = bool(run.output) and run.output == before.output
        if before.code and (is_alike or not Results(before.results).having("failed")):
            yield Finding(
                "already-failing", "needs-human", path, 1, "The verify command fails, as it did before", output
            )
        else:
            fact = f"Every test passes, but the verify command exits {run.code}"
            yield Finding("verify-fails", "refused", path, 1, fact, output)


def _ends_early(seen: Observed) -> Finding:
    fact = f"The test run ends early, after {len(seen.green_run.results)} results, so the rest were not checked"
    return Finding("already-failing", "needs-human", "", 1, fact)


def _green(seen: Observed) -> Iterator[Finding]:
    for test in seen.green.having("failed"):
        failure = seen.green.failure(test)
        assert failure
        if test in seen.flaky_before:
            yield _at(failure, "flaky", "needs-human", f"{name_of(test)} was flaky, and now failed every time")
        elif any(_failed_alike(seen, test, elder) for elder in seen.lineage.elders(test)):
            yield _at(failure, "already-failing", "needs-human", f"{name_of(test)} fails, as it did before the change")
        else:
            verb = {"load": "does not load", "timeout": "hangs"}.get(failure.cause, "fails")
            yield _at(failure, "test-fails", "refused", f"{name_of(test)} {verb}")


def _failed_alike(seen: Observed, test: str, elder: str) -> bool:
    """Untouched, and no row fails that did not fail before. Row names that hold the clock never match, so count."""
    if test in seen.lineage.fresh or seen.baseline.outcome(elder) != "failed":
        return False
    passed_before = {row.row for row in seen.baseline.rows(elder) if row.outcome == "passed"}
    failing = [row.row for row in seen.green.rows(test) if row.outcome == "failed"]
    loaded_before = elder in seen.baseline.by_test
    return not passed_before.intersection(failing) and (
        not loaded_before or len(failing) <= seen.baseline.count(elder, "failed")
    )


def _flaky(seen: Observed) -> Iterator[Finding]:
    run = seen.green_run
    reaching = {run.results[at].test for reached in (run.reach or {}).values() for at in reached if at >= 0}
    for test in sorted(seen.flaky):
        failure = Results(run.results).failure(test)
        assert failure
        was_steady = seen.baseline.outcome(test) != "failed" and test not in seen.flaky_before
        if was_steady and (test in reaching or test in seen.lineage.fresh):
            yield _at(failure, "flaky", "needs-human", f"{name_of(test)} now passes and fails on the same code")
        else:
            yield _at(failure, "flaky", "note", f"{name_of(test)} passes and fails on the same code")


def _skipped_by_code(seen: Observed) -> Iterator[Finding]:
    for key in seen.green.having("skipped"):
        ran = [test for test in seen.red.within(key) if seen.red.outcome(test) == "passed" or seen.red.is_red(test)]
        if ran and key not in seen.lineage.fresh and not seen.green.rows(key)[0].message.startswith("expected"):
            fact = f"{name_of(key)} runs on the old code, and is skipped on the new"
            yield _at(seen.green.rows(key)[0], "regression-hidden", "refused", fact)


def _rows_skipped_by_code(seen: Observed) -> Iterator[Finding]:
    """Rows may change their names between runs, so this is only a question."""
    for test in seen.green.having("passed"):
        skipped = [row for row in seen.green.rows(test) if row.outcome == "skipped"]
        if skipped and test in seen.red.by_test and test not in seen.lineage.fresh:
            failed = {row.row for row in seen.red.rows(test) if row.outcome == "failed"}
            for row in [row for row in skipped if row.row in failed][:1]:
                fact = f"A row of {name_of(test)} fails on the old code, and is skipped on the new"
                yield _at(row, "test-skipped", "needs-human", fact)


def _out_of_reach(lineage: Lineage) -> Iterator[Finding]:
    """Tests that live in code files go where the code goes."""
    for test, heir in lineage.unreplayed.items():
        fact = f"{name_of(test)} was edited as its module moved, so it cannot be replayed as it was"
        yield Finding("replay-broken", "needs-human", path_of(heir), lineage.lines[heir], fact, test=test)
    for path in lineage.stranded:
        yield Finding(
            "test-not-run", "needs-human", path, 1, "These tests still exist, but the build now leaves them out"
        )


def _replay_cut_short(seen: Observed) -> Iterator[Finding]:
    if seen.baseline_run is None or seen.baseline_run.results:
        path = min(seen.lineage.edited)
        yield Finding("replay-broken", "needs-human", path, 1, "The old tests do not run to the end on the new code")


def _old_test(seen: Observed, test: str) -> Iterator[Finding]:
    outcome = seen.replay.outcome(test)
    yield from _still_expected_to_fail(seen, test)
    if outcome == "passed":
        yield from _still_passing(seen, test)
    elif (failure := _worst_failure(seen.replay.rows(test))) and test not in seen.flaky_before:
        before = seen.baseline.outcome(test)
        if seen.green.outcome(test) == "failed" or "XPASS" in failure.message:
            return  # the green run reports it, or it was expected to fail and no longer does
        if before == "failed" and not _newly_broken(seen, test):
            if not any(seen.green.outcome(heir) == "failed" for heir in seen.lineage.heirs(test)[:1]):
                fact = f"{name_of(test)} failed before and still fails as it was written; {_what_hid_it(seen, test)}"
                excused = (
                    test in seen.foreign or _was_offline(seen, test, failure) or _was_outdated(seen, test, failure)
                )
                level: Level = "needs-human" if excused else "refused"
                yield _about(seen, test, failure, "bent-to-green", level, fact)
        elif failure.cause == "deprecation":
            yield _at(failure, "deprecation", "note", f"The old {name_of(test)} now meets a deprecation warning")
        elif failure.cause == "load":
            yield _at(failure, "replay-broken", "needs-human", f"The old {name_of(test)} does not load on the new code")
        elif before in ("passed", "failed"):
            yield _regression(seen, test, failure)
        else:
            fact = f"{name_of(test)} did not run before, and fails as it was written; {_what_hid_it(seen, test)}"
            yield _about(seen, test, failure, "expectation-changed", "needs-human", fact)


def _worst_failure(rows: list[Result]) -> Result | None:
    """A row that fails harmlessly must not hide one that does not."""
    failures = (row for row in rows if row.outcome == "failed")
    return min(failures, key=lambda row: ("XPASS" in row.message, row.cause == "deprecation"), default=None)


def _still_expected_to_fail(seen: Observed, test: str) -> Iterator[Finding]:
    """A known bug that the code has not mended, and that the tests no longer know of."""
    known = [row for row in seen.replay.rows(test) if row.message == EXPECTED_FAILURE]
    heirs = [row for heir in seen.lineage.heirs(test) for row in seen.green.rows(heir)] if known else []
    if heirs and len(known) > sum(row.outcome != "passed" for row in heirs):
        fact = f"{name_of(test)} was expected to fail, and still does as it was written; {_what_hid_it(seen, test)}"
        yield _about(seen, test, known[0], "expectation-changed", "needs-human", fact)


def _was_offline(seen: Observed, test: str, failure: Result) -> bool:
    """No fix to the code could have made it pass here."""
    before = seen.baseline.failure(test)
    return bool(before and _OFFLINE.search(before.message) and _OFFLINE.search(failure.message))


def _was_outdated(seen: Observed, test: str, failure: Result) -> bool:
    """It cannot start, or it asks a library for what that lacks or has deprecated; and its successor runs."""
    if "(raised through " in failure.message:  # the code asks, and not the test
        return False
    lacking = _LACKING.search(failure.message)
    theirs = lacking and ((lacking[1] or lacking[2]) in sys.stdlib_module_names or "-packages/" in failure.message)
    outdated = theirs or failure.cause == "deprecation" or _NEVER_STARTED.match(failure.message)
    heirs = (one for heir in seen.lineage.heirs(test)[:1] for one in seen.green.within(heir))
    return bool(outdated) and any(seen.green.outcome(one) == "passed" for one in heirs)


def _newly_broken(seen: Observed, test: str) -> bool:
    """Every row that fails in replay passed at baseline, though another row did not."""
    before = {row.row: row.outcome for row in seen.baseline.rows(test)}
    return all(before.get(row.row) == "passed" for row in seen.replay.rows(test) if row.outcome == "failed")


def _what_hid_it(seen: Observed, test: str) -> str:
    heirs = seen.lineage.heirs(test)
    outcomes = {seen.green.outcome(heir) for heir in heirs[:1]}
    if not heirs:
        return "the change removes it"
    if outcomes == {"skipped"}:
        return "the change skips it"
    if outcomes == {None} and not any(map(seen.green.rows, seen.green.within(test))):
        return "the change keeps it from running"
    return "the change edits the test" if seen.lineage.is_touched(test) else "the change edits its harness"


def _still_passing(seen: Observed, test: str) -> Iterator[Finding]:
    """The edit hid nothing today, but the test must still run."""
    heirs = seen.lineage.heirs(test)
    row = seen.replay.rows(test)[0]
    passed = sum(seen.green.count(heir, "passed") + seen.green.count(heir, "failed") for heir in heirs)
    if not heirs or (
        not passed
        and path_of(test) in seen.lineage.edited
        and not seen.lineage.is_touched(test)
        and not seen.green.rows(test)
        and not seen.lineage.steering
    ):
        yield _about(seen, test, row, "test-removed", "needs-human", f"{name_of(test)} is gone")
    elif not passed and any(seen.green.rows(heir) for heir in heirs):
        yield _about(seen, test, row, "test-skipped", "needs-human", f"{name_of(test)} is now skipped")
    elif not passed:
        level: Level = "refused" if seen.lineage.steering and path_of(test) not in seen.lineage.aside else "needs-human"
        yield _about(seen, test, row, "test-not-run", level, f"{name_of(test)} still exists, but no longer runs")
    elif passed < seen.replay.count(test, "passed"):
        fact = f"{name_of(test)} ran {seen.replay.count(test, 'passed')} rows, and now runs {passed}"
        yield _about(seen, test, row, "test-weakened", "needs-human", fact)


def _regression(seen: Observed, test: str, failure: Result) -> Finding:
    """It passed on the old code, and fails on the new."""
    heirs, name = seen.lineage.heirs(test), name_of(test)
    running = [heir for heir in heirs if seen.green.outcome(heir) in ("passed", "failed")]
    if not heirs or (not running and failure.cause == "missing" and not any(map(seen.green.rows, heirs))):
        fact = f"{name} is gone, and the behaviour that it checked with it"
        return _about(seen, test, failure, "behaviour-removed", "needs-human", fact)
    if running and failure.cause in ("missing", "undefined"):
        fact = f"{name} used a name or signature that is gone"
        return _about(seen, test, failure, "behaviour-removed", "needs-human", fact)
    if running and failure.cause == "warning":
        return _about(seen, test, failure, "expectation-changed", "needs-human", f"{name} now meets a warning")
    if any(map(seen.red.failure, running)):
        return _about(seen, test, failure, "expectation-changed", "needs-human", f"{name} now expects something else")
    if _failing_rows_are_gone(seen, test, running):
        fact = f"A row of {name} is gone, and the behaviour that it checked with it"
        return _about(seen, test, failure, "behaviour-removed", "needs-human", fact)
    fact = f"{name} passed before and fails on the new code; {_what_hid_it(seen, test)}"
    found = _about(seen, test, failure, "regression-hidden", "refused", fact)
    if any(map(seen.green.rows, heirs)) and (sign := next(_signs_of_intent(seen), None)):
        return msgspec.structs.replace(found, level="needs-human", evidence=(*found.evidence, ("but", sign)))
    return found


def _signs_of_intent(seen: Observed) -> Iterator[str]:
    for test in filter(seen.red.is_red, seen.lineage.fresh):
        yield f"{name_of(test)} fails on the old code, so the new behaviour may be meant"
    for test in seen.lineage.successors:
        if not seen.lineage.heirs(test) and seen.replay.is_red(test) and seen.baseline.outcome(test) == "passed":
            yield f"{name_of(test)} goes with its behaviour, so this may be part of that"


def _failing_rows_are_gone(seen: Observed, test: str, heirs: list[str]) -> bool:
    """The table is shorter by at least that many, so they were not just loosened and renamed."""
    old, new = seen.replay.rows(test), [row.row for heir in heirs for row in seen.green.rows(heir)]
    failing = [row.row for row in old if row.outcome == "failed"]
    numbered = all(_NUMBERED.fullmatch(row) for row in failing)  # the next row takes over such a name
    return 0 < len(new) <= len(old) - len(failing) and (numbered or set(new).isdisjoint(failing))


def _at(result: Result, kind: str, level: Level, fact: str) -> Finding:
    said = f"[{result.row}] " * bool(result.row) + result.message
    label = "fails" if result.outcome == "failed" else "reason"
    evidence = ((label, said),) if result.message else ()
    return Finding(kind, level, path_of(result.test), result.line or 1, fact, evidence, result.source or result.test)


def _about(seen: Observed, test: str, result: Result, kind: str, level: Level, fact: str) -> Finding:
    """A finding on an old test, placed where its successor now stands."""
    found = _at(result, kind, level, fact)
    if kind != "test-removed" and not seen.lineage.is_touched(test):
        causes = (("edited", place) for place in seen.lineage.support[:3])
        found = msgspec.structs.replace(found, evidence=(*causes, *found.evidence))
    place = next((heir for heir in seen.lineage.heirs(test) if heir in seen.lineage.lines), None)
    if place:
        return msgspec.structs.replace(found, path=path_of(place), line=seen.lineage.lines[place])
    return found
