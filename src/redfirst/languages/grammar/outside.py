"""What lies outside functions and constants: imports, statements, class headers, fields and annotations."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from redfirst.languages.base import GLUE, Mark, Tokens, shorten, touches
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar
from redfirst.languages.grammar.tokens import tokens

# They say what kind of thing is declared and who may use it, which changes nothing that runs.
_PLAIN = {
    *("export", "default", "public", "private", "protected", "internal", "final", "abstract", "open", "sealed"),
    *("class", "interface", "object", "companion", "namespace", "module", "type", ")"),
}


def read_imports(grammar: Grammar, root: Node, lines: Sequence[range]) -> tuple[dict[str, Tokens], list[Mark]]:
    """The source of each name in the whole file, and the imports on `lines` that bind no name of their own."""
    starts = [found.range().start.index for found in root.raw.find_all(any=[{"kind": k} for k in grammar.importers])]

    def holds_one(node: Node) -> bool:
        return bisect_left(starts, node.start) < bisect_left(starts, node.end) and not grammar.is_excluded(node)

    sources: dict[str, set[Tokens]] = {}
    nameless = []
    for node in root.walk(holds_one):
        for name, source in grammar.imported(node) if node.kind in grammar.importers and holds_one(node) else ():
            if name:
                sources.setdefault(name, set()).add(source)
            elif touches(lines, node.line, node.end_line):
                nameless.append(mark(node, ("import", *source)))
    # Two scopes or platforms may each give the name a source.
    return {name: tuple(t for one in sorted(found) for t in one) for name, found in sources.items()}, nameless


def read_rest(grammar: Grammar, holder: Node, lines: Sequence[range], owner: Tokens = ()) -> Iterator[Mark]:
    """One mark for each member of a file or class that says more than the functions and constants in it."""

    def is_apart(node: Node) -> bool:
        return node.kind in (*grammar.functions, *grammar.members) or grammar.is_described(node)

    for member in holder.parts:
        if not touches(lines, member.line, member.end_line) or grammar.is_excluded(member):
            continue
        yield from (mark(node, (*owner, *words)) for node, words in grammar.directives(member))
        nodes = list(member.walk(lambda node: not (is_apart(node) or grammar.is_silent(node))))
        apart = set(filter(is_apart, nodes))
        named = (node for node in nodes if node.kind in (*grammar.classes, *grammar.constants))
        names = tuple(filter(None, map(grammar.name, named)))
        words = [word for word in tokens(grammar, [member], apart) if word not in _PLAIN]
        if any(not GLUE.fullmatch(word) and word not in names for word in words):
            yield mark(member, (*owner, *names, *(word for word in words if word != "<modifiers>" and word != ";")))
        inside = member.walk(lambda node: node.kind not in (*grammar.functions, *grammar.members))
        for body in (node for node in inside if node.kind in grammar.members):
            yield from read_rest(grammar, body, lines, (*owner, *names[:1]))


def mark(node: Node, words: Tokens) -> Mark:
    return Mark(node.line, shorten(node.text.partition("{\n")[0]), " ".join(words))
