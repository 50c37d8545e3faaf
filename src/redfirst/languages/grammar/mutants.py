"""Single edits: nearby values, dropped statements, and finer changes of operators and constants."""

from collections.abc import Iterator, Sequence

from redfirst.languages.base import Mutant, shorten, touches
from redfirst.languages.grammar.ordering import reordered
from redfirst.languages.grammar.shape import arms_of, flat, is_destructive, is_effect, is_idle, own_nodes, scope
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPERATORS = {
    **{"==": "!=", "!=": "==", "===": "!==", "!==": "==="},
    **{"+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "&": "|", "|": "&", "<<": ">>", ">>": "<<"},
}
_OPPOSITES = {"min": "max", "max": "min", "Min": "Max", "Max": "Min", "minOf": "maxOf", "maxOf": "minOf"}


def nearby(grammar: Grammar, value: Node, function: Node, verb: str) -> Iterator[Mutant]:
    for edit in (*grammar.nearby(value, function), *reordered(grammar, value)):
        words = edit.words.replace("{}", f"`{shorten(value.text, 40)}`")
        yield Mutant(value.source.path, value.span(), edit.replacement, f"{verb} {words}", edit.form)


def dropped(grammar: Grammar, statements: Sequence[Node], function: Node, words: str = "") -> Iterator[Mutant]:
    if statements and (replacement := grammar.emptied(statements, function)) is not None:
        first = statements[0]
        words = words or f"`{shorten(first.text)}` is dropped"
        yield Mutant(first.source.path, first.span(statements[-1]), replacement, words, "statements")


def replaced(grammar: Grammar, node: Node, text: str, form: str = "") -> Iterator[Mutant]:
    if swap := grammar.swapped(node, text):
        words = f"`{shorten(node.text, 40)}` becomes `{shorten(text, 40)}`"
        yield Mutant(node.source.path, swap[0].span(), swap[1], words, form)


def fine_mutants(grammar: Grammar, definition: Node, lines: Sequence[range]) -> list[Mutant]:
    """For a function or a constant."""
    is_function = definition.kind in grammar.functions
    bodies = [(grammar.body(definition) or []) if is_function else definition.parts]
    if any(is_destructive(grammar, node) for node in scope(grammar, bodies[0])):
        return []
    found: list[Mutant] = []
    for body in bodies:  # grows as it is read
        for statement in flat(grammar, body) if is_function else ():
            if is_effect(grammar, statement):
                found += dropped(grammar, [statement], definition)
        busy = [statement for statement in body if not is_idle(grammar, statement)]
        free: list[Node] = []  # the wording of an error is free
        for node in own_nodes(grammar, busy):
            bodies += (arm.body for arm in arms_of(grammar, node))
            if grammar.is_throw(node) or node.kind in grammar.interpolations:
                free.append(node)
            elif touches(lines, node.line, node.end_line) and not any(outer.holds(node) for outer in free):
                found += (m for form, text in _variants(grammar, node) for m in replaced(grammar, node, text, form))
    return [mutant for mutant in found if touches(lines, mutant.line, mutant.span[2])]


def _variants(grammar: Grammar, node: Node) -> Iterator[tuple[str, str]]:
    if node.kind in grammar.binaries and len(node.children) == 3:
        left, operator, right = (child.text for child in node.children)
        joins_text = operator == "+" and any(part.kind in grammar.strings for part in node.walk())
        if operator in _BOUNDARIES:
            yield "boundary", f"{left} {_BOUNDARIES[operator]} {right}"
        elif operator in ("&&", "||"):
            yield from (("boundary", left), ("boundary", right))
        elif operator in _OPERATORS and not joins_text:
            yield "", f"{left} {_OPERATORS[operator]} {right}"
    elif len(node.children) == 2 and node.children[0].kind == "!":
        yield "", node.children[1].text
    elif (name := grammar.leaf(node)) in _OPPOSITES:
        if node.text.count(f"{name}(") == 1:
            yield "", node.text.replace(f"{name}(", f"{_OPPOSITES[name]}(")
    elif _is_free_literal(grammar, node):
        value = grammar.literal(node)
        if isinstance(value, bool):
            yield "", str(not value).lower()
        elif isinstance(value, str) and node.text[0] in "\"'`" and not node.text.startswith('"""'):
            yield "", f"{node.text[0]}x{node.text[1:]}"
        elif value is not None and node.text == str(value):  # a suffix or another base stays as it is
            yield "", str(float(value) + 1 if isinstance(value, float) else int(value) + 1)


def _is_free_literal(grammar: Grammar, node: Node) -> bool:
    """A literal that an expression could stand in for: not a key, and not the label of a case."""
    if node.kind not in (*grammar.strings, *grammar.numbers) and node.text not in ("true", "false"):
        return False
    parent, case = node.parent, node.inside(grammar.cases)
    if parent and (parent.text == node.text in ("true", "false") or parent.field("key") is node):
        return False
    return not case or any(statement.holds(node) for statement in grammar.body(case) or ())
