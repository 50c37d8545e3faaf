"""What a change did to the tests, and which new tests succeed each old one."""

from collections.abc import Iterable
from functools import cached_property

from redfirst.languages import MAX_SOURCE_BYTES, language_of
from redfirst.languages.base import Harness, Moves, Test, Tokens, Unparsable
from redfirst.model import Finding
from redfirst.proof.code_change import unparsable
from redfirst.proof.likeness import Likeness
from redfirst.proof.split import Split
from redfirst.repo.trees import Tree


class Side:
    """The changed harness files of one tree. Keys are "path::name"."""

    def __init__(self) -> None:
        self.files: dict[str, Harness] = {}
        self.tests: dict[str, Test] = {}
        self.helpers: dict[str, Test] = {}
        self._by_name: dict[str, list[Test]] = {}

    def add(self, path: str, harness: Harness) -> None:
        self.files[path] = harness
        self.tests |= {f"{path}::{test.name}": test for test in harness.tests}
        self.helpers |= {f"{path}::{helper.name}": helper for helper in harness.helpers}
        self.learn(harness.helpers)

    def learn(self, helpers: list[Test]) -> None:
        for helper in helpers:
            self._by_name.setdefault(helper.name.rpartition("::")[2], []).append(helper)

    def knows(self, name: str) -> bool:
        return name in self._by_name

    def helpers_of(self, test: Test) -> list[Test]:
        found = {id(test): test}
        queue = [test]
        for caller in queue:  # grows as it is read
            called = (helper for name in sorted(caller.calls) for helper in self._by_name.get(name, ()))
            queue += [found.setdefault(id(helper), helper) for helper in called if id(helper) not in found]
        return queue[1:]

    def names_called_by(self, tests: Iterable[Test]) -> set[str]:
        return {name for test in tests for part in (test, *self.helpers_of(test)) for name in part.calls if name}


class HarnessChange:
    def __init__(self, split: Split, moves: Moves) -> None:
        self.old, self.new = Side(), Side()
        self.notes: list[Finding] = []
        self._names = moves.names
        changes = {change.path: change for change in split.changed("harness", "mixed") if language_of(change.path)}
        for tree in (split.old, split.new):
            tree.read_all(changes)
        for path, change in changes.items():
            try:
                old_lines, new_lines = change.surroundings()
                before, after = read_harness(split.old, path, old_lines), read_harness(split.new, path, new_lines)
                if _skimmed(before) != _skimmed(after):  # as when a second test of one name hides the first
                    before, after = read_harness(split.old, path), read_harness(split.new, path)
            except Unparsable as error:
                self.notes.append(unparsable(path, error))
            else:
                self.old.add(path, before)
                self.new.add(path, after)

    @cached_property
    def fresh(self) -> set[str]:
        """The new side's tests that are new or edited."""
        old = self.old.tests
        return {key for key, test in self.new.tests.items() if key not in old or not self.same(old[key], test)}

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """For each old test that is edited or gone: the same name, then a moved one, then those with a like body."""
        added = {key: self.new.tests[key] for key in sorted(self.fresh - self.old.tests.keys())}
        likeness = Likeness({key: test.tokens for key, test in added.items()})
        by_name: dict[str, list[str]] = {}
        for key in added:
            by_name.setdefault(key.rpartition("::")[2], []).append(key)
        found = {}
        for key, test in self.old.tests.items():
            if key in self.fresh or key not in self.new.tests:
                kept = [key] if key in self.new.tests else by_name.get(key.rpartition("::")[2], [])
                alike = list(likeness.alike(self.renamed(test.tokens), 0.5))
                twins = [other for other, score in alike if score == 1]
                found[key] = list(dict.fromkeys([*kept, *(twins or (other for other, _ in alike))]))
        return found

    @cached_property
    def steering(self) -> list[str]:
        """Changed files that can decide which tests run, or what is reported."""
        pairs = ((path, self.old.files[path], new) for path, new in self.new.files.items())
        return [path for path, old, new in pairs if (old.steers or new.steers) and old.rest != new.rest]

    def expects_otherwise(self, key: str, *, subjects: bool = False) -> bool:
        """Whether an old test has an expected value, a row or, if asked, a subject that none of its successors has."""

        def expected(side: Side, test: Test) -> set[str]:
            assertions = (one for part in (test, *side.helpers_of(test)) for one in part.assertions)
            return {*test.rows, *filter(None, (one.subject * subjects + one.expected for one in assertions))}

        heirs = [expected(self.new, self.new.tests[heir]) for heir in self.successors.get(key, ())]
        return bool(heirs) and not expected(self.old, self.old.tests[key]) <= set().union(*heirs)

    def same(self, old: Test, new: Test) -> bool:
        return self.renamed(old.tokens) == new.tokens and [s.value for s in old.skips] == [s.value for s in new.skips]

    def renamed(self, tokens: Tokens) -> Tokens:
        return tuple(self._names.get(token, token) for token in tokens) if self._names else tokens


def _skimmed(harness: Harness) -> set[str]:
    return {test.name for test in harness.tests if not test.tokens}


def read_harness(tree: Tree, path: str, lines: list[range] | None = None) -> Harness:
    language, content = language_of(path), tree.read(path)
    if not (language and content):
        return Harness()
    if len(content) > MAX_SOURCE_BYTES:
        raise Unparsable(1, f"it is over {MAX_SOURCE_BYTES // 10**6} MB")
    skim = getattr(language, "skim_harness", None)
    return skim(path, content, lines) if skim and lines is not None else language.read_harness(path, content)
