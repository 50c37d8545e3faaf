"""Single edits to Python code: nearby values, dropped statements, and finer changes of operators and constants."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import Mutant, shorten, touches
from redfirst.languages.python.ordering import opposites
from redfirst.languages.python.source import Def, Source, dotted, is_logging, is_prose, leaf, span_of, walk_scope

_DESTRUCTIVE = re.compile(
    r"(^|\.)(rmtree|unlink|rmdir|removedirs|killpg|send2trash|drop_all|flushall|flushdb|drop_database|delete_bucket)$"
    r"|^(os\.)?(kill|system)$|^os\.remove$"
)
_DESTRUCTIVE_TEXT = re.compile(r"^(rm|rm -\w+ .*|(DROP|TRUNCATE) (TABLE|DATABASE|SCHEMA)\b.*)$", re.DOTALL)
_COMPARISONS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq},
    **{ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is},
}
_ARITHMETIC: dict[type[ast.operator], type[ast.operator]] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.LShift: ast.RShift, ast.RShift: ast.LShift},
}
_SCALARS = (ast.Constant, ast.Compare, ast.JoinedStr, ast.UnaryOp)
_SCALAR_CALLS = ("len", "int", "str", "bool", "float", "isinstance", "any", "all", "join", "format")
# A nearby value would do as well as these. What matters is that ids differ, and that hashes agree.
_OPAQUE = {"id": ("1", "always the same"), "hash": ("__import__('time').perf_counter_ns()", "a new number each time")}


def nearby(path: str, source: Source, value: ast.expr, verb: str) -> Iterator[Mutant]:
    """Types are known only at run time, so the injected probe works out what is near."""
    if isinstance(value, ast.Starred):
        return
    shown, code = shorten(source.text(value), 40), ast.unparse(value)
    yield Mutant(path, span_of(value), f"__redfirst_near__(({code}))", f"{verb} a value near `{shown}`", "near")
    if opposite := opposites(source).get(value):
        yield Mutant(path, span_of(value), opposite, f"{verb} the opposite order of `{shown}`")
    parts = value.elts if isinstance(value, ast.Tuple) else [value]
    if opaque := next((dotted(p) for p in parts if isinstance(p, ast.Call) and dotted(p) in _OPAQUE), None):
        other, what = _OPAQUE[opaque]
        yield Mutant(path, span_of(value), other, f"{verb} {what} for `{shown}`")
    if not isinstance(value, _SCALARS) and leaf(value) not in _SCALAR_CALLS:
        edit = f"{verb} `{shown}` with an item more or fewer"
        yield Mutant(path, span_of(value), f"__redfirst_resized__(({code}))", edit, "resized")


def dropped(path: str, source: Source, statement: ast.stmt) -> Mutant:
    return Mutant(path, span_of(statement), "pass", f"`{shorten(source.text(statement))}` is dropped", "statements")


def is_effect(statement: ast.stmt) -> bool:
    """A statement that does something other than name a value, and so can go without a NameError."""
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(statement)):
        return False
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Attribute | ast.Subscript) for target in statement.targets)
    simple = isinstance(statement, ast.Expr | ast.AugAssign | ast.Delete | ast.Raise)
    return simple and not (is_prose(statement) or is_logging(statement))


def is_destructive(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(_DESTRUCTIVE_TEXT.match(node.value))
    return isinstance(node, ast.Call) and bool(_DESTRUCTIVE.search(dotted(node)))


def own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """A statement and its expressions, without annotations, f-string parts, or the statements nested in it."""
    yield statement
    if isinstance(statement, Def | ast.ClassDef | ast.JoinedStr | ast.TemplateStr):
        return
    for field, value in ast.iter_fields(statement):
        for child in value if isinstance(value, list) else [value]:
            if field != "annotation" and isinstance(child, ast.expr | ast.keyword | ast.withitem | ast.comprehension):
                yield from own_nodes(child)


def fine_mutants(path: str, source: Source, definition: ast.stmt, lines: Sequence[range]) -> list[Mutant]:
    roots: list[ast.AST] = [definition]
    if isinstance(definition, Def):
        scope = list(walk_scope(definition.body))
        if any(map(is_destructive, scope)):
            return []
        defaults = [*definition.args.defaults, *filter(None, definition.args.kw_defaults)]
        roots = [*defaults, *(node for node in scope if isinstance(node, ast.stmt))]
    found = []
    for root in roots:
        if is_prose(root) or is_logging(root) or isinstance(root, ast.Assert):
            continue
        if isinstance(root, ast.stmt) and root is not definition and is_effect(root):
            found.append(dropped(path, source, root))
        for node in () if isinstance(root, ast.Raise) else own_nodes(root):  # the wording of an error is free
            if isinstance(node, ast.expr) and touches(lines, node.lineno, node.end_lineno or 0):
                for kind, other in _variants(node):
                    code = ast.unparse(other)
                    edit = f"`{shorten(source.text(node), 40)}` becomes `{shorten(code, 40)}`"
                    found.append(Mutant(path, span_of(node), code, edit, kind))
    return [mutant for mutant in found if touches(lines, mutant.line, mutant.span[2])]


def _variants(node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Compare(_, operators):
            for at, operator in enumerate(operators):
                other = copy.copy(node)
                other.ops = [*operators[:at], _COMPARISONS[type(operator)](), *operators[at + 1 :]]
                yield "boundary" if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) else "", other
        case ast.BoolOp(operator, values):
            for at in range(len(values)):
                rest = [*values[:at], *values[at + 1 :]]
                yield "boundary", ast.BoolOp(operator, rest) if len(rest) > 1 else rest[0]
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
            yield "", ast.BinOp(left, _ARITHMETIC[type(operator)](), right)
        case ast.UnaryOp(ast.Not(), operand):
            yield "", operand
        case ast.Call(ast.Name("min" | "max" as name), args, keywords):
            yield "", ast.Call(ast.Name("max" if name == "min" else "min"), args, keywords)
        case ast.Constant(bool(value)):
            yield "", ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield "", ast.Constant(value + 1)
        case ast.Constant(str(text)):
            yield "", ast.Constant(f"x{text}")
