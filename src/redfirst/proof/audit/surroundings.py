"""An untouched test can be weakened from outside. These notes have the runs compare it with its old self."""

import contextlib
from collections.abc import Iterator
from itertools import islice

from redfirst.languages import language_of
from redfirst.languages.base import Harness, Unparsable, is_within
from redfirst.model import Finding
from redfirst.proof.harness_change import HarnessChange, read_harness
from redfirst.proof.split import Split

MAX_TESTS = 10


def audit_surroundings(split: Split, change: HarnessChange) -> list[Finding]:
    return list(islice(_doubts(split, change), MAX_TESTS))


def _doubts(split: Split, change: HarnessChange) -> Iterator[Finding]:
    local: dict[str, set[str]] = {}
    shared: set[str] = set()
    for path, new in change.new.files.items():
        old = change.old.files[path]
        names = {*_shrunk(old, new, change), *_mocked(old, new)}
        shared |= set() if new.tests else names  # a file of helpers serves the others
        if names := names | set(_overrides(old, new)):
            local[path] = names
    for name, paths in split.old.grep(sorted(shared), words=True).items():
        for path in paths:
            if language_of(path) and split.role(path) == "harness":
                local.setdefault(path, set()).add(name)
    for path, names in sorted(local.items()):
        with contextlib.suppress(Unparsable):
            for test in read_harness(split.old, path).tests if path in split.new.entries else ():
                key = f"{path}::{test.name}"
                if key not in change.successors and (used := names.intersection(test.tokens)):
                    fact = f"{test.name} uses `{min(used)}`, which the harness now defines another way"
                    yield Finding("test-weakened", "note", path, test.line, fact, test=key)


def _shrunk(old: Harness, new: Harness, change: HarnessChange) -> Iterator[str]:
    """A table that only grows weakens nothing."""
    for name in old.constants.keys() & new.constants.keys():
        if not is_within(change.renamed(old.constants[name]), new.constants[name]):
            yield name


def _mocked(old: Harness, new: Harness) -> set[str]:
    """By a fixture that no test has to ask for."""
    was, now = (
        {mock.value for one in side.helpers if "autouse" in one.tokens for mock in one.mocks} for side in (old, new)
    )
    return now - was


def _overrides(old: Harness, new: Harness) -> Iterator[str]:
    known = {helper.name for helper in old.helpers}
    added = (helper for helper in new.helpers if helper.name not in known and "::" in helper.name)
    return (helper.name.rpartition("::")[2] for helper in added if old.tests)
