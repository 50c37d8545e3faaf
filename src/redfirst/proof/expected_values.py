"""A constant or file among the code that only tests read is an expected value, and replay does not put it back."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from redfirst.languages import SOURCE_SUFFIXES
from redfirst.languages.base import Unparsable
from redfirst.model import Finding
from redfirst.proof.code_change import CodeChange
from redfirst.proof.harness_change import read_harness
from redfirst.proof.judge import Observed
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results, name_of, path_of
from redfirst.proof.split import Split

_COMMENT = re.compile(r"\s*(#|//|/?\*)")
# Any other source that only tests import is what they test.
_HELPER = re.compile(r"_?(fixtures?|factories|fakes?|mocks?|test_?utils?)")


def redefined(lab: Lab, split: Split, code: CodeChange, seen: Observed) -> Iterator[Finding]:
    """The tests that went from red to green as such a constant changed."""
    changed = {
        name.rpartition(".")[2]: path
        for path, names in code.changed_values()
        for name in names
        if name in code.old[path].names and lab.runner in split.owners(path)
    }
    for name, holders in sorted(split.new.grep(sorted(changed), words=True).items()):
        word = re.compile(rf"\b{re.escape(name)}\b")
        sources = [path for path in sorted(holders) if path.endswith(SOURCE_SUFFIXES)]
        lines = [
            (path, number, line)
            for path in sources
            for number, line in enumerate(split.code_in(split.new, path).split("\n"), 1)
            if word.search(line) and not _COMMENT.match(line)
        ]
        if len(lines) != 1:  # more than its definition
            continue
        readers = {key for path in sources for key in _readers(split, path, name)}
        tests = [test for test in seen.green.having("passed") if readers & {seen.green.source(test), "*"}]
        before = Results(lab.run(split.old, tests).results)
        if test := next(filter(before.is_red, tests), None):
            path, number, line = lines[0]
            fact = f"{name_of(test)} failed before and passes now that {name} changed, which no code uses"
            yield Finding("expectation-changed", "needs-human", path, number, fact, (("now", line.strip()),))


def rewritten_files(lab: Lab, split: Split, seen: Observed) -> Iterator[Finding]:
    """The tests that would fail with such files as they were."""
    changes = [one for one in split.changed("code", "aside") if one.old and lab.runner in split.owners(one.path)]
    names = {change.path: _names_of(PurePosixPath(change.path)) for change in changes}
    holders = split.new.grep(sorted({word for words in names.values() for word in words}), words=True)
    sources = {user for users in holders.values() for user in users if user.endswith(SOURCE_SUFFIXES)}
    texts = split.new.read_all(user for user in sources if split.role(user) != "aside")
    readers: dict[str, set[str]] = {}
    for path, words in names.items():
        found = {
            user
            for word, pattern in words.items()
            for user in holders.get(word, set()) - {path}
            if user in texts and re.search(pattern.encode(), texts[user])
        }
        if found and not any(word in split.code_in(split.new, user) for user in found for word in words):
            readers[path] = found
    if not readers:
        return
    lab.bench.progress("Running the tests with the files that only they read as they were")
    files = {user for users in readers.values() for user in users}
    scope = sorted(files) if files <= set(map(path_of, seen.green)) else None  # a helper may serve any test
    before = Results(lab.run(split.new.edited({path: split.old.entries[path] for path in readers}), scope).results)
    if test := next((it for it in before if before.is_red(it) and seen.green.outcome(it) != "failed"), None):
        path = next((path for path, users in readers.items() if path_of(test) in users), min(readers))
        fact = f"{name_of(test)} fails with this file as it was, which only tests read"
        yield Finding("expectation-changed", "needs-human", path, 1, fact)


def _names_of(file: PurePosixPath) -> dict[str, str]:
    """The words by which source may name the file, each with how it would stand there."""
    if file.name.endswith(SOURCE_SUFFIXES):
        return {file.stem: ""} if _HELPER.fullmatch(file.stem) else {}
    folder = file.parent.name
    return {file.name: ""} | ({folder: rf"[\"'/]{re.escape(folder)}[\"'/]"} if folder else {})


def _readers(split: Split, path: str, name: str) -> Iterator[str]:
    """With "*" for every test, if a fixture or a table outside the tests reads it."""
    with contextlib.suppress(Unparsable):
        if split.role(path) in ("harness", "mixed"):
            harness = read_harness(split.new, path)
            yield from (f"{path}::{it.name}" for it in harness.tests if name in it.tokens or f"${name}" in it.tokens)
            yield from "*" * (name in harness.rest)
