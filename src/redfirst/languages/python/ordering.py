"""Find the functions that decide an order. A nearby value keeps it, so no test of a sort would notice one."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from redfirst.languages.python.source import Source, leaf, walk_scope

_SORTS = ("sorted", "sort", "min", "max", "nsmallest", "nlargest")


@lru_cache(maxsize=1)
def opposites(source: Source) -> dict[ast.expr, str]:
    """Each result of a comparison or a sort key, and the code that reverses the order that it gives."""
    if not any(b"key" in line for line in source.lines):
        return {}
    nodes = list(ast.walk(source.tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    comparisons = {leaf(use) for call in calls if leaf(call) == "cmp_to_key" for f in call.args for use in _uses(f)}
    keys = [
        (call, use)
        for call in calls
        for given in call.keywords
        if given.arg == "key" and leaf(call) in _SORTS
        for use in _uses(given.value)
    ]
    found: dict[ast.expr, str] = {}
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        if function.name in comparisons:
            for value in _results(function):  # a stable sort takes 1 as it does 0, so a tie becomes -1
                found[value] = "-1" if (code := ast.unparse(value)) == "0" else f"-({code})"
        # A decorator may keep the reversed key, and hand it to someone else.
        elif all(leaf(one) in ("staticmethod", "classmethod") for one in function.decorator_list):
            uses = {use: call for call, use in keys if leaf(use) == function.name}
            lines = {line for call in uses.values() for line in range(call.lineno, (call.end_lineno or 0) + 1)}
            # The probe knows the sort by its lines, so nothing else may use the function there.
            names = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and node not in uses)
            if lines and (lines := lines - {name.lineno for name in names if leaf(name) == function.name}):
                found |= {v: f"__redfirst_opposite__(({ast.unparse(v)}), {sorted(lines)})" for v in _results(function)}
    return found


def _uses(given: ast.expr) -> Iterator[ast.expr]:
    """The names of the functions whose results are compared, as in `rank` or `lambda x: (-rank(x), x)`."""
    if not isinstance(given, ast.Lambda):
        yield from [given] * isinstance(given, ast.Name | ast.Attribute)
        return
    for part in given.body.elts if isinstance(given.body, ast.Tuple) else [given.body]:
        match part:
            case ast.Call(name) | ast.UnaryOp(ast.USub(), ast.Call(name)):
                yield name


def _results(function: ast.FunctionDef) -> Iterator[ast.expr]:
    values = [node.value for node in walk_scope(function.body) if isinstance(node, ast.Return) and node.value]
    for value in values:  # grows as it is read
        yield value
        if isinstance(value, ast.IfExp):
            values += value.body, value.orelse
