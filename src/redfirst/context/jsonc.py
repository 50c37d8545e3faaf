"""Edit JSON with comments by splicing its text, so that all else stays as the person wrote it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]|\\.)*"|[-+.\w]+')
MAX_DEPTH = 100


class Node(Struct):
    start: int  # of its key, if it has one
    opening: int  # of the value
    end: int
    key: str | None
    value: Any
    children: list[Node]
    comma: int | None = None  # where the comma after it stands

    def child(self, key: str) -> Node | None:
        """The last of that name, which is the one that hosts read."""
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str) -> Node:
    """Raises `ValueError`, with the line."""
    node = _value(text, _skip(text, 0), None, None, 0)
    if (at := _skip(text, node.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, at)
    return node


def add(text: str, keys: Sequence[str], value: object) -> str:
    """Set the member at `keys` unless it is there. Objects on the way are made as needed."""
    node = parse(text)
    for at, key in enumerate(keys):
        if not isinstance(node.value, dict):
            raise ValueError(f"{'.'.join(keys[:at]) or 'the top level'} is not an object")
        if not (child := node.child(key)):
            for inner in reversed(keys[at + 1 :]):
                value = {inner: value}
            return _insert(text, node, key, value)
        node = child
    return text


def append(text: str, keys: Sequence[str], value: object) -> str:
    """Add an item to the list at `keys`."""
    if not (node := find(text, keys)):
        return add(text, keys, [value])
    if not isinstance(node.value, list):
        raise ValueError(f"{'.'.join(keys)} is not a list")
    return _insert(text, node, None, value)


def find(text: str, keys: Sequence[str]) -> Node | None:
    node: Node | None = parse(text)
    for key in keys:
        node = node and node.child(key)
    return node


def remove(text: str, unwanted: Callable[[Any], bool]) -> str:
    """Take out each value that is unwanted, and each list or object that this leaves with nothing in it."""

    def is_gone(node: Node) -> bool:
        return unwanted(node.value) or (bool(node.children) and all(map(is_gone, node.children)))

    def first(node: Node) -> tuple[Node, Node] | None:
        found = ((node, child) if is_gone(child) else first(child) for child in node.children)
        return next(filter(None, found), None)

    while found := first(parse(text)):
        text = _cut(text, *found)
    return text


def delete(text: str, keys: Sequence[str]) -> str:
    """Take out the member at `keys`, if it is there."""
    parent = find(text, keys[:-1])
    return _cut(text, parent, node) if parent and (node := parent.child(keys[-1])) else text


def _cut(text: str, parent: Node, node: Node) -> str:
    start = len(text[: node.start].rstrip())
    after = text[node.end :] if node.comma is None else text[node.end : node.comma] + text[node.comma + 1 :]
    gap = max((other.end for other in parent.children if other.end <= start), default=parent.opening)
    if "//" in text[gap:start].rpartition("\n")[2] and not after.lstrip(" \t").startswith(("\r", "\n")):
        start = node.start  # what follows must not join a comment's line
    before = text[:start]
    if node.comma is None and len(parent.children) > 1:
        comma = parent.children[-2].comma
        assert comma
        before = before[:comma] + before[comma + 1 :]
    elif len(parent.children) == 1 and start == parent.opening + 1:
        after = after.lstrip()
    return before + after


def _insert(text: str, parent: Node, key: str | None, value: object) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    step = next(iter(re.findall(r'^([ \t]+)"', text, re.MULTILINE)), "  ")
    line = text[: parent.opening].rpartition("\n")[2]
    outer = line[: len(line) - len(line.lstrip(" \t"))]
    item = (f"{json.dumps(key)}: " if key is not None else "") + json.dumps(value, indent=step)
    item = f"\n{item}".replace("\n", newline + outer + step)
    at = len(text[: parent.end - 1].rstrip())
    if not parent.children:
        return text[:at] + item + newline + outer + text[parent.end - 1 :]
    last = parent.children[-1]
    if last.comma is not None:
        return f"{text[:at]}{item},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{item}{text[at:]}"


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    return gap.end()


def _value(text: str, opening: int, start: int | None, key: str | None, depth: int) -> Node:
    node = Node(opening if start is None else start, opening, opening, key, None, [])
    closer = {"{": "}", "[": "]"}.get(text[opening : opening + 1])
    if not closer or depth > MAX_DEPTH:
        try:
            scalar = _SCALAR.match(text, opening)
            node.value, node.end = json.loads(scalar[0] if scalar else ""), scalar.end() if scalar else 0
        except ValueError:
            raise json.JSONDecodeError("Expected a value", text, opening) from None
        return node
    at = _skip(text, opening + 1)
    while not text.startswith(closer, at):
        if node.children and node.children[-1].comma is None:
            raise json.JSONDecodeError(f"Expected a comma or {closer}", text, at)
        child = _value(text, at, None, None, depth + 1)
        if closer == "}":
            colon = _skip(text, child.end)
            if not (isinstance(child.value, str) and text.startswith(":", colon)):
                raise json.JSONDecodeError("Expected a key and a colon", text, at)
            child = _value(text, _skip(text, colon + 1), at, child.value, depth + 1)
        node.children.append(child)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
    node.end = at + 1
    node.value = {c.key: c.value for c in node.children} if closer == "}" else [c.value for c in node.children]
    return node
