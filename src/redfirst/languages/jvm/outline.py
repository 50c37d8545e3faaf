"""What the runner needs to know of a file: where its functions begin, and what its classes are called."""

from collections.abc import Iterator
from typing import NamedTuple

from redfirst.languages.base import Mutant
from redfirst.languages.jvm import java, kotlin
from redfirst.languages.jvm.table import Jvm


class Class(NamedTuple):
    name: str  # as the JVM has it, without the package: `Outer$Inner`
    shown: str  # its `@DisplayName` annotation
    methods: set[str]
    is_abstract: bool


def entries(path: str, content: bytes) -> Iterator[Mutant]:
    """Probes that change nothing, and show which functions a test runs."""
    grammar = _grammar(path)
    root = grammar.parse(path, content).root
    for node in root.walk(lambda part: part.kind not in grammar.functions):
        if node.kind in grammar.functions and grammar.name(node):
            first = next((one for one in grammar.body(node) or () if not grammar.must_stay(one)), None)
            if first:
                is_whole_body = first.parent is not None and first.parent.part("=") is not None
                yield Mutant(path, first.span(), "", "", "near" if is_whole_body else "entry")


def classes(path: str, content: bytes) -> Iterator[Class]:
    grammar = _grammar(path)
    for node in grammar.parse(path, content).root.walk(lambda part: part.kind not in grammar.functions):
        if node.kind in grammar.classes:
            around = [outer for outer in (node, *node.ancestors()) if outer.kind in grammar.classes]
            shown, modifiers = grammar.annotations(node).get("DisplayName"), node.part("modifiers")
            yield Class(
                "$".join(map(grammar.name, reversed(around))),
                shown.text if shown else "",
                {grammar.name(member) for member in node.parts[-1].parts if member.kind in grammar.functions},
                bool(node.part("interface") or (modifiers and any(w.text == "abstract" for w in modifiers.children))),
            )


def _grammar(path: str) -> Jvm:
    return kotlin.GRAMMAR if path.endswith(".kt") else java.GRAMMAR
