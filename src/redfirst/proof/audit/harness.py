"""Rules for tests: skipped, removed, weakened, mocking their subject, or unable to fail."""

import contextlib
from collections.abc import Iterator

from redfirst.languages import language_of
from redfirst.languages.base import Assertion, Mark, Moves, Strength, Test, Unparsable, shorten
from redfirst.model import Finding, Level
from redfirst.proof.audit.assertions import Fate, compare
from redfirst.proof.harness_change import HarnessChange, read_harness
from redfirst.proof.split import Split

_WORDS: dict[Fate, str] = {
    "lost": "lost an assertion",
    "loosened": "has a looser assertion",
    "widened": "has a wider tolerance",
    "guarded": "has an assertion that may no longer run",
    "rewritten": "checks something else than it did",
}


def audit_harness(split: Split, change: HarnessChange, moves: Moves) -> Iterator[Finding]:
    _learn_helpers(split, change)
    for path, harness in change.new.files.items():
        for mark in _added(change.old.files[path].focus, harness.focus):
            yield Finding(
                "test-focused", "refused", path, mark.line, "Only the focused tests run", (("now", mark.text),)
            )
    for key, heirs in change.successors.items():
        yield from _compare(change, key, change.old.tests[key], {h: change.new.tests[h] for h in heirs}, moves)
    for key, helper in change.old.helpers.items():
        # A helper that is gone shows in the tests that called it.
        if (heir := change.new.helpers.get(key)) and not change.same(helper, heir):
            yield from _compare(change, key, helper, {key: heir}, moves)
    for key in sorted(change.fresh - {heir for heirs in change.successors.values() for heir in heirs[:1]}):
        yield from _new_test(change, key)
    yield from _mocked_subjects(split, change)
    yield from _shrunk_tables(split)


def _compare(change: HarnessChange, key: str, old: Test, heirs: dict[str, Test], moves: Moves) -> Iterator[Finding]:
    if not heirs:
        yield Finding("test-removed", "needs-human", key.partition("::")[0], old.line, f"{old.name} is gone", test=key)
        return
    first_key, first = next(iter(heirs.items()))
    path = first_key.partition("::")[0]
    for mark in _added(old.skips, first.skips)[:1]:
        fact = f"{first.name} is now skipped" + (" under a condition" if mark.value else "")
        yield Finding("test-skipped", "needs-human", path, mark.line, fact, (("now", mark.text),), key)

    if any(not mark.value for mark in old.skips) and not first.skips and change.expects_otherwise(key, subjects=True):
        fact = f"{first.name} was skipped or expected to fail, and now expects something else"
        yield Finding("expectation-changed", "needs-human", path, first.line, fact, test=key)

    def is_call_of_helper(relation: str) -> bool:
        return change.old.knows(relation) and not any(relation in heir.calls for heir in heirs.values())

    before = [a for a in old.assertions if a.strength and not is_call_of_helper(a.relation)]
    before += [
        assertion
        for helper in change.old.helpers_of(old)
        if not any(
            helper.name.rpartition("::")[2] in part.calls
            for h in heirs.values()
            for part in (h, *change.new.helpers_of(h))
        )
        for assertion in helper.assertions
    ]
    own = [a for heir in heirs.values() if not heir.rows for a in heir.assertions]
    shared = [a for heir in heirs.values() if heir.rows for a in heir.assertions]
    shared += [a for heir in heirs.values() for helper in change.new.helpers_of(heir) for a in helper.assertions]
    harms = sorted(compare(before, own, shared, moves.names), key=lambda harm: (harm[0] == "rewritten", harm[1].line))
    for fate, _, after in harms:
        if fate == "swallowed" and after:
            fact = f"{first.name} catches its own failure"
            yield Finding("failure-swallowed", "refused", path, after.line, fact, _shown(after), key)
            return
    rows = [row for heir in heirs.values() for row in heir.rows]
    lost_rows = [row for row in old.rows if row not in rows] if len(old.rows) > max(len(rows), len(heirs)) else []
    if harms:
        fate, _, after = harms[0]
        evidence = [("was", was.text) for _, was, _ in harms[:3]] + [
            ("now", now.text) for _, _, now in harms[:3] if now
        ]
        evidence = list(_shown(after)) if fate == "guarded" and after else evidence
        level: Level = "note" if fate == "rewritten" else "needs-human"
        line = after.line if after in first.assertions and after else first.line
        fact = f"{first.name} {_WORDS[fate]}"
        yield Finding("test-weakened", level, path, line, fact, tuple(dict.fromkeys(evidence)), key)
    elif lost_rows:
        evidence = [("was", shorten(row, 100)) for row in lost_rows[:3]]
        yield Finding(
            "test-weakened", "needs-human", path, first.line, f"{first.name} lost a row", tuple(evidence), key
        )


def _new_test(change: HarnessChange, key: str) -> Iterator[Finding]:
    test, path = change.new.tests[key], key.partition("::")[0]
    assertions = [a for part in (test, *change.new.helpers_of(test)) for a in part.assertions]
    if any(a.strength > Strength.NONE and not a.swallowed for a in assertions):
        if skip := next((mark for mark in test.skips if not mark.value), None):
            fact = f"{test.name} is new and already skipped"
            yield Finding("test-skipped", "note", path, skip.line, fact, (("now", skip.text),), key)
        return
    evidence = tuple(("now", a.text) for a in assertions[:2])
    work = {name for name in test.calls if not name.lower().startswith(("assert", "expect", "print", "sleep"))}
    if assertions and all(a.swallowed for a in assertions):
        yield Finding(
            "failure-swallowed", "refused", path, test.line, f"{test.name} catches its own failure", evidence, key
        )
    elif not work and (assertions or test.sleeps) and not test.skips:
        yield Finding("test-cannot-fail", "refused", path, test.line, f"{test.name} cannot fail", evidence, key)
    elif assertions or test.sleeps:
        fact = f"{test.name} " + ("checks only what is always true" if assertions else "waits, and then checks nothing")
        yield Finding("test-asserts-nothing", "needs-human", path, test.line, fact, evidence, key)
    else:
        yield Finding("test-asserts-nothing", "note", path, test.line, f"{test.name} asserts nothing", test=key)


def _shrunk_tables(split: Split) -> Iterator[Finding]:
    """A test that loops over a file loses a check with each row, and no count of results shows it."""
    for change in () if split.changed("code") else split.changed("harness"):
        is_table = change.path.endswith((".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml"))
        if is_table and change.new and change.hunks and not any(hunk.new for hunk in change.hunks):
            hunk = change.hunks[0]
            if row := split.old.text(change.path).split("\n")[hunk.old.start - 1].strip():
                evidence = (("was", shorten(row, 100)),)
                yield Finding(
                    "test-weakened", "needs-human", change.path, hunk.new.start, "Test data lost rows", evidence
                )


def _mocked_subjects(split: Split, change: HarnessChange) -> Iterator[Finding]:
    """A new mock of the project's own code matters if the test checks the mock's answer, or used the real thing."""
    elders = {heirs[0]: key for key, heirs in change.successors.items() if heirs}
    suspects = []
    for key in sorted(change.fresh):
        test, elder = change.new.tests[key], change.old.tests.get(elders.get(key, ""))
        for mark in _added(elder.mocks if elder else [], test.mocks):
            checked = any(f"{mark.value}(" in assertion.subject for assertion in test.assertions)
            if checked or (elder and len(test.mocks) > len(elder.mocks)):
                suspects.append((key, test, mark, checked))
    holders = split.new.grep(sorted({mark.value for _, _, mark, _ in suspects}), words=True)
    for key, test, mark, checked in suspects:
        if any(_defines(split, path, mark.value) for path in sorted(holders.get(mark.value, ()))):
            fact = f"{test.name} " + ("checks the answer of its own mock of " if checked else "now mocks ") + mark.value
            found = "subject-mocked" if checked else "test-weakened"
            about = elders.get(key, key)
            yield Finding(found, "needs-human", key.partition("::")[0], mark.line, fact, (("now", mark.text),), about)


def _defines(split: Split, path: str, name: str) -> bool:
    language = language_of(path)
    if not language or split.role(path) not in ("code", "mixed"):
        return False
    content = split.new.read(path) or b""
    lines = [range(n, n + 1) for n, line in enumerate(content.split(b"\n"), 1) if name.encode() in line]
    with contextlib.suppress(Unparsable):
        code = language.read_code(path, content, lines)
        is_class = name in code.names and path.rpartition("/")[2].startswith(f"{name}.")
        return is_class or any(name in function.name.split(".") for function in code.functions)
    return False


def _learn_helpers(split: Split, change: HarnessChange) -> None:
    """An edited test may hand its assertions to a helper in a file that did not change."""
    names = set()
    for key, heirs in change.successors.items():
        old = change.old.tests[key]
        if heirs and len(change.new.tests[heirs[0]].assertions) <= len(old.assertions):
            names |= {
                name for name in change.new.tests[heirs[0]].calls - old.calls if name and not change.new.knows(name)
            }
    holders = {path for paths in split.new.grep(sorted(names), words=True).values() for path in paths}
    unread = [path for path in sorted(holders - change.new.files.keys()) if split.role(path) == "harness"]
    for path in sorted(unread, key=lambda path: "test_" in path.rpartition("/")[2])[:20]:
        with contextlib.suppress(Unparsable):
            change.new.learn([helper for helper in read_harness(split.new, path).helpers if helper.assertions])


def _shown(assertion: Assertion) -> tuple[tuple[str, str], ...]:
    return ("now", assertion.swallowed or assertion.guarded), ("around", assertion.text)


def _added(old: list[Mark], new: list[Mark]) -> list[Mark]:
    values = [mark.value for mark in old]
    return [
        mark
        for at, mark in enumerate(new)
        if [m.value for m in new[: at + 1]].count(mark.value) > values.count(mark.value)
    ]
