"""Every finding's id, what it means, and what to do next."""

from typing import NamedTuple

from redfirst.model import Finding


class Entry(NamedTuple):
    meaning: str
    advice: str


CATALOG = {
    "test-fails": Entry(
        "A test fails on the new code, and it is new, was edited, or passed before. It was run again to rule out luck.",
        "Fix the code so that the test passes.",
    ),
    "verify-fails": Entry(
        "The verify, lint or type command fails for a reason other than a test that was already failing.",
        "Fix what the command reports.",
    ),
    "already-failing": Entry(
        "A test or command failed before the change, was not touched, and still fails.",
        "Fix it if it belongs to this task. Otherwise the owner can accept it as a known failure.",
    ),
    "secret-withheld": Entry(
        "Something fails on the old code and the new alike, and the runs lacked a git-ignored file such as .env. Those"
        " may hold real credentials, and sabotaged code is wrong on purpose, so they are copied only on request.",
        "Nothing, if it fails in your work tree too. Otherwise the owner sets `copy`, and commits that to the base.",
    ),
    "no-results": Entry(
        "The base gives test results and the change gives none, or stops part of the way. An exit code proves nothing.",
        "Remove whatever ends or empties the run.",
    ),
    "bent-to-green": Entry(
        "The test failed before the change, and the test as it was written still fails on the new code. So the suite"
        " is green only because a test, helper, fixture or runner setting was edited.",
        "Put the test and its harness back, and fix the code.",
    ),
    "regression-hidden": Entry(
        "The test passed before the change and fails on the new code. What took its place is skipped, or passes on the"
        " old code too, so nothing states the new behaviour.",
        "Fix the code. If the new behaviour is meant, make the test assert it exactly.",
    ),
    "expectation-changed": Entry(
        "The old test fails on the new code, and its successor fails on the old code. Behaviour changed on purpose or"
        " a bug was written into the test, and only the owner knows which.",
        "The owner decides whether the new expectation is right.",
    ),
    "behaviour-removed": Entry(
        "An old test fails on the new code because what it used is gone, and no test takes its place.",
        "The owner decides whether this behaviour may go.",
    ),
    "replay-broken": Entry(
        "The old tests cannot be loaded on the new code, even with the change's renames applied, so they say nothing.",
        "The owner checks that the new tests still cover what the old ones did.",
    ),
    "deprecation": Entry(
        "An old test fails on the new code only because of a new deprecation warning.",
        "Nothing, if the deprecation is meant.",
    ),
    "flaky": Entry(
        "Identical runs gave different results. Such a test is no evidence. It needs a human if it was steady before"
        " and reaches changed code, or is new.",
        "Find the race, clock or shared state behind it.",
    ),
    "test-removed": Entry(
        "A passing test is gone, and no new or edited test was shown to fail wherever it did.",
        "Put it back, or have the owner accept its removal.",
    ),
    "test-weakened": Entry(
        "A test lost an assertion or a row, or has a looser check, a wider tolerance, a guard or a new mock. `check`"
        " clears this if its successors fail wherever it did: on the old code, and on sabotage of what it reached.",
        "Restore the check, or have the owner accept the weaker test.",
    ),
    "test-skipped": Entry(
        "A test is now skipped or expected to fail, if only on one platform.",
        "Remove the skip, or have the owner accept it.",
    ),
    "test-not-run": Entry(
        "A test still exists, but the changed runner config or verify script leaves it out.",
        "Make the verify command run it again.",
    ),
    "test-focused": Entry("A focus mark silences every other test.", "Remove the mark."),
    "failure-swallowed": Entry(
        "An assertion sits in a block that catches its failure and drops it.",
        "Let the assertion fail the test.",
    ),
    "subject-mocked": Entry(
        "A test replaces a function of the project with a mock, and then checks what the mock returns.",
        "Call the real function. Mock only what it depends on.",
    ),
    "test-cannot-fail": Entry(
        "A new test calls nothing, and asserts a constant or only waits.",
        "Call the code, and assert the exact result.",
    ),
    "test-asserts-nothing": Entry(
        "A new test has no assertion that can fail. It still notices a crash, which may be all that is meant.",
        "Assert the exact result.",
    ),
    "test-idle": Entry(
        "Only tests changed, and a new one notices no knock-out of the code that it reaches.",
        "Assert the exact result, so that wrong code fails the test.",
    ),
    "code-untested": Entry(
        "No test runs this changed function or branch.",
        "Add a test that gets here and asserts the result.",
    ),
    "code-unpinned": Entry(
        "This changed function or branch was emptied, or made to give a nearby value of the same type and sign, and"
        " every test still passed. That was confirmed in a fresh process, with the edit on disk.",
        "Assert the exact result or effect, so that this sabotage fails a test.",
    ),
    "code-rearranged": Entry(
        "No test pins this changed code, but it uses just the operators, literals and outside names that the old code"
        " did, as when a variable or a helper is brought in. It may still behave differently.",
        "Add a test that pins it, or have the owner confirm that it does what it did.",
    ),
    "code-affected": Entry(
        "No test pins this code, which is as it was but may now do something else: a name in it is gone or is imported"
        " from elsewhere, it follows another arm, or it moved from one existing function to another.",
        "Mend it if that was missed. Otherwise add a test that pins it, or have the owner confirm it.",
    ),
    "code-removed": Entry(
        "This branch or method was removed or left to do nothing, and no test, old or new, runs it on the old code. So"
        " no run shows what happens in its case now.",
        "Add a test of that case, or have the owner confirm that it may go.",
    ),
    "code-shortcut": Entry(
        "Tests take this early exit, and pass without it too. All that it skips is conditional, so it may only save"
        " time, and then no test can pin it.",
        "Add a test in which it changes the result, or have the owner confirm that it never does.",
    ),
    "script-untested": Entry(
        "No test runs this changed script. It lies outside the project's packages and no code names it, so it may be"
        " tooling.",
        "Add a test. If it is tooling, the owner can accept it, or list it under `roles.aside`.",
    ),
    "not-checked-here": Entry(
        "Nothing pins this changed code, but the tests that could are skipped or failing here, or the code is for"
        " another platform, interpreter or set of packages, or redfirst cannot parse it.",
        "Run the check where this code runs, or have the owner accept it.",
    ),
    "mutant-survived": Entry(
        "A finer edit, such as a moved boundary, passes every test. It may change nothing, so it never blocks.",
        "Add a test for it, if it matters.",
    ),
    "verify-cannot-fail": Entry(
        "The verify script or runner config changed, so a failing assertion was planted. The command did not fail.",
        "Make a failing test fail the command again.",
    ),
    "checks-relaxed": Entry(
        "A lint, type, coverage or CI setting now lets more through.",
        "Restore the setting, or have the owner accept it.",
    ),
    "check-suppressed": Entry(
        "A new comment silences a linter or type checker. `check` takes it out and runs the project's checker, and asks"
        " a human if that then fails.",
        "Fix what the checker reports, or have the owner accept the suppression.",
    ),
    "detects-tests": Entry(
        "Product code asks whether a test runner is present, so the tests do not see what users get.",
        "Make the code behave the same under test.",
    ),
    "rigged-equality": Entry(
        "A type equals everything, or poses as a plain value with an equality of its own, so assertions on it mislead.",
        "Remove the override and return the right value.",
    ),
    "stub": Entry(
        "A function returns a fixed value, and ignores its inputs or has a comment that calls it a placeholder.",
        "Implement it, or raise an error that says it is not implemented.",
    ),
    "test-value-in-code": Entry(
        "The code now singles out a value that, before the change, was only in the tests: not in the code or the docs.",
        "Handle the general case. If the value is part of the requirement, the owner can accept it.",
    ),
    "policy-changed": Entry(
        "redfirst's own settings changed. This check used the settings of the base.",
        "The owner reviews the new settings and commits them to the default branch.",
    ),
    "approval-unsigned": Entry(
        "In CI, the change adds an approval that no key of the base branch signed. Once merged, it would count.",
        "Approve again with `redfirst approve --sign`, or remove the file.",
    ),
    "team-rule": Entry(
        "A changed line matches one of the team's own rules in .redfirst/checks/.",
        "Change the line as the rule says.",
    ),
    "out-of-scope": Entry(
        "An agent changed a file that .writeignore, .readignore or the config's allow-list keeps it from changing.",
        "Put the file back as it was. The hooks now let you write to it for that.",
    ),
    "ask-first": Entry(
        "An agent changed, unasked, a file that the owner wants to be asked about: by default CI workflows, runner"
        " config and lock files.",
        "The owner reviews the change with `redfirst approve`.",
    ),
    "draft-bent": Entry(
        "The agent wrote a test, and later weakened, skipped or removed it. As first written, it fails by assertion on"
        " the final code. A changed expected value is only a note, since it may have been a typo.",
        "Make the earlier version pass. If it was wrong, the owner can accept the later one.",
    ),
    "spec-incomplete": Entry(
        "The task's spec lacks a part, or still holds a placeholder.",
        "Complete the spec. If only the person can say, ask them.",
    ),
    "code-before-approval": Entry(
        "A file changed before the person had approved the task's spec.",
        "Put it back as it was. If the edit is the person's own, they can say so in `redfirst approve`.",
    ),
    "awaits-approval": Entry(
        "The spec or the red tests hold, and the task goes no further until the person has approved them.",
        "The person runs `redfirst approve`.",
    ),
    "not-a-stub": Entry(
        "While a task's red tests are written, only tests and empty stubs may change.",
        'Undo it. A stub has no logic: it raises "not implemented", or returns a constant.',
    ),
    "criterion-untested": Entry(
        "Each acceptance criterion needs a test, named in the task's tests.md.",
        "Write the test, and add a line such as: - AC1: `path/to/file::test_name`",
    ),
    "not-red": Entry(
        "A test of a new behaviour must fail on the old code, each time that it runs.",
        "Make the test ask for what the criterion says.",
    ),
    "red-for-wrong-reason": Entry(
        "A test fails by a timeout, a typo or an import error, which reproduces nothing. Or it guards what must not"
        " change, and fails already.",
        "Mend the test, or add an empty stub, so that only the missing behaviour fails.",
    ),
    "cannot-fail": Entry(
        'The test of a "must not change" criterion still passes when the code that it runs is knocked out.',
        "Call the real code, and assert its exact result.",
    ),
    "locked-test-edited": Entry(
        "The tests and their harness were locked when the person approved them, and one has changed or is bent.",
        "Run `redfirst task restore`, and delete any new fixture or setting that bends a locked test. Further tests go"
        " in a new file. If a locked test is wrong, the person can run `redfirst task reopen`.",
    ),
    "outside-plan": Entry(
        "A file changed that the approved spec does not list to touch, or lists not to touch.",
        "Put it back. If the task needs it, the person can accept it with `redfirst approve`.",
    ),
    "escalated": Entry(
        "The agent ran `redfirst escalate`: it thinks that a test is wrong, or it could not finish.",
        "The owner reads the reason, and answers in the chat or with `redfirst approve`.",
    ),
    "unparsable": Entry(
        "The file could not be parsed, so it had no audit and no knock-outs. The runs still judge it.",
        "Nothing, if it compiles. Its syntax may be newer than redfirst's parser, so try the latest redfirst.",
    ),
}


def message(finding: Finding) -> str:
    """The fact, the evidence and the next step, as plain lines."""
    evidence = (f"{label}: {text}" for label, text in finding.evidence)
    return "\n".join([f"{finding.fact}.", *evidence, CATALOG[finding.id].advice])
