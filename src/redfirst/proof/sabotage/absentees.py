"""The tests that do not run on this machine, and the code that each might pin on another."""

import contextlib
import re
from collections.abc import Collection, Iterator

from redfirst.languages import module_name
from redfirst.languages.base import Unparsable
from redfirst.proof.harness_change import Side, read_harness
from redfirst.proof.judge import Observed
from redfirst.proof.results import path_of
from redfirst.repo.trees import Tree
from redfirst.runners.base import EXPECTED_FAILURE

_ABSENT = re.compile(r"(?:no module named|could not import) \W?(\w+)|(\w+)\W? (?:is )?not (?:installed|available)")

_IMPORTED = re.compile(r"^[ \t]*(?:import|from) (\w+)", re.MULTILINE)


class Absentees:
    def __init__(self, seen: Observed, tree: Tree) -> None:
        self._tree = tree
        self._skipped = dict(_skipped_here(seen, tree))
        self._packages = dict(_absent_packages(seen))
        unloaded = (row.test for row in seen.green_run.results if row.cause == "load" and row.test in tree.entries)
        self._unloaded = {path: set(re.findall(r"\w+", tree.text(path))) for path in unloaded}
        self.fresh = [test for test in seen.lineage.fresh if test in self._skipped]

    def of(self, path: str, function: str, reaching: Collection[str]) -> Iterator[str]:
        name = function.removesuffix(".__init__").rpartition(".")[2]
        yield from (test for test, calls in self._skipped.items() if name in calls or test in reaching)
        words = re.split(r"[\W_]", f"{path} {function}".lower())
        words += _IMPORTED.findall(self._tree.text(path).lower()) if self._packages else ()
        yield from (self._packages[word] for word in words if word in self._packages)
        yield from (file for file, named in self._unloaded.items() if module_name(path) in named)


def _skipped_here(seen: Observed, tree: Tree) -> Iterator[tuple[str, set[str]]]:
    """Tests that may pin code on another machine, with the names that they call. One that never runs is no excuse."""
    side = Side()
    for key in seen.green.having("skipped"):
        source = seen.green.source(key)
        if (path := path_of(source)) not in side.files:
            with contextlib.suppress(Unparsable):
                side.add(path, read_harness(tree, path))
        # The key may stand for a whole file.
        names = [source] if "::" in source else [name for name in side.tests if path_of(name) == path]
        tests = [side.tests[name] for name in names if name in side.tests]
        sometimes = [test for test in tests if all(skip.value for skip in test.skips)]
        if (sometimes or not tests) and seen.green.rows(key)[0].message != EXPECTED_FAILURE:
            yield key, side.names_called_by(sometimes)


def _absent_packages(seen: Observed) -> Iterator[tuple[str, str]]:
    """Each package for want of which a test, or a part of one, is skipped here; with that test."""
    for row in seen.green_run.results:
        if row.outcome != "failed":
            yield from ((one or other, row.test) for one, other in _ABSENT.findall(row.message.lower()))
