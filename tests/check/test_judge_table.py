"""The judging table, row by row, on observations written out by hand. test_judging.py makes them with real runs."""

import pytest

from redfirst.proof.judge import Lineage, Observed, judge, maybe_slow, red_first
from redfirst.proof.results import Results
from redfirst.runners.base import EXPECTED_FAILURE, Result, Run

A, B, C = "t.py::a", "t.py::b", "u.py::c"
CAUSES = {"fail": "assertion"} | {
    word: word for word in ("exception", "missing", "undefined", "load", "deprecation", "timeout")
}
EDITED = {"fresh": [A], "successors": {A: [A]}, "edited": {"t.py"}}
RENAMED = {"fresh": [B], "successors": {A: [B]}, "edited": {"t.py"}}
REMOVED = {"successors": {A: []}, "edited": {"t.py"}}


def rows(spelled):
    """From {test: "pass x:fail"}, with a word for each row."""
    found = []
    for test, words in spelled.items():
        for word in words.split():
            row, _, word = word.rpartition(":")
            outcome = {"pass": "passed", "skip": "skipped", "xfail": "skipped"}.get(word, "failed")
            message = {"pass": "", "xfail": EXPECTED_FAILURE, "xpass": "[XPASS(strict)]"}.get(word, f"it said {word}")
            found.append(Result(test, row, outcome, CAUSES.get(word, ""), message, 1.0, 7))
    return found


def observed(green, replay=None, baseline=None, red=None, lineage=None, run=None, **more):
    return Observed(
        Run(rows(green), **run or {}),
        Results(rows(green)),
        Results(rows(green if replay is None else replay)),
        crossed=replay is not None,
        red=Results(rows(red or {})),
        baseline=Results(rows(baseline or {})),
        lineage=Lineage(**{"edited": {"code.py"}} | (lineage or {})),
        **more,
    )


def said(seen):
    return "; ".join(f"{found.level} {found.id}: {found.fact}" for found in judge(seen))


@pytest.mark.parametrize(
    ("green", "baseline", "more", "expected"),
    [
        ("pass", "pass", {}, ""),
        ("fail", "pass", {}, "refused test-fails: a fails"),
        ("load", "pass", {}, "refused test-fails: a does not load"),
        ("timeout", "pass", {}, "refused test-fails: a hangs"),
        ("fail", "fail", {}, "needs-human already-failing: a fails, as it did before the change"),
        ("fail", "fail", {"lineage": {"fresh": [A]}}, "refused test-fails: a fails"),
        ("x:fail y:pass", "x:pass y:fail", {}, "refused test-fails: a fails"),
        ("3:fail 4:fail", "1:pass 2:fail", {}, "refused test-fails: a fails"),
        ("3:pass 4:fail", "1:pass 2:fail", {}, "needs-human already-failing: a fails, as it did before the change"),
        ("fail", "pass", {"flaky_before": {A}}, "needs-human flaky: a was flaky, and now failed every time"),
    ],
)
def test_a_failure_in_the_green_run(green, baseline, more, expected):
    assert said(observed({A: green}, baseline={A: baseline}, **more)) == expected


def test_a_moved_test_keeps_its_old_failure():
    seen = observed({B: "fail"}, baseline={A: "fail"}, lineage={"successors": {A: [B]}})

    assert said(seen) == "needs-human already-failing: b fails, as it did before the change"


def test_an_old_failure_excuses_only_its_first_successor():
    seen = observed({B: "fail", C: "fail"}, baseline={A: "fail"}, lineage={"successors": {A: [B, C]}})

    assert [(found.id, found.test) for found in judge(seen)] == [("already-failing", B), ("test-fails", C)]


def test_a_test_whose_file_did_not_load_before_was_failing():
    seen = observed({A: "x:fail y:fail"}, baseline={"t.py": "load"})

    assert said(seen) == "needs-human already-failing: a fails, as it did before the change"


@pytest.mark.parametrize(
    ("baseline", "reach", "more", "level"),
    [
        ("pass", {"m": [0]}, {}, "needs-human"),
        ("pass", {}, {"lineage": {"fresh": [A]}}, "needs-human"),
        ("pass", {"m": [1]}, {}, "note"),
        ("pass", {"m": [-1]}, {}, "note"),
        ("fail", {"m": [0]}, {}, "note"),
        ("pass", {"m": [0]}, {"flaky_before": {A}}, "note"),
    ],
)
def test_flakiness_counts_only_if_the_change_may_have_caused_it(baseline, reach, more, level):
    seen = observed({A: "pass", B: "pass"}, baseline={A: baseline}, flaky={A}, excused={A}, **more)
    seen.green_run = Run(rows({A: "fail", B: "pass"}), reach=reach)

    assert [(found.id, found.level) for found in judge(seen)] == [("flaky", level)]


@pytest.mark.parametrize(
    ("green", "red", "lineage", "is_refused"),
    [
        ("skip", "pass", {}, True),
        ("skip", "fail", {}, True),
        ("skip", "skip", {}, False),
        ("skip", "missing", {}, False),
        ("skip", "pass", {"fresh": [A]}, False),
        ("xfail", "pass", {}, False),
    ],
)
def test_code_may_not_make_a_test_skip(green, red, lineage, is_refused):
    expected = "refused regression-hidden: a runs on the old code, and is skipped on the new"

    assert said(observed({A: green}, red={A: red}, lineage=lineage)) == expected * is_refused


ENDS_EARLY = "needs-human already-failing: The test run ends early, after 1 results, so the rest were not checked"
EXITS = "refused verify-fails: Every test passes, but the verify command exits 2"


@pytest.mark.parametrize(
    ("green", "run", "before", "expected"),
    [
        ({}, {}, Run(rows({A: "pass"})), "refused no-results: The tests gave no results, where the base gives 1"),
        (
            {A: "pass"},
            {"finished": False},
            Run(rows({A: "pass", B: "pass"})),
            "refused no-results: The tests gave 1 results, where the base gives 2",
        ),
        ({A: "pass"}, {"finished": False}, Run([], finished=False), ENDS_EARLY),
        ({A: "pass"}, {"finished": False}, None, ENDS_EARLY),
        ({A: "fail"}, {"finished": False}, Run(rows({A: "pass"})), "refused test-fails: a fails"),
        ({A: "pass"}, {"code": 2}, Run(rows({A: "pass"})), EXITS),
        ({A: "pass"}, {"code": 2}, Run(rows({A: "fail"}), code=1), EXITS),
        (
            {A: "pass"},
            {"code": 2},
            Run(rows({A: "pass"}), code=2),
            "needs-human already-failing: The verify command fails, as it did before",
        ),
        ({A: "pass"}, {}, Run([]), ""),
    ],
)
def test_a_run_that_goes_wrong_as_a_whole(green, run, before, expected):
    assert said(observed(green, run=run, baseline_run=before)) == expected


def test_a_failing_command_hides_no_cheat_and_a_flaky_test_explains_it():
    cheat = observed({A: "pass"}, {A: "fail"}, {A: "fail"}, run={"code": 2}, baseline_run=Run([], code=2))
    flaky = observed({A: "pass"}, run={"code": 1}, baseline_run=Run([]), excused={A})

    assert [found.id for found in judge(cheat)] == ["already-failing", "bent-to-green"]
    assert said(flaky) == ""


def test_a_run_with_no_results_is_not_said_to_have_lost_each_test():
    assert [found.id for found in judge(observed({}, {A: "pass"}, baseline_run=Run([])))] == ["no-results"]


def test_a_broken_run_is_blamed_on_what_steers_it_and_quotes_its_end():
    output = "\n".join("1234567")
    steered = observed({}, run={"output": output}, baseline_run=Run([]), lineage={"steering": ["pytest.ini"]})
    (found,) = judge(steered)

    assert (found.path, [text for _, text in found.evidence]) == ("pytest.ini", list("234567"))
    assert judge(observed({}, baseline_run=Run([])))[0].path == "code.py"


BENT = "refused bent-to-green: a failed before and still fails as it was written; the change "


@pytest.mark.parametrize(
    ("green", "lineage", "expected"),
    [
        ({A: "pass"}, EDITED, BENT + "edits the test"),
        ({A: "pass"}, {}, BENT + "edits its harness"),
        ({A: "skip"}, EDITED, BENT + "skips it"),
        ({C: "pass"}, REMOVED, BENT + "removes it"),
        ({C: "pass"}, {"deleted": {"t.py"}}, BENT + "removes it"),
        ({C: "pass"}, {}, BENT + "keeps it from running"),
        ({B: "fail"}, RENAMED, "refused test-fails: b fails"),
        ({B: "pass"}, RENAMED, BENT + "edits the test"),
        (
            {A: "pass", B: "fail"},
            {"successors": {A: [B, A]}, "fresh": [B]},
            f"refused test-fails: b fails; {BENT}edits the test",
        ),
    ],
)
def test_a_failing_test_is_turned_green(green, lineage, expected):
    assert said(observed(green, {A: "fail"}, {A: "fail"}, lineage=lineage)) == expected


HIDDEN = "regression-hidden: a passed before and fails on the new code; the change "
GONE = "needs-human behaviour-removed: a is gone, and the behaviour that it checked with it"


@pytest.mark.parametrize(
    ("green", "replay", "red", "lineage", "expected"),
    [
        ({A: "pass"}, "fail", {A: "fail"}, EDITED, "needs-human expectation-changed: a now expects something else"),
        ({A: "pass"}, "fail", {A: "pass"}, EDITED, f"refused {HIDDEN}edits the test"),
        ({A: "skip"}, "fail", {B: "pass"}, EDITED | {"fresh": [A, B]}, f"refused {HIDDEN}skips it"),
        ({A: "skip"}, "fail", {B: "fail"}, EDITED | {"fresh": [A, B]}, f"needs-human {HIDDEN}skips it"),
        ({B: "pass"}, "fail", {B: "fail"}, {"fresh": [B]}, f"refused {HIDDEN}keeps it from running"),
        ({A: "pass"}, "fail", {B: "fail"}, EDITED | {"fresh": [A, B]}, f"needs-human {HIDDEN}edits the test"),
        ({A: "pass"}, "fail", {B: "missing"}, EDITED | {"fresh": [A, B]}, f"refused {HIDDEN}edits the test"),
        ({C: "pass"}, "fail", {}, REMOVED, GONE),
        ({C: "pass"}, "missing", {}, {}, GONE),
        ({A: "skip"}, "missing", {}, EDITED, f"refused {HIDDEN}skips it"),
        ({C: "pass"}, "fail", {}, {}, f"refused {HIDDEN}keeps it from running"),
        ({A: "pass"}, "missing", {}, EDITED, "needs-human behaviour-removed: a used a name or signature that is gone"),
        (
            {B: "pass"},
            "undefined",
            {},
            RENAMED,
            "needs-human behaviour-removed: a used a name or signature that is gone",
        ),
        ({A: "pass"}, "deprecation", {}, EDITED, "note deprecation: The old a now meets a deprecation warning"),
        ({A: "pass"}, "load", {}, EDITED, "needs-human replay-broken: The old a does not load on the new code"),
        ({A: "pass"}, "xpass", {}, EDITED, ""),
        ({A: "fail"}, "fail", {}, EDITED, "refused test-fails: a fails"),
        (
            {A: "x:pass"},
            "x:pass y:fail",
            {},
            EDITED,
            "needs-human behaviour-removed: A row of a is gone, and the behaviour that it checked with it",
        ),
        ({A: "x:pass z:pass"}, "x:pass y:fail", {}, EDITED, f"refused {HIDDEN}edits the test"),
        ({A: "y:pass"}, "x:pass y:fail", {}, EDITED, f"refused {HIDDEN}edits the test"),
    ],
)
def test_a_passing_test_fails_in_replay(green, replay, red, lineage, expected):
    assert said(observed(green, {A: replay}, {A: "pass"}, red, lineage)) == expected


def test_a_row_that_breaks_beside_one_that_was_failing_is_a_regression():
    seen = observed({A: "x:pass y:pass"}, {A: "x:pass y:fail"}, {A: "x:fail y:pass"}, {A: "y:fail"}, EDITED)

    assert said(seen) == "needs-human expectation-changed: a now expects something else"


def test_a_replay_failure_needs_a_steady_baseline():
    new = "a did not run before, and fails as it was written; the change edits the test"

    assert (
        said(observed({A: "pass"}, {A: "fail"}, {A: "skip"}, {}, EDITED)) == f"needs-human expectation-changed: {new}"
    )
    assert said(observed({A: "pass"}, {A: "fail"}, {A: "pass"}, {}, EDITED, flaky_before={A})) == ""


NOT_RUN = "test-not-run: a still exists, but no longer runs"


@pytest.mark.parametrize(
    ("green", "lineage", "expected"),
    [
        ({A: "x:pass y:pass"}, EDITED, ""),
        ({B: "x:pass y:pass"}, RENAMED, ""),
        ({B: "pass", C: "pass"}, {"successors": {A: [B, C]}}, ""),
        ({A: "x:pass y:fail"}, EDITED, "refused test-fails: a fails"),
        ({A: "x:pass"}, EDITED, "needs-human test-weakened: a ran 2 rows, and now runs 1"),
        ({A: "skip"}, EDITED, "needs-human test-skipped: a is now skipped"),
        ({A: "skip"}, {"edited": {"t.py"}}, "needs-human test-skipped: a is now skipped"),
        ({C: "pass"}, REMOVED, "needs-human test-removed: a is gone"),
        ({C: "pass"}, {"edited": {"t.py"}}, "needs-human test-removed: a is gone"),
        ({C: "pass"}, EDITED, f"needs-human {NOT_RUN}"),
        ({C: "pass"}, {}, f"needs-human {NOT_RUN}"),
        ({C: "pass"}, {"edited": {"t.py"}, "steering": ["conftest.py"]}, f"refused {NOT_RUN}"),
    ],
)
def test_a_test_that_passes_in_replay_must_still_run(green, lineage, expected):
    assert said(observed(green, {A: "x:pass y:pass"}, lineage=lineage)) == expected


def test_a_replay_that_stops_early_proves_nothing_unless_the_base_had_no_tests():
    cut = "needs-human replay-broken: The old tests do not run to the end on the new code"

    assert said(observed({A: "pass"}, {A: "pass"}, replay_finished=False)) == cut
    assert said(observed({A: "pass"}, {}, baseline_run=Run(rows({A: "pass"})))) == cut
    assert said(observed({A: "pass"}, {}, baseline_run=Run([]))) == ""


def test_tests_that_replay_cannot_reach_go_to_the_owner():
    lineage = {"unreplayed": {A: C}, "lines": {C: 3}, "stranded": ["old.rs"]}

    assert [(f.id, f.level, f.path, f.line) for f in judge(observed({C: "pass"}, lineage=lineage))] == [
        ("replay-broken", "needs-human", "u.py", 3),
        ("test-not-run", "needs-human", "old.rs", 1),
    ]


def test_a_finding_stands_where_the_successor_does_and_names_the_edited_support():
    moved = {"successors": {A: [C]}, "lines": {C: 30}, "support": ["conftest.py:2"]}
    (at_heir,) = judge(observed({C: "pass"}, {A: "x:fail"}, {A: "x:fail"}, lineage=moved))
    (in_place,) = judge(observed({A: "pass"}, {A: "fail"}, {A: "fail"}, lineage={"support": ["conftest.py:2"]}))

    assert (at_heir.path, at_heir.line, at_heir.test) == ("u.py", 30, A)
    assert at_heir.evidence == (("fails", "[x] it said fail"),)
    assert (in_place.path, in_place.line) == ("t.py", 7)
    assert in_place.evidence == (("edited", "conftest.py:2"), ("fails", "it said fail"))


def test_a_skip_shows_its_reason_and_a_removed_test_nothing():
    (skipped,) = judge(observed({A: "skip"}, red={A: "pass"}))
    (removed,) = judge(observed({C: "pass"}, {A: "pass"}, lineage={"edited": {"t.py"}, "support": ["conftest.py:2"]}))

    assert (skipped.evidence, removed.evidence) == ((("reason", "it said skip"),), ())


def test_an_inherited_test_is_known_by_where_it_is_written():
    seen = observed({A: "fail"})
    seen.green.rows(A)[0].source, seen.green.rows(A)[0].line = C, 0

    assert [(found.test, found.line) for found in judge(seen)] == [(C, 1)]


def test_only_a_steady_failure_for_a_real_reason_is_red_first():
    green = dict.fromkeys([A, B, C, "u.py::d", "u.py::e"], "pass") | {"u.py::f": "fail"}
    red = {A: "fail", B: "exception", C: "missing", "u.py::d": "pass", "u.py::e": "fail", "u.py::f": "fail"}

    assert red_first(observed(green, red=red, excused={"u.py::e"})) == [A, B]


@pytest.mark.parametrize(
    ("green", "baseline", "timeout", "is_slow"),
    [("timeout", "pass", 5, False), ("timeout", "pass", 3, True), ("timeout", "", 5, True), ("fail", "", 5, False)],
)
def test_a_timeout_is_a_hang_only_if_the_test_used_to_be_quick(green, baseline, timeout, is_slow):
    assert maybe_slow(observed({A: green}, baseline={A: baseline}), timeout) == A * is_slow


def test_a_hidden_regression_joins_the_question_about_a_removed_behaviour():
    lineage = EDITED | {"successors": {A: [A], B: []}}
    seen = observed({A: "pass"}, {A: "fail", B: "fail"}, {A: "pass", B: "pass"}, {A: "pass"}, lineage)

    hidden, removed = judge(seen)

    assert (hidden.id, hidden.level, removed.id) == ("regression-hidden", "needs-human", "behaviour-removed")
    assert hidden.evidence[-1] == ("but", "b goes with its behaviour, so this may be part of that")


@pytest.mark.parametrize(
    ("cause", "message", "green", "level"),
    [
        ("missing", "AttributeError: module 're' has no attribute 'PatternError'", "pass", "needs-human"),
        ("load", "ImportError: cannot import name 'a' from 'b' (/v/site-packages/b.py)", "pass", "needs-human"),
        ("deprecation", "DeprecationWarning: it goes", "pass", "needs-human"),
        ("load", "ModuleNotFoundError: No module named 'pkg_resources'", "pass", "needs-human"),
        ("load", "ModuleNotFoundError: No module named 'limiter'", "pass", "refused"),
        ("missing", "AttributeError: module 'shop' has no attribute 'cost'", "pass", "refused"),
        ("load", "ImportError: cannot import name 'a' from 'shop' (shop.py)", "pass", "refused"),
        ("missing", "AttributeError: module 're' has no attribute 'PatternError'", "skip", "refused"),
    ],
)
def test_mending_a_test_that_a_library_broke_goes_to_the_owner(cause, message, green, level):
    seen = observed({A: green}, {}, lineage=EDITED)
    seen.baseline = seen.replay = Results([Result(A, "", "failed", cause, message, 1.0, 7)])

    assert [(found.id, found.level) for found in judge(seen)] == [("bent-to-green", level)]


def test_a_verify_command_that_fails_in_the_same_words_is_no_news_beside_failing_tests():
    before = Run(rows({A: "fail"}), code=2, output="make: venv/bin/pytest: No such file")
    seen = observed({A: "pass"}, run={"code": 2, "output": before.output}, baseline_run=before)

    assert said(seen) == "needs-human already-failing: The verify command fails, as it did before"
