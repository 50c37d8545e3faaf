"""One arrangement for statements that Python can arrange in several ways. See `spelling`."""

import ast

POSITIVE: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}
_TRIMS = {"startswith": "removeprefix", "endswith": "removesuffix"}
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def restructured(block: list[ast.stmt]) -> list[ast.stmt]:
    block = [_merged(part) for node in without_temporary(block) for part in _without_walrus(node)]
    for at, node in enumerate(block):
        # What follows an early exit is its `else`.
        if isinstance(node, ast.If) and _exits(node.body) and block[at + 1 :]:
            block = [*block[:at], _merged(ast.If(node.test, node.body, [*node.orelse, *block[at + 1 :]]))]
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
        case ast.If(test, one, [_, *_] as other):
            return [*body[:-1], ast.If(test, one, without_last_none(name, other))]
    return body


def _without_walrus(node: ast.stmt) -> list[ast.stmt]:
    """The name gets its value on a line of its own, if that is the first thing that the condition does."""
    match node:
        case ast.If(ast.NamedExpr(ast.Name(name) as target, value)):
            test: ast.expr = ast.Name(name)
        case ast.If(ast.UnaryOp(operator, ast.NamedExpr(ast.Name(name) as target, value))):
            test = ast.UnaryOp(operator, ast.Name(name))
        case ast.If(ast.Compare(ast.NamedExpr(ast.Name(name) as target, value), operators, others)):
            test = ast.Compare(ast.Name(name), operators, others)
        case _:
            return [node]
    return [ast.Assign([target], value), ast.If(test, node.body, node.orelse)]


def _merged(node: ast.stmt) -> ast.stmt:
    """Two conditions for one block."""
    match node:
        case ast.If(outer, [ast.If(inner, body, [])], []):
            return _merged(ast.If(ast.BoolOp(ast.And(), [outer, inner]), body, []))
        case ast.If(first, body, [ast.If(second, again, other), *rest]) if not rest or _exits(body):
            if len(body) == len(again) and all(map(ast.compare, body, again, strict=True)):
                return _merged(ast.If(ast.BoolOp(ast.Or(), [first, second]), body, [*other, *rest]))
    return node


def _exits(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.If(_, one, other)]:
            return _exits(one) and _exits(other)
    return any(isinstance(last, EXITS) for last in block[-1:])


def _restructured(node: ast.stmt) -> ast.stmt:
    match node:
        case ast.If(test, body, [_, *_] as other) if positive := _positive(test):
            return _restructured(ast.If(positive, other, body))
        case ast.If(test, [ast.Return(ast.Constant(True))], [ast.Return(ast.Constant(False))]):
            return ast.Return(ast.Call(ast.Name("bool", ast.Load()), [test], []))
        case ast.If(test, [ast.Return(ast.Constant(False))], [ast.Return(ast.Constant(True))]):
            return ast.Return(ast.UnaryOp(ast.Not(), test))
        case ast.If(ast.Call(ast.Attribute(text, how), [end], []), [ast.Assign([name], value)], []) if (
            how in _TRIMS and is_same(text, name) and ast.unparse(value) in _cuts(text, how, end)
        ):
            return ast.Assign([name], ast.Call(ast.Attribute(text, _TRIMS[how]), [end], []))
        case ast.If(
            ast.UnaryOp(ast.Not(), ast.Name(name) as old), [ast.Assign([ast.Name(same) as new], value)], []
        ) if name == same:
            return ast.Assign([new], ast.BoolOp(ast.Or(), [old, value]))
        case ast.Return(ast.IfExp(test, one, _)) | ast.Assign(_, ast.IfExp(test, one, _)) if is_same(test, one):
            return node  # see `spelling`
        case ast.Return(ast.IfExp(test, one, other)):
            return _restructured(ast.If(test, [ast.Return(one)], [ast.Return(other)]))
        case ast.Assign([ast.Name() | ast.Attribute()] as names, ast.IfExp(test, one, other)):
            return _restructured(ast.If(test, [ast.Assign(names, one)], [ast.Assign(names, other)]))
        case ast.Expr(ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), value], [])) if is_plain(name):
            return ast.Assign([ast.Attribute(owner, name)], value)
        case ast.With(outer_items, [ast.With(items, body)]):
            return _restructured(ast.With([*outer_items, *items], body))
        case ast.For(ast.Name(name), values, [ast.Expr(ast.Yield(ast.Name(used)))], []) if name == used:
            return ast.Expr(ast.YieldFrom(values))
        case ast.With([ast.withitem(ast.Call(ast.Name("suppress") | ast.Attribute(_, "suppress"), [_, *_] as kinds))]):
            caught = kinds[0] if len(kinds) == 1 else ast.Tuple(kinds)
            return ast.Try(node.body, [ast.ExceptHandler(caught, None, [ast.Pass()])], [], [])
    return node


def _cuts(text: ast.expr, how: str, end: ast.expr) -> list[str]:
    """The ways to write what is left of a text without its start or end."""
    sizes = [f"len({ast.unparse(end)})"]
    if isinstance(end, ast.Constant) and isinstance(end.value, str | bytes):
        sizes = [*sizes, str(len(end.value))] if end.value else []
    elif how == "endswith":
        sizes = []  # it may be empty, and `[:-0]` leaves nothing
    return [ast.unparse(text) + (f"[{size}:]" if how == "startswith" else f"[:-{size}]") for size in sizes]


def _positive(test: ast.expr) -> ast.expr | None:
    """What a negative condition denies."""
    match test:
        case ast.UnaryOp(ast.Not(), denied):
            return denied
        case ast.Compare(left, [operator], right) if type(operator) in POSITIVE:
            return ast.Compare(left, [POSITIVE[type(operator)]()], right)
    return None


def is_plain(attribute: str) -> bool:
    """After a dot, a name that only starts with two underscores would be mangled."""
    return not attribute.startswith("__") or attribute.endswith("__")


def is_same(one: ast.AST, other: ast.AST) -> bool:
    """The same name, attribute or item, which can be read twice to the same effect."""
    if isinstance(one, ast.Attribute) and isinstance(other, ast.Attribute):
        return one.attr == other.attr and is_same(one.value, other.value)
    if isinstance(one, ast.Subscript) and isinstance(other, ast.Subscript):
        return ast.compare(one.slice, other.slice) and is_same(one.value, other.value) and not has_call(one.slice)
    return isinstance(one, ast.Name) and isinstance(other, ast.Name) and one.id == other.id


def has_call(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))
