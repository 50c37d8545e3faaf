"""All four runs get a submodule as it is now, so none of them can show what a change inside it hides."""

from collections.abc import Iterator

from redfirst.model import Finding
from redfirst.proof.split import Split
from redfirst.repo.trees import SUBMODULE


def unreplayed(split: Split, edited: list[str]) -> Iterator[Finding]:
    moved = [c.path for c in split.changes if c.old and c.new and c.new.mode == SUBMODULE]
    for path in dict.fromkeys([*moved, *edited]):
        if split.role(f"{path}/file") != "aside":  # vendored code is a dependency, and those stay new
            what = "has uncommitted edits" if path in edited else "is at another commit"
            fact = f"This submodule {what}, and no run can use it as it was"
            yield Finding("not-checked-here", "needs-human", path, 1, fact)
