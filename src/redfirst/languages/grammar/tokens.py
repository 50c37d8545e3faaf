"""What nodes mean, so that two layouts of one program are equal."""

from collections.abc import Collection, Iterable

from redfirst.languages.base import Tokens
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

_PUNCTUATION = ("(", "[", "{", ",", ";", ".", ":", "\n", "")
# What tells `s[1:]` from `s[:1]`, `[, x]` from `[x]`, and `[0; 3]` from `[0, 3]`.
_TELLING = {("slice_expression", ":"), ("array_pattern", ","), ("array_expression", ";"), ("token_tree", ";")}


def tokens(grammar: Grammar, nodes: Iterable[Node], without: Collection[Node] = ()) -> Tokens:
    found: list[str] = []
    see_through = (*grammar.transparent, *grammar.blocks)
    # Braces are optional here, so the end needs a mark of its own.
    open_ended = (*grammar.ifs, *grammar.loops, *grammar.cases, *grammar.functions)

    def add(node: Node) -> None:
        if node in without or grammar.is_silent(node) or (node.parts and grammar.is_logging(node)):
            return
        if node.kind in (*grammar.strings, *grammar.numbers) and (value := grammar.literal(node)) is not None:
            found.append(repr(value))
        elif node.kind in see_through:
            for child in node.children:
                if child.kind not in (")", "}"):
                    add(child)
        elif node.children:
            found.append(f"<{node.kind}>")
            for child in node.children:
                add(child)
                if (node.kind, child.kind) in _TELLING and child is not node.children[-2]:
                    found.append(child.kind)
            found.extend(";" * (node.kind in open_ended))
        elif node.named:
            found.append("$" * _is_bound(grammar, node) + node.text)
        elif node.text not in _PUNCTUATION and node.text not in grammar.noise:
            found.append(node.text)

    for node in nodes:
        add(node)
    return tuple(found)


def spelled(grammar: Grammar, node: Node) -> str:
    """An expression as text, with one layout and one kind of quotes."""
    node = grammar.bare(node)
    if node.kind in grammar.strings:
        value = grammar.literal(node)
        return node.text if value is None else repr(value)
    if not node.children:
        return node.text
    text = ""
    for child in node.children:
        piece = "" if grammar.is_silent(child) else spelled(grammar, child)
        if piece in (")", "]", "}"):
            text = text.removesuffix(",")
        spaced = text[-1:] == "," or (text[-1:].isalnum() and piece[:1].isalnum())
        text += " " * spaced + piece
    return text


def _is_bound(grammar: Grammar, node: Node) -> bool:
    parent = node.parent
    return parent is not None and any(
        kind == parent.kind and (not field or parent.field(field) is node) for kind, field in grammar.bindings
    )
