"""Compile every mutant of a file into it at once, each behind a switch. The file on disk stays as it is."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from types import CodeType
from typing import Any

Span = tuple[int, int, int, int]
Swap = tuple[int, object, object]  # a switch, the index or name of a default, and its other value
_DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)


def compile_with(source: bytes, path: str, probes: list[tuple[int, Span, str, str]]) -> CodeType:
    expressions: dict[Span, list[tuple[int, str, str]]] = {}
    statements: dict[tuple[int, int], list[tuple[Span, int]]] = {}
    for key, span, code, form in probes:
        if form == "statements":
            statements.setdefault(span[:2], []).append((span, key))
        else:
            keyed = f"{code[:-1]}, {key})" if form in ("near", "resized") else code
            expressions.setdefault(span, []).append((key, keyed, form))
    tree = ast.parse(source, path)
    outermost = set(_functions(tree))
    lines = {line for _, span, _, _ in probes for line in range(span[0], span[2] + 1)}

    def visit(node: Any) -> Any:
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.stmt) and lines.isdisjoint(range(_start(node)[0], _end(node)[0] + 1)):
            return node
        found = expressions.pop((*_start(node), *_end(node)), []) if isinstance(node, ast.expr) else []
        swaps = list(default_swaps(node.args)) if isinstance(node, _DEFS) and node in outermost else []
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                value[:] = map(visit, value)
                if value and isinstance(value[0], ast.stmt):
                    wrap(value)
            elif not isinstance(node, ast.FormattedValue):
                setattr(node, field, visit(value))
        if swaps:
            _switch_defaults(node, swaps)
        for key, code, form in found:
            try:
                other = ast.parse(f"({code})", mode="eval").body
            except SyntaxError:  # written by a newer Python than this one
                continue
            assert isinstance(node, ast.expr)
            if form == "resized":
                look = _placed(_call("__redfirst_sized__", key), node)
                look.args.insert(0, node)
                node = look
            node = ast.copy_location(ast.IfExp(_placed(_switch(key), node), _placed(other, node), node), node)
        return node

    def default_swaps(args: ast.arguments) -> Iterator[Swap]:
        named = [(arg.arg, default) for arg, default in zip(args.kwonlyargs, args.kw_defaults)]
        for place, default in (*enumerate(args.defaults), *named):
            if isinstance(default, ast.Constant):
                for key, code, _ in expressions.get((*_start(default), *_end(default)), ()):
                    with contextlib.suppress(ValueError):
                        yield key, place, ast.literal_eval(code)

    def wrap(body: list[ast.stmt]) -> None:
        for first in reversed(range(len(body))):
            for span, key in sorted(statements.pop(_start(body[first]), [])):
                last = next(at for at in range(first, len(body)) if _end(body[at]) == span[2:])
                switch = _placed(ast.If(_switch(key), [ast.Pass()], []), body[first])
                switch.lineno, switch.col_offset, switch.end_lineno, switch.end_col_offset = span
                switch.orelse = body[first : last + 1]
                body[first : last + 1] = [switch]

    code_object: CodeType = compile(visit(tree), path, "exec", dont_inherit=True)
    return code_object


def _functions(scope: ast.Module | ast.ClassDef) -> Iterator[ast.AST]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node)
        elif isinstance(node, _DEFS):
            yield node


def _switch_defaults(function: Any, swaps: list[Swap]) -> None:
    """A default is worked out on import, so its switch must alter the function, and be reached by each call."""
    register = ast.Call(ast.Name("__redfirst_defaults__", ast.Load()), [ast.Constant(tuple(swaps))], [])  # type: ignore[arg-type]
    function.decorator_list.append(_placed(register, function))
    first = ast.get_docstring(function) is not None
    function.body[first:first] = [_placed(ast.Expr(_switch(key)), function.body[0]) for key, _, _ in swaps]


def _switch(key: int) -> ast.expr:
    return _call("__redfirst_on__", key)


def _call(name: str, key: int) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(key)], [])


def _placed(node: Any, at: ast.AST) -> Any:
    for part in ast.walk(node):
        ast.copy_location(part, at)
    return node


def _start(node: Any) -> tuple[int, int]:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))), node.col_offset


def _end(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset
