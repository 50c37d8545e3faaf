"""Our share of a file in a user's project: how each kind is put into the text, known again, and taken out."""

import hashlib
import re
from collections.abc import Callable

from msgspec import Struct

MARKDOWN = "<!-- {} -->"
_SEAL = re.compile(r"^(?:<!--|#) Written by `redfirst sync`.* \[([0-9a-f]{8})\](?: -->)?(?:\r?\n|\Z)", re.MULTILINE)
_EDITED = "what `redfirst sync` wrote there was edited by hand. Move your lines out of it, then delete it"


class Part(Struct):
    """Our share of one file. Both functions get its text without the byte-order mark, and may raise `ValueError`."""

    path: str  # from the top of the work tree
    name: str  # tells it from other parts in the same file
    add: Callable[[str], str]  # gets "" for a missing file. It must leave a current part as it is
    strip: Callable[[str], str]  # gives "" if nothing is left that is worth a file
    executable: bool = False


def block(path: str, name: str, body: str, *, comment: str = "# {}", head: str = "", sealed: bool = False) -> Part:
    """Lines between two markers: at the end of the file, or with `head`, under its first line.

    A sealed block that a person has edited is neither replaced nor taken out.
    """
    body = _sealed(body, comment, "Add your own lines outside this block.") if sealed else body
    begin, end = (comment.format(f"{word} redfirst {name}") for word in ("begin", "end"))
    ours = re.compile(rf"^{re.escape(begin)}\r?\n(.*?)^{re.escape(end)}(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)

    def strip(text: str) -> str:
        if text.count(begin) != len(ours.findall(text)):
            raise ValueError(f"the line `{end}` is missing")
        if sealed and not all(map(_is_intact, ours.findall(text))):
            raise ValueError(_EDITED)
        left = ours.sub("", text)
        return "" if left != text and left.strip() == head else left

    def add(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = newline.join([begin, *body.splitlines(), end, ""])
        if strip(text) != text:
            return ours.sub(lambda _: lines, text)
        text = text or head
        text += newline * (bool(text) and not text.endswith("\n"))
        at = text.index("\n") + 1 if head else len(text)
        return text[:at] + lines + text[at:]

    return Part(path, name, add, strip, executable=bool(head))


def whole(path: str, name: str, content: str) -> Part:
    """A file that is all ours, known by its first line."""
    mark = content.partition("\n")[0]

    def add(text: str) -> str:
        if text and not text.startswith(mark):
            raise ValueError("redfirst did not write it")
        return text if text.replace("\r\n", "\n") == content else content

    return Part(path, name, add, lambda text: "" if text.startswith(mark) else text)


def generated(path: str, content: str = "", source: str = "") -> Part:
    """A copy for a host, known by its seal. One that a person has edited is neither replaced nor deleted."""
    comment = "# {}" if path.endswith(".toml") else MARKDOWN
    content = _sealed(content, comment, f"Edit {source} instead." if source else "Do not edit it.")

    def strip(text: str) -> str:
        if is_generated(text) and not _is_intact(text):
            raise ValueError(_EDITED)
        return "" if is_generated(text) else text

    def add(text: str) -> str:
        if strip(text):
            raise ValueError("redfirst did not write it")
        return text if text.split() == content.split() else content

    return Part(path, "copy", add, strip)


def is_generated(text: str) -> bool:
    return bool(_SEAL.search(text))


def checksum(text: str) -> str:
    """Blind to white space, which formatters and checkouts change."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8]


def _sealed(text: str, comment: str, advice: str) -> str:
    return f"{text.rstrip()}\n\n{comment.format(f'Written by `redfirst sync`. {advice} [{checksum(text)}]')}\n"


def _is_intact(text: str) -> bool:
    return _SEAL.findall(text) == [checksum(_SEAL.sub("", text))]
