"""What nodes mean, so that two layouts of one program are equal."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from redfirst.languages.base import MEMBER, Tokens
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

_PUNCTUATION = ("(", "[", "{", ",", ";", ".", ":", "\n", "")
# What tells `s[1:]` from `s[:1]`, `[, x]` from `[x]`, `[0; 3]` from `[0, 3]`, and `m!(a.b)` from `m!(a, b)`.
_TELLING = {
    **dict.fromkeys(("slice_expression", "expression_case"), (":",)),
    **dict.fromkeys(("array", "array_pattern"), (",",)),
    **{"array_expression": (";",), "token_tree": (",", ";", ".", ":")},
}
_MEMBERS = ("property_identifier", "private_property_identifier", "field_identifier", "shorthand_field_identifier")
_ESCAPE = re.compile(r"""\\(?:(["'`])|.)""")
# Any part of these may be absent, so each that is there is named.
_HEADS = ("for_statement", "for_clause", "if_statement", "expression_switch_statement")
_SLOTS = ("initializer", "condition", "update", "increment", "body")
# The grammar hides some of their text, or it would pass for a string.
_VERBATIM = ("character_literal", "char_literal", "rune_literal", "unsigned_literal")
# Their last part may be a result with no `return`, and then braces or a semicolon decide whether it is one.
_GIVERS = ("lambda_expression", "function_body", "closure_expression", "match_arm", "block")
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern", "tuple_pattern", "struct_pattern", "slice_pattern")
# The types that decide where a number overflows or rounds. A plain `int` is what goes without saying.
WIDTH = re.compile(r"(?i)(u?int|float|[iuf])(8|16|32|64|128|size)|uint|u?(long|short|byte)|char|float|double")


def tokens(grammar: Grammar, nodes: Iterable[Node], without: Collection[Node] = ()) -> Tokens:
    """Each node is `<kind>`, its content and ";". Only brackets, braces and the like leave no trace."""
    found: list[str] = []
    see_through = (*grammar.transparent, *grammar.blocks)

    def add(node: Node) -> None:
        if node in without or grammar.is_silent(node) or (node.parts and grammar.is_logging(node)):
            return
        if node.named:
            found.extend((*_setting(grammar, node), *grammar.hints(node)))
        is_returned = node.parent is not None and node.parent.kind == "arrow_function" and _is_result(grammar, node)
        if is_returned:  # `() => x` is `() => { return x }`
            found.extend(("<return_statement>", "return"))
        if (parts := grammar.respelled(node)) is not None:
            for part in parts:
                found.append(part) if isinstance(part, str) else add(part)
        elif node.kind in (*grammar.strings, *grammar.numbers) and (value := grammar.literal(node)) is not None:
            flavour = tuple(_flavour(grammar, node))
            if isinstance(value, str) and "<raw>" not in flavour:  # which quotes need a backslash is layout
                value = _ESCAPE.sub(lambda escape: escape[1] or escape[0], value)
            found.extend((repr(value), *flavour))
        elif node.kind in _VERBATIM:
            found.extend((f"<{node.kind}>", node.text))
        elif node.kind in see_through and not node.part("?"):
            for child in node.children:
                if child.kind not in (")", "}"):
                    add(child)
        elif node.children:
            found.append(f"<{node.kind}>")
            slots = {node.field(name): name for name in _SLOTS} if node.kind in _HEADS else {}
            for at, child in enumerate(node.children):
                if child in slots:
                    found.append(f"<{slots[child]}>")
                if child.kind in _MEMBERS or (at and node.children[at - 1].kind in (".", "?.")):
                    found.append(MEMBER)
                add(child)
                if child.kind in _TELLING.get(node.kind, ()) and not _is_trailing(node, at):
                    found.append(f"<{child.kind}>")
            if node.kind == "generic_function":  # `parse::<u8>` chooses what runs
                found.append(f"<{spelled(grammar, node.children[-1])}>")
            found.append(";")
        elif node.named:
            found.append("$" * grammar.is_bound(node) + node.text)
        elif node.text not in _PUNCTUATION and node.text not in grammar.noise:
            found.append(node.text)
        if is_returned:
            found.append(";")

    for node in nodes:
        add(node)
    return tuple(found)


def manner(grammar: Grammar, function: Node) -> Tokens:
    """What in its head changes the result of any body, or whether it is built."""
    words = (word for child in function.children for word in (child.children if "modifiers" in child.kind else [child]))
    marks = (word.kind for word in words if word.kind in ("async", "*"))
    holders = (function, *(outer for outer in function.ancestors() if outer.kind in grammar.classes))
    conditions = (spelled(grammar, one) for holder in holders for one in grammar.conditions(holder))
    return (*(f"<{mark}>" for mark in (*marks, *conditions)), *grammar.hints(function))


def intake(grammar: Grammar, function: Node) -> Tokens:
    """Which argument goes where in the body: the places of its parameters in the order of their first use, which
    have a default, how they are taken apart, and how wide its numbers are."""

    def names(nodes: Iterable[Node]) -> list[Node]:
        found = (one for node in nodes for one in node.walk(lambda part: not is_left_out(part)))
        return [
            one for one in found if one.kind in ("identifier", "simple_identifier", "shorthand_property_identifier")
        ]

    def is_left_out(node: Node) -> bool:
        return grammar.is_silent(node) or grammar.is_logging(node)

    parameters = grammar.parameters(function)
    given = names(parameters)
    declared = {name.text: at for at, name in enumerate(given)}
    uses = names(grammar.body(function) or []) if declared else []
    places = [declared[text] for text in dict.fromkeys(name.text for name in uses) if text in declared]
    optional = (sum(name.end <= value.start for name in given) - 1 for value in grammar.defaults(function))
    parts = [part for one in parameters for part in one.walk(lambda part: part.kind not in _PATTERNS)]
    return (
        *(f"<takes_{place}>" for usual, place in enumerate(places) if place != usual),
        *(f"<takes_{place}_or_default>" for place in optional if place in places),
        *tokens(grammar, (part for part in parts if part.kind in _PATTERNS)),
        *(f"<{part.text.lower()}>" for part in parts if not part.parts and WIDTH.fullmatch(part.text)),
    )


def _setting(grammar: Grammar, node: Node) -> Iterator[str]:
    """What the brackets or braces around it mean, where they are more than layout."""
    parent = node.parent
    if not parent:
        return
    yield from (f"<{spelled(grammar, one)}>" for one in grammar.conditions(node))
    if parent.kind in _GIVERS and _is_result(grammar, node):
        yield "<result>"
    if node.kind in grammar.declarations:
        block = parent.parent if parent.kind == "statement_list" else parent
        around = block.parent.kind if block and block.parent and block.kind in grammar.blocks else ""
        if around in ("block", "statement_block", "statement_list", "expression_statement"):
            starts = _starts(grammar, parent)
            yield f"<lives for {len(starts) - bisect_left(starts, node.end)}>"
    elif node.kind == "parenthesized_expression" and node in (parent.field("object"), parent.field("function")):
        link = grammar.bare(node)  # in `(a?.b).c` the brackets end what `?.` skips
        while not link.part("optional_chain") and (inner := link.field("object") or link.field("function")):
            link = inner
        yield from ("<chain>",) * bool(link.part("optional_chain"))


def _is_result(grammar: Grammar, node: Node) -> bool:
    is_last = node.parent is not None and node.parent.parts[-1] is node
    return is_last and node.kind not in grammar.blocks and grammar.is_value(node)


@lru_cache(8)
def _starts(grammar: Grammar, block: Node) -> list[int]:
    return [part.start for part in block.parts if not (grammar.is_silent(part) or grammar.is_logging(part))]


def _flavour(grammar: Grammar, literal: Node) -> Iterator[str]:
    """What its value leaves out: the type of `1L` or `b"a"`, and whether a backslash escapes."""
    text = literal.text
    if literal.kind in grammar.numbers:
        floats = "" if text[:2].lower() == "0x" else r"|f\d*"
        if suffix := re.search(rf"([iu](\d+|size)|[ln]{floats})$", text.lower()):
            yield f"<{suffix[0]}>"
        return
    if text[0] in "bc":
        yield f"<{text[0]}>"
    if "\\" in text and (literal.kind == "raw_string_literal" or text.startswith('"""')):
        yield "<raw>"


def _is_trailing(node: Node, at: int) -> bool:
    """A comma before the closing bracket says nothing, unless it follows a hole."""
    return (
        node.children[at].kind == "," and at == len(node.children) - 2 and node.children[at - 1].kind not in ("[", ",")
    )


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
