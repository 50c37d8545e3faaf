"""One spelling for what Python can say in several ways, so that a linter's rewrite is not taken for a change.

Only the spelling is compared, and never run. No function here alters the node that it is given.
"""

import ast
import contextlib
import copy
import itertools
import re
import string
from collections.abc import Callable
from typing import Any

from redfirst.languages.base import STRICT

_PERCENT = {"%s": "{}", "%r": "{r}", "%%": "%"}  # not "%d", which drops a fraction
_BUILT_IN = ("bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple")
_POSITIVE: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def respelled(node: ast.AST) -> Any:
    """The node itself if it has the usual spelling already. A formatted text becomes a list of its parts."""
    rule = _RULES.get(type(node))
    return (rule and rule(node)) or node


def restructured(block: list[ast.stmt]) -> list[ast.stmt]:
    """The same for a list of statements, whose branches may be arranged in several ways."""
    block = without_temporary(block)
    for at, node in enumerate(block):
        # What follows an early exit is its `else`.
        if isinstance(node, ast.If) and isinstance(node.body[-1], EXITS) and block[at + 1 :]:
            block = [*block[:at], ast.If(node.test, node.body, [*node.orelse, *block[at + 1 :]])]
            break
    return [*map(_restructured, block)]


def without_temporary(block: list[ast.stmt]) -> list[ast.stmt]:
    """A name that only hands a message to an error."""
    match block[-2:]:
        case [ast.Assign([ast.Name(name)], value), ast.Raise(ast.Call(kind, [ast.Name(used)], []))] if name == used:
            return [*block[:-2], ast.Raise(ast.Call(kind, [value], []), None)]
    return block


def without_last_none(name: str, body: list[ast.stmt]) -> list[ast.stmt]:
    """A function gives None at its end anyway, and a `with` takes that for False."""
    match body[-1]:
        case ast.Return(None | ast.Constant(None)):
            return body[:-1]
        case ast.Return(ast.Constant(False)) if name in ("__exit__", "__aexit__"):
            return body[:-1]
    return body


def _restructured(node: ast.stmt) -> ast.stmt:
    match node:
        case ast.If(outer, [ast.If(inner, body, [])], []):
            return _restructured(ast.If(ast.BoolOp(ast.And(), [outer, inner]), body, []))
        case ast.If(test, body, [_, *_] as other) if positive := _positive(test):
            return ast.If(positive, other, body)
        case ast.Return(ast.IfExp(test, one, other)):
            return _restructured(ast.If(test, [ast.Return(one)], [ast.Return(other)]))
        case ast.Assign([ast.Name()] as names, ast.IfExp(test, one, other)):
            return _restructured(ast.If(test, [ast.Assign(names, one)], [ast.Assign(names, other)]))
        case ast.Expr(ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), value], [])) if _is_plain(name):
            return ast.Assign([ast.Attribute(owner, name)], value)
        case ast.With(outer_items, [ast.With(items, body)]):
            return _restructured(ast.With([*outer_items, *items], body))
        case ast.For(ast.Name(name), values, [ast.Expr(ast.Yield(ast.Name(used)))], []) if name == used:
            return ast.Expr(ast.YieldFrom(values))
        case ast.With([ast.withitem(ast.Call(ast.Name("suppress") | ast.Attribute(_, "suppress"), [_, *_] as kinds))]):
            caught = kinds[0] if len(kinds) == 1 else ast.Tuple(kinds)
            return ast.Try(node.body, [ast.ExceptHandler(caught, None, [ast.Pass()])], [], [])
    return node


def _positive(test: ast.expr) -> ast.expr | None:
    """What a negative condition denies."""
    match test:
        case ast.UnaryOp(ast.Not(), denied):
            return denied
        case ast.Compare(left, [operator], right) if type(operator) in _POSITIVE:
            return ast.Compare(left, [_POSITIVE[type(operator)]()], right)
    return None


def _comparison(node: ast.Compare) -> ast.expr | None:
    match node:
        case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.List(items) | ast.Set(items)]):
            return ast.Compare(left, node.ops, [ast.Tuple(items)])
        case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Call(ast.Attribute(mapping, "keys"), [], [])]):
            return ast.Compare(left, node.ops, [mapping])
        case ast.Compare(ast.Constant(), [ast.Eq() | ast.NotEq()], [right]) if not isinstance(right, ast.Constant):
            return ast.Compare(right, node.ops, [node.left])
    return None


def _negation(node: ast.UnaryOp) -> ast.expr | None:
    match node:
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [operator], right)):
            negative = next((kind for kind, other in _POSITIVE.items() if isinstance(operator, other)), None)
            return ast.Compare(left, [negative()], right) if negative else None
    return None


def _chain(node: ast.BoolOp) -> ast.expr | None:
    match node:
        case ast.BoolOp(ast.Or(), [ast.Compare(subject), *_]):
            values = [_equal_to(subject, part) for part in node.values]
            if all(values):
                return ast.Compare(subject, [ast.In()], [ast.Tuple([*filter(None, values)])])
    for at, pair in enumerate(itertools.pairwise(node.values if isinstance(node.op, ast.Or) else ())):
        if either := _either_class(*pair):
            rest = [*node.values[:at], either, *node.values[at + 2 :]]
            return ast.BoolOp(node.op, rest) if rest[1:] else either
    parts = []
    for part in node.values:
        parts += part.values if isinstance(part, ast.BoolOp) and type(part.op) is type(node.op) else [part]
    return ast.BoolOp(node.op, parts) if len(parts) > len(node.values) else None


def _either_class(one: ast.expr, other: ast.expr) -> ast.expr | None:
    match one, other:
        case (
            ast.Call(ast.Name("isinstance") as test, [ast.Name(name) as subject, first]),
            ast.Call(ast.Name("isinstance"), [ast.Name(again), second]),
        ) if name == again:
            kinds = [kind for part in (first, second) for kind in getattr(part, "elts", [part])]
            return ast.Call(test, [subject, ast.Tuple(kinds)], [])
    return None


def _classes(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            return [*_classes(left), *_classes(right)]
    return [node]


def _is_plain(attribute: str) -> bool:
    """After a dot, a name with two underscores would be mangled."""
    return not attribute.startswith("__")


def _equal_to(subject: ast.expr, test: ast.expr) -> ast.expr | None:
    match test:
        case ast.Compare(ast.Name() | ast.Attribute(), [ast.Eq()], [value]) if ast.dump(test.left) == ast.dump(subject):
            return value
    return None


def _call(node: ast.Call) -> Any:
    match node:
        case ast.Call(ast.Attribute(ast.Name("typing" | "typing_extensions" | "t" | "tp"), "cast"), [_, value]):
            return value
        case ast.Call(ast.Name("cast"), [kind, value]) if _names_class(kind) or not _names_class(value):
            return value  # the `cast` of SQLAlchemy and of ctypes takes the type last
        case ast.Call(ast.Name("list"), [], []):
            return ast.List([])
        case ast.Call(ast.Name("tuple"), [], []):
            return ast.Tuple([])
        case ast.Call(ast.Name("dict"), [], named):
            keys: list[ast.expr | None] = [ast.Constant(one.arg) if one.arg else None for one in named]
            return ast.Dict(keys, [one.value for one in named])
        case ast.Call(ast.Name("set"), [ast.List([_, *_] as items) | ast.Tuple([_, *_] as items)], []):
            return ast.Set(items)
        case ast.Call(
            ast.Name("list" | "set" as kind), [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)], []
        ):
            return (ast.ListComp if kind == "list" else ast.SetComp)(item, loops)
        case ast.Call(ast.Name("dict"), [ast.GeneratorExp(ast.Tuple([key, value]), loops)], []):
            return ast.DictComp(key, value, loops)
        case ast.Call(ast.Name("isinstance"), [subject, ast.BinOp(_, ast.BitOr()) as union], []):
            if all(_names_class(one) and not ast.unparse(one).isupper() for one in _classes(union)):  # no None or tuple
                return ast.Call(node.func, [subject, ast.Tuple(_classes(union))], [])
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))], []) if _is_plain(name):
            return ast.Attribute(owner, name)
        case ast.Call(ast.Name("range"), [ast.Constant(0), stop], []) if not isinstance(stop, ast.Starred):
            return ast.Call(node.func, [stop], [])
        case ast.Call(ast.Attribute(_, "encode" | "decode"), [ast.Constant("utf-8" | "utf8" | "UTF-8")], []):
            return ast.Call(node.func, [], [])
        case ast.Call(ast.Name("zip"), args, [ast.keyword("strict", ast.Constant(False))]):
            return ast.Call(node.func, args, [])
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), args, named):
            with contextlib.suppress(ValueError, KeyError):
                return _format(text, args, named)
    return None


def _names_class(node: ast.expr) -> bool:
    match node:
        case ast.Call(inner) | ast.Subscript(inner):
            return _names_class(inner)
        case ast.Name(name) | ast.Attribute(_, name):
            return name[0].isupper() or name.startswith("c_") or name in _BUILT_IN
    return False


def _operation(node: ast.BinOp) -> list[object] | None:
    match node:
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
            return _percent(text, right.elts if isinstance(right, ast.Tuple) else [right])
    parts: list[ast.expr] = [node]
    while isinstance(first := parts[0], ast.BinOp) and isinstance(first.op, ast.Add):
        parts[:1] = first.left, first.right
    if not any(map(_is_string, parts)):
        return None
    return _f_string(ast.JoinedStr([*map(_operand, parts)]))


def _operand(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name("str" | "repr"), [_], []):
            return ast.FormattedValue(node, -1)
    return node


def _is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _percent(text: str, values: list[ast.expr]) -> list[object] | None:
    holes = [hole for hole in re.findall("%.?", text) if hole != "%%"]
    if len(holes) != len(values) or not all(hole in _PERCENT for hole in holes):
        return None
    return [repr(re.sub("%.", lambda hole: _PERCENT[hole[0]], _escaped(text))), *values]


def _format(text: str, args: list[ast.expr], named: list[ast.keyword]) -> list[object] | None:
    values = {str(at): arg for at, arg in enumerate(args)} | {str(one.arg): one.value for one in named}
    numbers, unused = map(str, itertools.count()), set(values)
    parts: list[ast.expr] = []
    for literal, field, layout, conversion in string.Formatter().parse(text):
        parts.append(ast.Constant(literal))
        if field is not None:
            unused.discard(field := field or next(numbers))
            spec = ast.JoinedStr([ast.Constant(layout)]) if layout else None
            parts.append(ast.FormattedValue(values[field], ord(conversion) if conversion else -1, spec))
    return None if unused or any(isinstance(arg, ast.Starred) for arg in args) else _f_string(ast.JoinedStr(parts))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _f_string(node: ast.JoinedStr) -> list[object]:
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


def _slice(node: ast.Slice) -> list[object]:
    """An absent part leaves no token, so it needs a stand-in to keep the others in their places."""
    return ["<Slice>", *(part or ast.Constant(None) for part in (node.lower, node.upper, node.step))]


def _dict(node: ast.Dict) -> ast.expr | None:
    return None if all(node.keys) else ast.Dict([key or ast.Name("**", ast.Load()) for key in node.keys], node.values)


def _raise(node: ast.Raise) -> ast.stmt | None:
    """Its cause shows only in a traceback."""
    match node:
        case ast.Raise(ast.Call(ast.Name(name) as kind, [], [])) if name.endswith(("Error", "Exception", "Iteration")):
            return ast.Raise(kind, None)
    return ast.Raise(node.exc, None) if node.cause else None


def _handler(node: ast.ExceptHandler) -> ast.ExceptHandler | None:
    """A name that serves only as a cause."""
    nodes = list(ast.walk(node)) if node.name else []
    causes = [one.cause for one in nodes if isinstance(one, ast.Raise)]
    if not nodes or any(isinstance(one, ast.Name) and one.id == node.name and one not in causes for one in nodes):
        return None
    nameless = copy.copy(node)
    nameless.name = None
    return nameless


_RULES: dict[type, Callable[[Any], Any]] = {
    ast.AnnAssign: lambda node: node.value and ast.Assign([node.target], node.value),
    ast.BinOp: _operation,
    ast.BoolOp: _chain,
    ast.Call: _call,
    ast.Compare: _comparison,
    ast.Dict: _dict,
    ast.ExceptHandler: _handler,
    ast.JoinedStr: _f_string,
    ast.Raise: _raise,
    ast.Return: lambda node: isinstance(node.value, ast.Constant) and node.value.value is None and ast.Return(None),
    ast.Slice: _slice,
    ast.UnaryOp: _negation,
}
