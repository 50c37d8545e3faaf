"""Refuse a change whose source would take over 300 MB of memory to read."""

import re

from redfirst.errors import RedfirstError
from redfirst.languages import MAX_SOURCE_BYTES, language_of
from redfirst.proof.code_change import GENERATED, is_read
from redfirst.proof.split import Split

MAX_CHANGED_BYTES = 3_800_000
FUNCTION_BYTES = 400  # however short it is, a function takes about as much memory as this much other source
# A guess from the text, since parsing is what takes the memory.
_FUNCTION = re.compile(rb"\b(?:def|fn|fun|func|function|void|(?:public|private|protected) \S+ \w+(?=\())\b|\) =>")


def require_readable_size(split: Split) -> None:
    """Added and removed lines count, in the files that would be parsed."""
    changes = [change for change in split.changes if language_of(change.path) and is_read(split, change)]
    paths = [change.path for change in changes]
    old, new = split.old.read_all(paths), split.new.read_all(paths)
    sizes: dict[str, int] = {}
    for change in changes:
        before, after = old.get(change.path, b""), new.get(change.path, b"")
        is_generated = split.roles[change.path] != "harness" and GENERATED.search((before or after)[:400])
        if not is_generated and len(after) <= MAX_SOURCE_BYTES:
            removed, added = [hunk.old for hunk in change.hunks], [hunk.new for hunk in change.hunks]
            sizes[change.path] = _size(before, removed) + _size(after, added)
    if (total := sum(sizes.values())) > MAX_CHANGED_BYTES:
        largest = max(sizes, key=lambda path: sizes[path])
        raise RedfirstError(
            f"the changed source comes to {total / 10**6:.1f} MB, with {FUNCTION_BYTES} bytes added for each function,"
            f" and the limit is {MAX_CHANGED_BYTES / 10**6} MB. The largest part is {largest}."
            " Split the change, pass a nearer --base, or add generated files to .gitignore"
        )


def _size(content: bytes, changed: list[range]) -> int:
    lines = content.split(b"\n")
    text = b"\n".join(line for part in changed for line in lines[part.start - 1 : part.stop - 1])
    return len(text) + FUNCTION_BYTES * len(_FUNCTION.findall(text))
