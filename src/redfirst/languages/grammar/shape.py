"""The questions about control flow that branches, mutants and assertions share."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

_DESTRUCTIVE_TEXT = re.compile(r"(rm|rm -\w+ .*|(DROP|TRUNCATE) (TABLE|DATABASE|SCHEMA)\b.*)", re.DOTALL)


class Arm(NamedTuple):
    head: Node  # where it starts: the `if`, `else`, loop, case, catch clause or lambda
    body: list[Node]


def arms_of(grammar: Grammar, node: Node) -> list[Arm]:
    """The bodies directly in a node that may or may not run. An `else if` is the next node's business."""
    if node.kind in grammar.ifs:
        first, other = node.field("consequence"), node.field("alternative")
        found = [Arm(node, grammar.statements(first) if first else [])]
        if other:
            body = grammar.statements(other)
            chained = len(body) == 1 and body[0].kind in grammar.ifs and body[0].end == other.end
            found += [] if chained else [Arm(node.part("else") or other, body)]
        return found
    if node.kind in grammar.declarations and (other := node.field("alternative")):  # `let … else`
        return [Arm(node, grammar.statements(other))]
    if node.kind in (*grammar.loops, *grammar.cases, *grammar.catches):
        return [Arm(node, grammar.body(node) or [])]
    if node.kind in grammar.functions and not grammar.name(node):
        body = grammar.body(node) or []
        is_expression = len(body) == 1 and grammar.is_value(body[0]) and not arms_of(grammar, grammar.bare(body[0]))
        return [] if is_expression else [Arm(node, body)]
    return []


def is_definition(grammar: Grammar, node: Node) -> bool:
    return node.kind in grammar.classes or (node.kind in grammar.functions and bool(grammar.name(node)))


def own_nodes(grammar: Grammar, body: Sequence[Node]) -> Iterator[Node]:
    """What runs whenever the body does: nothing of nested arms, definitions, types or logging."""
    nested: set[Node] = set()
    stack = list(reversed(body))
    while stack:
        node = stack.pop()
        if node in nested or grammar.is_silent(node) or is_definition(grammar, node) or grammar.is_logging(node):
            continue
        yield node
        nested.update(statement for arm in arms_of(grammar, node) for statement in arm.body)
        stack.extend(reversed(node.parts))


def scope(grammar: Grammar, body: Sequence[Node], *, lambdas: bool = True) -> Iterator[Node]:
    """Every node, but nothing inside a nested definition."""

    def enter(node: Node) -> bool:
        return not is_definition(grammar, node) and (lambdas or node.kind not in grammar.functions)

    return (node for statement in body for node in statement.walk(enter))


def flat(grammar: Grammar, body: Sequence[Node]) -> Iterator[Node]:
    """The statements that run whenever the body does: `try` and `finally` do not branch."""
    for statement in body:
        yield statement
        if (node := grammar.bare(statement)).kind in grammar.tries:
            for clause in (node, *(part for part in node.parts if "finally" in part.kind)):
                yield from flat(grammar, grammar.body(clause) or [])


def is_effect(grammar: Grammar, statement: Node) -> bool:
    """A statement that does something other than name or give a value, and so can go."""
    node = grammar.bare(statement)
    while "await" in node.kind and node.parts:
        node = node.parts[0]
    acts = node.kind in (*grammar.calls, *grammar.assignments) or grammar.is_throw(node)
    return acts and not (grammar.is_value(statement) or grammar.must_stay(statement) or is_idle(grammar, statement))


def is_idle(grammar: Grammar, statement: Node) -> bool:
    """Logging, types, and the marks of what cannot happen."""
    node = grammar.bare(statement)
    if grammar.is_silent(node) or grammar.is_logging(statement) or grammar.impossible.match(node.text):
        return True
    if node.kind in (*grammar.ifs, *grammar.loops):
        head = list(own_nodes(grammar, [node]))
        inside = (inner for part in head for arm in arms_of(grammar, part) for inner in arm.body)
        return all(is_idle(grammar, inner) for inner in inside) and not _does_something(grammar, head)
    return node.text == ";" or grammar.must_stay(statement) or is_definition(grammar, node)


def _does_something(grammar: Grammar, head: Sequence[Node]) -> bool:
    """Whether the head of an `if` or a loop has a call, or sets more than a counter of its own."""
    counters = {node.text for node in head if not node.children and grammar.is_bound(node)}
    calls = [node for node in head if node.kind in grammar.calls]
    targets = (node.parts[0].text for node in head if node.kind in grammar.assignments)
    return not (all(grammar.asking.search(grammar.callee(call)) for call in calls) and counters.issuperset(targets))


def is_destructive(grammar: Grammar, node: Node) -> bool:
    if node.kind in grammar.strings:
        return bool(_DESTRUCTIVE_TEXT.fullmatch(node.text.strip("\"'`")))
    return bool(grammar.destructive.search(grammar.callee(node)))
