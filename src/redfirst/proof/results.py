"""A run's results, looked up by test."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from redfirst.runners.base import Outcome, Result


class Results:
    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.by_test: dict[str, list[Result]] = {}
        for result in results:
            self.by_test.setdefault(result.test, []).append(result)

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_test)

    def __bool__(self) -> bool:
        return bool(self.by_test)

    def rows(self, test: str) -> list[Result]:
        """Its own rows, or else the result of the file or folder around it that did not load or was skipped."""
        if test in self.by_test:
            return self.by_test[test]
        path = PurePosixPath(test.partition("::")[0])
        return next((self.by_test[key] for key in map(str, (path, *path.parents)) if key in self.by_test), [])

    def outcome(self, test: str) -> Outcome | None:
        outcomes = {row.outcome for row in self.rows(test)}
        order: tuple[Outcome, ...] = ("failed", "passed", "skipped")
        return next((outcome for outcome in order if outcome in outcomes), None)

    def failure(self, test: str) -> Result | None:
        return next((row for row in self.rows(test) if row.outcome == "failed"), None)

    def having(self, outcome: Outcome) -> list[str]:
        return [test for test in self.by_test if self.outcome(test) == outcome]

    def count(self, test: str, outcome: Outcome) -> int:
        return sum(row.outcome == outcome for row in self.rows(test))

    def source(self, test: str) -> str:
        """Its key in the language's model."""
        return next((row.source for row in self.by_test.get(test, ()) if row.source), test)

    def within(self, key: str) -> list[str]:
        """The test itself, or the tests of a file or folder."""
        if "::" in key:
            return [key]
        return [test for test in self.by_test if key == "." or test == key or test.startswith((f"{key}::", f"{key}/"))]

    def is_red(self, test: str) -> bool:
        """Whether it fails for a reason that is evidence."""
        return any(
            row.outcome == "failed" and row.cause in ("assertion", "exception", "warning") for row in self.rows(test)
        )

    def updated(self, other: Results, tests: Iterable[str]) -> Results:
        """These results, with those of `tests` taken from `other`."""
        merged = Results()
        merged.by_test = dict(self.by_test)
        for key in tests:
            del merged.by_test[key]
            merged.by_test |= {test: other.rows(test) for test in other.within(key) if other.rows(test)}
        return merged


def name_of(test: str) -> str:
    return test.partition("::")[2] or test


def path_of(test: str) -> str:
    return test.partition("::")[0]
