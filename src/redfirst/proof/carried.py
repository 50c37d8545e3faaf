"""All four runs get submodules and built extensions as they are now, so none can show what a change to them hides."""

from collections.abc import Iterator

from msgspec.structs import replace

from redfirst.model import Finding
from redfirst.proof.split import Split
from redfirst.repo.carried import Carried
from redfirst.repo.trees import SUBMODULE

_NATIVE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".rs")


def unreplayed(split: Split, edited: dict[str, str]) -> Iterator[Finding]:
    for path in dict.fromkeys([*_moved(split), *edited]):
        if split.role(f"{path}/file") != "aside":  # vendored code is a dependency, and those stay new
            what = "has uncommitted edits" if path in edited else "is at another commit"
            fact = f"This submodule {what}, and no run can use it as it was"
            content = (("content", edited[path][:12]),) if path in edited else ()  # an approval holds only for this
            yield Finding("not-checked-here", "needs-human", path, 1, fact, content)


def allowing_for_carried(finding: Finding, split: Split, carried: Carried) -> Finding:
    """Old code that ran with new parts proves no cheat."""
    if finding.id not in ("bent-to-green", "regression-hidden"):
        return finding
    parts = _moved(split)
    is_built = any(path.endswith((".so", ".pyd")) for path in carried.copies)
    if is_built and any(change.path.endswith(_NATIVE) for change in split.changes):
        parts.append("the compiled extension")
    if not parts:
        return finding
    caveat = ("but", f"the old code ran with {parts[0]} as it is now")
    return replace(finding, level="needs-human", evidence=(*finding.evidence, caveat))


def _moved(split: Split) -> list[str]:
    return [change.path for change in split.changes if change.old and change.new and change.new.mode == SUBMODULE]
