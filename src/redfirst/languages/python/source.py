"""A parsed Python file, and the small questions that each reader asks of its nodes."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source
from zlib import crc32

from redfirst.languages.base import MEMBER, Span, Tokens, Unparsable
from redfirst.languages.python.newer import parse
from redfirst.languages.python.spelling import ALIASES, respelled
from redfirst.languages.python.structure import restructured

Def = ast.FunctionDef | ast.AsyncFunctionDef
Located = ast.stmt | ast.expr | ast.excepthandler | ast.pattern

_COMPOUND = ast.If | ast.For | ast.AsyncFor | ast.While | ast.With | ast.AsyncWith | ast.Try | ast.TryStar | ast.Match
_READS_TYPES = ("register", "get", "post", "put", "patch", "delete", "command")
_SILENT_FIELDS = {"ctx", "annotation", "returns", "type_comment", "type_params", "kind", "simple"}
_BLOCK_FIELDS = {"body", "orelse", "finalbody", "handlers", "cases"}


class Source:
    def __init__(self, content: bytes) -> None:
        try:
            text = decode_source(content)
            with warnings.catch_warnings(action="ignore"):
                self.tree = parse(text)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise Unparsable(getattr(error, "lineno", 1) or 1, getattr(error, "msg", str(error))) from error
        self.lines = text.encode().split(b"\n")  # the parser's columns count UTF-8 bytes

    def text(self, node: Located) -> str:
        return self.between(span_of(node))

    def between(self, span: Span) -> str:
        line, column, end_line, end_column = span
        lines = self.lines[line - 1 : end_line]
        lines[-1] = lines[-1][:end_column]
        lines[0] = lines[0][column:]
        return b"\n".join(lines).decode()

    def line(self, number: int) -> str:
        return self.lines[number - 1].decode().strip()

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return list(statements_in(self.tree.body, scopes=True))

    @cached_property
    def imports(self) -> dict[str, Tokens]:
        """What each imported name stands for. If it has several sources, they follow each other."""
        found: dict[str, dict[Tokens, None]] = {}
        for node in self.statements:
            origin = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                first, *rest = ".".join([*origin, alias.name]).split(".")
                marked = (token for name in rest for token in (MEMBER, name))
                found.setdefault(alias.asname or alias.name, {})[*["<Attribute>"] * len(rest), first, *marked] = None
        return {name: sum(sources, ()) for name, sources in found.items()}

    @cached_property
    def standard_modules(self) -> set[str]:
        """Those that it imports at the top."""
        imports = (node for node in self.tree.body if isinstance(node, ast.Import))
        return {alias.name for node in imports for alias in node.names} & sys.stdlib_module_names


def span_of(first: Located, last: Located | None = None) -> Span:
    last = last or first
    return first.lineno, first.col_offset, last.end_lineno or 0, last.end_col_offset or 0


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def decorators(definition: Def | ast.ClassDef) -> list[ast.expr]:
    """Those that can change what it does."""
    return [node for node in definition.decorator_list if leaf(node) not in ("override", "final", "no_type_check")]


def manner(function: Def) -> Tokens:
    """Whether it is async, and its parameters' types if a decorator may dispatch, convert or validate by them."""
    marks = ["<async>"] * isinstance(function, ast.AsyncFunctionDef)
    if any("." in dotted(one) and leaf(one) in _READS_TYPES for one in function.decorator_list):
        kinds = (one.annotation for one in ast.walk(function.args) if isinstance(one, ast.arg))
        marks += (f"<typed_{crc32(ast.dump(kind).encode())}>" for kind in kinds if kind)
    return tuple(marks)


def dotted(node: ast.AST) -> str:
    """`a.b.c` for a name, an attribute or a call of one."""
    if isinstance(node, ast.Call):
        return dotted(node.func)
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def leaf(node: ast.AST) -> str:
    return dotted(node).rpartition(".")[2]


def is_prose(node: ast.AST) -> bool:
    """A docstring, `...`, `pass` or a bare annotation."""
    return (
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.AnnAssign) and node.value is None)
    )


def is_text(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)


def is_logging(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        return False
    owner, _, method = dotted(node.value).lower().rpartition(".")
    levels = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log", "trace")
    return method in levels and re.search(r"(^|[._])(get)?log(ger|ging)?(_\w+)?$|^warnings$", owner) is not None


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The statement lists directly inside a compound statement."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        children = getattr(node, field, None)
        if field in ("handlers", "cases"):
            yield from (child.body for child in children or ())
        elif isinstance(children, list) and children:
            yield children


def statements_in(body: Sequence[ast.stmt], *, scopes: bool) -> Iterator[ast.stmt]:
    """Those that can run, at any depth. `scopes` says whether to enter functions and classes."""
    for node in body:
        yield node
        if isinstance(node, ast.If) and leaf(node.test) == "TYPE_CHECKING":
            yield from statements_in(node.orelse, scopes=scopes)
        elif isinstance(node, _COMPOUND) or (scopes and isinstance(node, Def | ast.ClassDef)):
            for block in blocks_of(node):
                yield from statements_in(block, scopes=scopes)


def walk_scope(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Every node, but nothing inside a nested function or class."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, Def | ast.ClassDef | ast.Lambda):
            stack.extend(reversed(list(ast.iter_child_nodes(node))))


def tokens(*nodes: object, blocks: bool = True) -> Tokens:
    """What the nodes mean, so that two spellings of one program are equal. `blocks=False` keeps headers only."""
    found: list[str] = []
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            if node and isinstance(node[0], ast.stmt) and isinstance(node[-1], ast.stmt):
                node = restructured([one for one in node if not (is_prose(one) or is_logging(one))])
            stack.append(";")
            stack.extend(reversed(node))
        elif not isinstance(node, ast.AST):
            if node is not None:
                found.append(str(node))
        elif isinstance(node, ast.Name):
            found.append(f"${node.id}" if isinstance(node.ctx, ast.Store) else ALIASES.get(node.id, node.id))
        elif isinstance(node, ast.arg):
            found.append(f"${node.arg}")
        elif isinstance(node, ast.Attribute):
            found.append("<Attribute>")
            stack += node.attr, MEMBER, node.value
        elif isinstance(node, ast.keyword) and node.arg:
            found += "<keyword>", MEMBER, node.arg
            stack.append(node.value)
        elif isinstance(node, ast.Global):  # no local, and so not to be renamed as one
            found += "<Global>", *(token for name in node.names for token in (MEMBER, name))
        elif isinstance(node, ast.Constant):
            found.append(repr(node.value))
        elif (usual := respelled(node)) is not node:
            stack.append(usual)
        elif not (is_prose(node) or is_logging(node)):
            found.append(f"<{type(node).__name__}>")
            header = not blocks and not isinstance(node, ast.expr)
            fields = [f for f in node._fields if f not in _SILENT_FIELDS and not (header and f in _BLOCK_FIELDS)]
            stack.extend(_part(node, field) for field in reversed(fields))
    return tuple(found)


def _part(node: ast.AST, field: str) -> object:
    part = getattr(node, field, None)
    return f"${part}" if field == "name" and part and isinstance(node, ast.ExceptHandler) else part
