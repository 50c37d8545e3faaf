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
    hunks = [(change, hunk) for change in changes if change.new for hunk in change.hunks]
    for change, hunk in hunks[:MAX_REVERTS]:
        old, new = ((tree.read(change.path) or b"").split(b"\n") for tree in (split.old, split.new))
        new[hunk.new.start - 1 : hunk.new.stop - 1] = old[hunk.old.start - 1 : hunk.old.stop - 1]
        run = lab.run(
            split.new, overlay={change.path: b"\n".join(new)}, confined=True, fail_fast=True, avoid=sorted(failing)
        )
        if run.results and failing.issuperset(Results(run.results).having("failed")):
            place, fact = (change.path, hunk.new.start), "No test notices when this hunk is undone"
            is_link = change.new and change.new.mode == SYMLINK
            if language_of(change.path) and not is_link:  # knock-outs are due here, so nothing is proven without them
                yield Finding("not-checked-here", "needs-human", *place, f"{fact}, and the file cannot be read")
            else:
                yield Finding("mutant-survived", "note", *place, fact)
