"""What the four runs leave on record, besides findings."""

from collections.abc import Callable, Iterator

from redfirst.model import Cell, RunSummary
from redfirst.proof.judge import Observed
from redfirst.proof.results import Results


def summaries(seen: Observed, is_whole: Callable[[Cell], bool]) -> Iterator[RunSummary]:
    for cell, results in _cells(seen).items():
        if results:
            outcomes = [row.outcome for rows in results.by_test.values() for row in rows]
            counts = outcomes.count("passed"), outcomes.count("failed"), outcomes.count("skipped")
            yield RunSummary(cell, *counts, is_whole(cell))


def failures(seen: Observed) -> Iterator[tuple[str, bool]]:
    """Each test that ran, and whether it showed that it can fail. On the old code, only a real reason shows that."""
    cells = _cells(seen).values()
    for test in seen.green:
        if "::" in test and (outcome := seen.green.outcome(test)) != "skipped":
            yield test, outcome == "failed" or any(cell.is_red(test) for cell in cells if test in cell.by_test)


def _cells(seen: Observed) -> dict[Cell, Results]:
    return {"baseline": seen.baseline, "red": seen.red, "replay": seen.replay, "green": seen.green}
