"""A parsed file and its nodes. Places count characters."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from redfirst.languages.base import Mark, Span, Unparsable
from redfirst.languages.grammar.newer import as_known

MAX_DEPTH = 250  # the readers recurse


class Source:
    def __init__(self, path: str, content: bytes, dialect: str) -> None:
        self.path = path
        # One "?" for each byte that is not UTF-8, so that places match those of `edits.splice`.
        self.text = content.decode(errors="surrogateescape").encode(errors="replace").decode()
        self._starts = line_starts(self.text)
        self._tree = SgRoot(as_known(self.text, dialect), dialect).root()
        self.root = Node(self, self._tree, None)

    def check(self, matters: Callable[[int, int], bool] = lambda first, last: True) -> None:
        """Raise for a syntax error whose lines matter. Grammars lag behind their languages, and recover well."""
        for found in self._tree.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}]):
            node = Node(self, found, None)
            is_gap = not node.text and node.kind != self.root.kind and not found.is_named()
            if (node.kind == "ERROR" or is_gap) and matters(node.line, node.end_line):
                raise Unparsable(node.line, f"`{node.kind}` is missing" if is_gap else "invalid syntax")

    def place(self, index: int) -> tuple[int, int]:
        line = bisect_right(self._starts, index)
        return line, index - self._starts[line - 1]

    def line(self, number: int) -> str:
        start, *end = self._starts[number - 1 : number + 1]
        return self.text[start : end[0] if end else None].strip().lstrip("\ufeff")


class Node:
    def __init__(self, source: Source, raw: SgNode, parent: Node | None) -> None:
        self.source, self.raw, self.parent = source, raw, parent
        self.kind, self.named = raw.kind(), raw.is_named()
        place = raw.range()
        self.start, self.end = place.start.index, place.end.index
        self.depth: int = parent.depth + 1 if parent else 0
        if self.depth > MAX_DEPTH:
            raise Unparsable(self.line, f"it nests more than {MAX_DEPTH} levels deep")

    @cached_property
    def children(self) -> list[Node]:
        """With keywords and punctuation, without comments."""
        return [Node(self.source, raw, self) for raw in self.raw.children() if "comment" not in raw.kind()]

    @cached_property
    def parts(self) -> list[Node]:
        """The named children."""
        return [child for child in self.children if child.named]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.place(self.start)[0]

    @property
    def end_line(self) -> int:
        return self.source.place(max(self.start, self.end - 1))[0]

    @property
    def header(self) -> str:
        """The line on which it starts."""
        return self.source.line(self.line)

    def span(self, last: Node | None = None) -> Span:
        return *self.source.place(self.start), *self.source.place((last or self).end)

    def mark(self, value: str) -> Mark:
        return Mark(self.line, self.header, value)

    def field(self, name: str) -> Node | None:
        raw = self.raw.field(name)
        return next((child for child in self.children if child.raw == raw), None) if raw else None

    def part(self, *kinds: str) -> Node | None:
        """The first child of one of these kinds."""
        return next((child for child in self.children if child.kind in kinds), None)

    def walk(self, enter: Callable[[Node], object] = lambda node: True) -> Iterator[Node]:
        """It and the named nodes below it, in source order. Where `enter` says no, the node's inside is left out."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if enter(node):
                stack.extend(reversed(node.parts))

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def inside(self, kinds: Collection[str]) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def holds(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end


def line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in re.finditer("\n", text))]
