"""Find the functions that decide an order. A nearby value keeps it, so no test of a sort would notice one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from redfirst.languages.grammar.source import Node, Source
from redfirst.languages.grammar.table import Edit, Grammar

_CHOICES = ("match_expression", "match_block", "switch_expression", "switch_block", "when_expression")
_LATE_NAME = re.compile(r"(\w+) :?= $")  # of a lambda that is kept in a variable
_MODULE_FILE = re.compile(r"\bmod \w+;")


def reordered(grammar: Grammar, value: Node) -> Iterator[Edit]:
    function = _gives(grammar, value)
    if not function:
        return
    if grammar.is_comparison(function) or any(_passed(grammar, function, grammar.sorts)):
        yield from grammar.opposite(value, function)
    # Unlike a comparison's sign, a key is an ordinary value, whose change a loose check would notice.
    elif (uses := list(_passed(grammar, function, grammar.sorts_by_key))) and all(uses) and _is_own(grammar, function):
        yield from grammar.other_keys(value, function)


def _gives(grammar: Grammar, value: Node) -> Node | None:
    """The function whose result it is, if it is one."""
    passing = (*grammar.transparent, *grammar.blocks, *grammar.cases, *grammar.ifs, *grammar.ternaries, *_CHOICES)
    for outer in value.ancestors():
        if grammar.is_return(outer) and outer.text.startswith("return"):
            return outer.inside(grammar.functions)
        if outer.kind in grammar.functions:
            return (
                outer if any(s.holds(value) and grammar.is_value(s) for s in (grammar.body(outer) or [])[-1:]) else None
            )
        if outer.kind not in passing or ((condition := outer.field("condition")) and condition.holds(value)):
            break
    return None


def _passed(grammar: Grammar, function: Node, sorts: re.Pattern[str]) -> Iterator[bool]:
    """For each use of the function in its file, whether it gives such a call its order."""
    late = _LATE_NAME.search(function.source.text[max(function.start - 80, 0) : function.start])
    name = grammar.name(function).rpartition(".")[2] or (late[1] if late else "")
    given = _last_arguments(grammar, function.source, sorts)
    if function in given or not any(name and name in argument.text for argument in given):
        yield function in given
        return
    for use in _mentions(name, function):
        call = use.parent
        if call and call.kind in grammar.calls and (outer := _gives(grammar, call)) and not grammar.name(outer):
            use = outer  # `(a, b) => byAge(b, a)`
        yield use in given


@lru_cache(maxsize=2)
def _last_arguments(grammar: Grammar, source: Source, calls: re.Pattern[str]) -> set[Node]:
    """Those that may be functions."""
    nodes = source.root.walk(lambda part: calls.search(part.text))
    given = (last for node in nodes if calls.fullmatch(grammar.leaf(node)) for last in grammar.arguments(node)[-1:])
    return {node for node in given if node.kind in grammar.functions or grammar.reference.search(node.text)}


def _mentions(name: str, function: Node) -> Iterator[Node]:
    """Each with what qualifies it, as in `this.byAge`."""
    for node in function.source.root.walk(lambda part: name in part.text):
        holder = node.parent
        if node.text == name and not node.parts and holder and function not in (holder, *holder.parts[-1:]):
            yield holder if re.fullmatch(rf"[\w.:]+[.:]{re.escape(name)}", holder.text) else node


def _is_own(grammar: Grammar, function: Node) -> bool:
    """Whether no other file can call it."""
    is_shown = function.part("visibility_modifier") or grammar.may_be_default(function)
    return not grammar.name(function) or not (is_shown or _MODULE_FILE.search(function.source.text))
