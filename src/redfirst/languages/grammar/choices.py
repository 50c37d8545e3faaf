"""Which arms of one statement stand in each other's way."""

import re
from collections.abc import Sequence

from redfirst.languages.grammar.shape import Arm
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

_CONSTANT = re.compile(r"""-?\d[\w.]*(?<!\.)|true|false|null|nil|"[^"$]*"|'[^']*'|(\w+(\.|::))*(?P<name>[A-Z]\w*)""")
_LABEL_LISTS = ("expression_list", "switch_label", "when_condition", "match_pattern", "or_pattern")


def rivals(grammar: Grammar, arms: Sequence[tuple[Node, Arm]]) -> list[list[int]]:
    """For each of a body's arms, the places of those that are tried first and could be taken in its stead."""
    statements: dict[Node, list[int]] = {}
    first: Node | None = None
    for at, (node, _) in enumerate(arms):
        first = first if first and _goes_on(grammar, *arms[at - 1], node) else _statement(grammar, node)
        statements.setdefault(first, []).append(at)
    labels = [_labels(grammar, node) if node.kind in grammar.cases else None for node, _ in arms]
    found: list[list[int]] = [[] for _ in arms]
    for places in statements.values():
        places.sort(key=lambda at: _is_default(arms[at][0]))  # wherever it is written, it is tried last
        for rank, at in enumerate(places):
            own = labels[at]
            found[at] = [one for one in places[:rank] if not (own and (other := labels[one]) and own.isdisjoint(other))]
    return found


def _goes_on(grammar: Grammar, before: Node, arm: Arm, node: Node) -> bool:
    """An `if` straight after one that leaves is as good as its `else if`."""
    if not (before.kind == node.kind and node.kind in grammar.ifs and arm.body) or grammar.passes_error_on(arm.body[0]):
        return False
    last = grammar.bare(arm.body[-1])
    is_next = before.end <= node.start and not node.source.text[before.end : node.start].strip()
    return is_next and (grammar.is_return(last) or grammar.is_throw(last))


def _statement(grammar: Grammar, node: Node) -> Node:
    """The switch, `try` or first `if` that an arm belongs to."""
    if node.kind in (*grammar.cases, *grammar.catches):
        return node.parent or node
    outer = next((one for one in node.ancestors() if one.kind not in grammar.blocks), None)
    other = outer.field("alternative") if outer and outer.kind == node.kind and node.kind in grammar.ifs else None
    return _statement(grammar, outer) if outer and other and other.holds(node) and other.end == node.end else node


def _is_default(node: Node) -> bool:
    return node.children[0].text == "default"


def _labels(grammar: Grammar, case: Node) -> set[str] | None:
    """The constants or variants that alone can lead to it. None if it may share a value with any other case."""
    switch = case.parent
    if not switch or (switch.kind.startswith(("when", "expression")) and not _has_subject(switch)):
        return None
    end = next((child.start for child in case.children if child.kind in (":", "->", "=>")), case.start)
    heads = (one for part in case.parts if part.end <= end for one in part.walk(lambda it: it.kind in _LABEL_LISTS))
    found = set()
    for head in (one for one in heads if one.kind not in _LABEL_LISTS):
        name = head.field("type") if head.kind in ("tuple_struct_pattern", "struct_pattern") else head
        constant = _CONSTANT.fullmatch(name.text) if name and "range" not in name.kind else None
        if not constant or case.kind == "type_case":  # a value can be of several interfaces
            return None
        found.add(constant["name"] or repr(grammar.literal(head) if head.kind in grammar.strings else head.text))
    return found or None


def _has_subject(switch: Node) -> bool:
    return bool(switch.field("value") or switch.part("when_subject"))
