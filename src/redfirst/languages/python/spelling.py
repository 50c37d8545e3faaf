"""One spelling for what Python can say in several ways, so that a linter's rewrite is not taken for a change.

Only the spelling is compared, and never run. No function here alters the node that it is given. Where two spellings
differ on some values, one keeps a mark in angle brackets, so that the rewrite counts as rearranged and not as the same.
"""

import ast
import contextlib
import copy
import itertools
from collections.abc import Callable
from functools import reduce
from typing import Any
from zlib import crc32

from redfirst.languages.python.structure import POSITIVE, is_plain, is_same
from redfirst.languages.python.texts import f_string, formatted, operation

ALIASES = dict.fromkeys(("IOError", "EnvironmentError", "socket.error", "os.error", "select.error"), "OSError")
_BUILT_IN = ("bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple")


def respelled(node: ast.AST) -> Any:
    """The node itself if it has the usual spelling already. A formatted text becomes a list of its parts."""
    rule = _RULES.get(type(node))
    return (rule and rule(node)) or node


def _comparison(node: ast.Compare) -> Any:
    match node:
        case ast.Compare(ast.Call(ast.Name("type"), [subject], []), [ast.Is() | ast.Eq()], [ast.Name() as kind]):
            mark = f"<type_{type(node.ops[0]).__name__.lower()}>"
            return [mark, ast.Call(ast.Name("isinstance", ast.Load()), [subject, kind], [])]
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
            negative = next((kind for kind, other in POSITIVE.items() if isinstance(operator, other)), None)
            return ast.Compare(left, [negative()], right) if negative else None
    return None


def _chain(node: ast.BoolOp) -> Any:
    match node:
        case ast.BoolOp(joint, [ast.Compare(subject), *_]):
            each, among = (ast.Eq, ast.In()) if isinstance(joint, ast.Or) else (ast.NotEq, ast.NotIn())
            values = [_compared_with(subject, each, part) for part in node.values]
            if all(values):
                return ast.Compare(subject, [among], [ast.Tuple([*filter(None, values)])])
        case ast.BoolOp(ast.Or(), [ast.Call(ast.Attribute(_, "startswith" | "endswith") as test), *_]):
            ends = [one.args[0] for one in node.values if isinstance(one, ast.Call) and _asks(one, test)]
            if len(ends) == len(node.values):
                return ["<each>", ast.Call(test, [ast.Tuple(ends)], [])]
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


def _compared_with(subject: ast.expr, kind: type[ast.cmpop], test: ast.expr) -> ast.expr | None:
    match test:
        case ast.Compare(left, [operator], [value]) if isinstance(operator, kind) and is_same(left, subject):
            return value
    return None


def _asks(call: ast.Call, method: ast.expr) -> bool:
    return is_same(call.func, method) and len(call.args) == 1


def _choice(node: ast.IfExp) -> ast.expr | None:
    return ast.BoolOp(ast.Or(), [node.body, node.orelse]) if is_same(node.test, node.body) else None


def _sequence(node: ast.List | ast.Tuple) -> list[object] | None:
    """`[*a, b]` is near `a + [b]`."""
    parts: list[ast.expr] = []
    for is_plain_run, run in itertools.groupby(node.elts, lambda item: not isinstance(item, ast.Starred)):
        items = [*run]
        parts += [type(node)(items)] if is_plain_run else (getattr(item, "value", item) for item in items)
    if len(parts) < 2 or isinstance(node.ctx, ast.Store):
        return None
    return [f"<{type(node).__name__.lower()}_of_{len(parts)}>", reduce(lambda a, b: ast.BinOp(a, ast.Add(), b), parts)]


def _call(node: ast.Call) -> Any:
    match node:
        case ast.Call(ast.Attribute(ast.Name("typing" | "typing_extensions" | "t" | "tp"), "cast"), [_, value]):
            return value
        case ast.Call(ast.Name("cast"), [kind, value]) if _names_class(kind) or not _names_class(value):
            return value  # the `cast` of SQLAlchemy and of ctypes takes the type last
        case ast.Call(ast.Name("super"), [_, _], []):
            return [f"<super_{crc32(ast.unparse(node).encode())}>", ast.Call(node.func, [], [])]
        case ast.Call(ast.Attribute(mapping, "keys"), [], []):
            return ["<keys>", mapping]
        case ast.Call(ast.Name("bool"), [test], []):
            return ["<truth>", test]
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
        case ast.Call(
            ast.Name("dict"),
            [ast.GeneratorExp(ast.Tuple([key, value]), loops) | ast.ListComp(ast.Tuple([key, value]), loops)],
            [],
        ):
            return ast.DictComp(key, value, loops)
        case ast.Call(ast.Name("isinstance"), [subject, ast.BinOp(_, ast.BitOr()) as union], []):
            if all(_names_class(one) and not ast.unparse(one).isupper() for one in _classes(union)):  # no None or tuple
                return ast.Call(node.func, [subject, ast.Tuple(_classes(union))], [])
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))], []) if is_plain(name):
            return ast.Attribute(owner, name)
        case ast.Call(ast.Name("range"), [ast.Constant(0), stop], []) if not isinstance(stop, ast.Starred):
            return ast.Call(node.func, [stop], [])
        case ast.Call(ast.Attribute(_, "encode" | "decode"), [ast.Constant("utf-8" | "utf8" | "UTF-8")], []):
            return ast.Call(node.func, [], [])
        case ast.Call(ast.Name("zip"), args, [ast.keyword("strict", ast.Constant(False))]):
            return ast.Call(node.func, args, [])
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), args, named):
            with contextlib.suppress(ValueError, KeyError):
                return formatted(text, args, named)
    return None


def _names_class(node: ast.expr) -> bool:
    match node:
        case ast.Call(inner) | ast.Subscript(inner):
            return _names_class(inner)
        case ast.Name(name) | ast.Attribute(_, name):
            return name[0].isupper() or name.startswith("c_") or name in _BUILT_IN
    return False


def _slice(node: ast.Slice) -> list[object]:
    """An absent part leaves no token, so it needs a stand-in to keep the others in their places."""
    return ["<Slice>", *(part or ast.Constant(None) for part in (node.lower, node.upper, node.step))]


def _dict(node: ast.Dict) -> ast.expr | None:
    return None if all(node.keys) else ast.Dict([key or ast.Name("**", ast.Load()) for key in node.keys], node.values)


def _raise(node: ast.Raise) -> Any:
    """Its cause shows only in a traceback."""
    match node:
        case ast.Raise(ast.Call(ast.Name(name) as kind, [], [])) if name.endswith(("Error", "Exception", "Iteration")):
            return ast.Raise(kind, None)
        case ast.Raise(ast.Call(kind, [], [])) if _names_class(kind):
            return ["<called>", ast.Raise(kind, None)]
    return ast.Raise(node.exc, None) if node.cause else None


def _handler(node: ast.ExceptHandler) -> ast.ExceptHandler | None:
    """A class under an old name, or a name that serves only as a cause."""
    written = [*map(ast.unparse, getattr(node.type, "elts", [node.type]))] if node.type else []
    if not ALIASES.keys().isdisjoint(written) and all(name[0] != "*" for name in written):
        names = dict.fromkeys(ALIASES.get(name, name) for name in written)
        kinds = [ast.parse(name, mode="eval").body for name in names]
        return ast.ExceptHandler(ast.Tuple(kinds) if kinds[1:] else kinds[0], node.name, node.body)
    nodes = list(ast.walk(node)) if node.name else []
    causes = [one.cause for one in nodes if isinstance(one, ast.Raise)]
    if not nodes or any(isinstance(one, ast.Name) and one.id == node.name and one not in causes for one in nodes):
        return None
    nameless = copy.copy(node)
    nameless.name = None
    return nameless


_RULES: dict[type, Callable[[Any], Any]] = {
    ast.AnnAssign: lambda node: node.value and ast.Assign([node.target], node.value),
    ast.BinOp: operation,
    ast.BoolOp: _chain,
    ast.Call: _call,
    ast.Compare: _comparison,
    ast.Dict: _dict,
    ast.ExceptHandler: _handler,
    ast.IfExp: _choice,
    ast.JoinedStr: f_string,
    ast.List: _sequence,
    ast.Raise: _raise,
    ast.Return: lambda node: isinstance(node.value, ast.Constant) and node.value.value is None and ast.Return(None),
    ast.Slice: _slice,
    ast.Tuple: _sequence,
    ast.UnaryOp: _negation,
}
