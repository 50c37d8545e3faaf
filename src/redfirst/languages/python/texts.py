"""One spelling for a text with values in it: a template, and then the values. See `spelling`."""

import ast
import itertools
import re
import string

from redfirst.languages.base import STRICT

_HOLE = re.compile(r"(%(?:\d*(?:\.\d+)?[dfx]|.?))")


def operation(node: ast.BinOp) -> list[object] | None:
    match node:
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
            return _percent(text, right.elts if isinstance(right, ast.Tuple) else [right])
    parts: list[ast.expr] = [node]
    while isinstance(first := parts[0], ast.BinOp) and isinstance(first.op, ast.Add):
        parts[:1] = first.left, first.right
    if not any(map(_is_string, parts)):
        return None
    return f_string(ast.JoinedStr([*map(_operand, parts)]))


def _operand(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name("str" | "repr"), [_], []):
            return ast.FormattedValue(node, -1)
    return node


def _is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _percent(text: str, values: list[ast.expr]) -> list[object] | None:
    pieces = _HOLE.split(text)
    holes = [hole for hole in pieces[1::2] if hole != "%%"]
    if len(holes) != len(values) or any(hole[-1] not in "srdfx" for hole in holes):
        return None
    parts: list[ast.expr] = []
    for at, piece in enumerate(pieces):
        if at % 2 and piece != "%%":
            layout = ast.JoinedStr([ast.Constant(piece[1:])]) if piece not in ("%s", "%r", "%d") else None
            parts.append(ast.FormattedValue(values[0], ord("r") if piece == "%r" else -1, layout))
            values = values[1:]
        else:
            parts.append(ast.Constant("%" if at % 2 else piece))
    # A number may be turned into another kind first: "%d" drops a fraction.
    marks = [f"<number_{at}>" for at, hole in enumerate(holes) if hole not in ("%s", "%r")]
    return [*marks, *f_string(ast.JoinedStr(parts))]


def formatted(text: str, args: list[ast.expr], named: list[ast.keyword]) -> list[object] | None:
    values = {str(at): arg for at, arg in enumerate(args)} | {str(one.arg): one.value for one in named}
    numbers, unused = map(str, itertools.count()), set(values)
    parts: list[ast.expr] = []
    for literal, field, layout, conversion in string.Formatter().parse(text):
        parts.append(ast.Constant(literal))
        if field is not None:
            unused.discard(field := field or next(numbers))
            spec = ast.JoinedStr([ast.Constant(layout)]) if layout else None
            parts.append(ast.FormattedValue(values[field], ord(conversion) if conversion else -1, spec))
    return None if unused or any(isinstance(arg, ast.Starred) for arg in args) else f_string(ast.JoinedStr(parts))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def f_string(node: ast.JoinedStr) -> list[object]:
    template = ""
    values: list[object] = []
    for part in (part for one in node.values for part in (one.values if isinstance(one, ast.JoinedStr) else [one])):
        match part:
            case ast.Constant(str(text)):
                template += _escaped(text)
            case ast.FormattedValue(ast.Call(ast.Name("str" | "repr" as how), [value], []), -1, None):
                template += "{r}" if how == "repr" else "{}"
                values.append(value)
            case ast.FormattedValue(value, conversion, layout):
                template += {ord("r"): "{r}", ord("a"): "{a}"}.get(conversion, "{}")
                values += [value, layout]
            case _:  # an operand of `+`, which must be a string already
                template += "{}"
                values += [STRICT, part]
    return [repr(template), *values]
