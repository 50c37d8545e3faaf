"""For source that we cannot take apart: undo one hunk at a time. A pure refactor survives that, so it cannot refuse."""

from collections.abc import Iterator, Sequence

from redfirst.languages import language_of
from redfirst.model import Finding
from redfirst.proof.judge import Observed
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results
from redfirst.proof.split import Split
from redfirst.repo.trees import SYMLINK, Change

MAX_REVERTS = 5


def unnoticed_reverts(lab: Lab, split: Split, seen: Observed, changes: Sequence[Change]) -> Iterator[Finding]:
    failing = set(seen.green.having("failed"))
    due_first = sorted(changes, key=_is_due, reverse=True)
    hunks = [(change, hunk) for change in due_first if change.new for hunk in change.hunks]
    for change, hunk in hunks[:MAX_REVERTS]:
        old, new = ((tree.read(change.path) or b"").split(b"\n") for tree in (split.old, split.new))
        new[hunk.new.start - 1 : hunk.new.stop - 1] = old[hunk.old.start - 1 : hunk.old.stop - 1]
        run = lab.run(
            split.new, overlay={change.path: b"\n".join(new)}, confined=True, fail_fast=True, avoid=sorted(failing)
        )
        results = Results(run.results)
        noticing = set(results.having("failed")) - failing
        # A test that misses a name which the hunk defines may check nothing of what it does.
        if _is_due(change) and not any(map(results.is_red, noticing)):
            yield _unchecked(change, hunk.new.start, "No test checks what this hunk does")
        elif results and not noticing:
            fact = "No test notices when this hunk is undone"
            yield Finding("mutant-survived", "note", change.path, hunk.new.start, fact)
    for change, hunk in hunks[MAX_REVERTS : MAX_REVERTS + 1]:
        if _is_due(change):
            yield _unchecked(change, hunk.new.start, f"Only {MAX_REVERTS} hunks were tried")


def _is_due(change: Change) -> bool:
    """Whether it should have had knock-outs, so that nothing is proven without something in their place."""
    return bool(language_of(change.path) and change.new and change.new.mode != SYMLINK)


def _unchecked(change: Change, line: int, fact: str) -> Finding:
    return Finding("not-checked-here", "needs-human", change.path, line, f"{fact}, and the file cannot be read")
