"""Read product code: its functions, classes, fields and constants."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import FIELD, Code, Function, Mark, shorten, touches
from redfirst.languages.python.branches import branches_of
from redfirst.languages.python.mutants import fine_mutants
from redfirst.languages.python.platforms import is_for_elsewhere
from redfirst.languages.python.signs import function_signs, line_signs
from redfirst.languages.python.source import (
    Def,
    Source,
    blocks_of,
    decorators,
    dotted,
    first_line,
    is_logging,
    is_prose,
    is_text,
    leaf,
    manner,
    statements_in,
    tokens,
)
from redfirst.languages.python.structure import without_last_none

_FOR_DISPLAY = re.compile(r"(^|_)repr(_|$)|^__rich\w+__$")
_EFFECTS = ast.Expr | ast.AugAssign | ast.Delete | ast.Raise
_ARITHMETIC = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)


def read_code(path: str, content: bytes, lines: Sequence[range]) -> Code:
    source = Source(content)
    code = Code(imports=source.imports, late=True, bound={*dir(builtins), *_top_names(source)})

    def visit(body: list[ast.stmt], prefix: str, *, elsewhere: bool, nested: bool) -> None:
        for at, node in enumerate(map(_as_function, body)):
            if not touches(lines, first_line(node), node.end_lineno or 0):
                continue
            if isinstance(node, Def):
                meaning = tokens(decorators(node), node.args, without_last_none(node.name, node.body)) + manner(node)
                function = Function(prefix + node.name, first_line(node), node.end_lineno or 0, meaning, [])
                if not _FOR_DISPLAY.search(node.name):
                    function.branches = branches_of(path, source, node, elsewhere)
                    function.mutants = fine_mutants(path, source, node, lines)
                code.functions.append(function)
                code.signs += function_signs(source, node, prefix)
                visit(node.body, f"{function.name}.", elsewhere=elsewhere, nested=True)
            elif isinstance(node, ast.ClassDef):
                members = [getattr(member, "name", getattr(member, "annotation", member)) for member in node.body]
                code.names[prefix + node.name] = tokens(node.bases, members)
                code.rest.append(Mark(node.lineno, prefix + node.name, _head(node)))
                visit(node.body, f"{prefix}{node.name}.", elsewhere=elsewhere, nested=nested)
            elif blocks := list(blocks_of(node)):
                if isinstance(node, ast.If) and (leaf(node.test) == "TYPE_CHECKING" or "__main__" in tokens(node.test)):
                    blocks = blocks[1:]
                elif not (nested or isinstance(node, ast.Try) or is_for_elsewhere(source, node)):
                    code.rest.append(_marked(source, node))
                for block in blocks:
                    visit(block, prefix, elsewhere=elsewhere or is_for_elsewhere(source, node), nested=nested)
            elif isinstance(node, ast.AnnAssign) and not node.value and prefix and not nested:
                code.names[prefix + dotted(node.target)] = (FIELD, str(at), *tokens(node.annotation))
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and not nested:
                name = dotted(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                code.names[prefix + name] = tokens(node.value)
                # Each of these costs a new process, so only settings are tried, and no tables or texts.
                if all(isinstance(part, _ARITHMETIC) and not is_text(part) for part in ast.walk(node.value)):
                    code.mutants += fine_mutants(path, source, node, lines)
            elif isinstance(node, _EFFECTS) and not (nested or is_prose(node) or is_logging(node)):
                code.rest.append(_marked(source, node))

    visit(source.tree.body, "", elsewhere=False, nested=False)
    code.signs += line_signs(source, lines)
    return code


def _top_names(source: Source) -> Iterator[str]:
    for node in source.statements:
        yield from node.names if isinstance(node, ast.Global) else ()
    for node in statements_in(source.tree.body, scopes=False):
        if isinstance(node, Def | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        for target in filter(None, getattr(node, "targets", None) or [getattr(node, "target", None)]):
            yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))


def _marked(source: Source, node: ast.stmt) -> Mark:
    return Mark(node.lineno, f"`{shorten(source.line(node.lineno), 40)}`", " ".join(tokens(node, blocks=False)))


def _head(node: ast.ClassDef) -> str:
    """Its decorators and bases, which may also give a meaning to the order and types of its fields."""
    head = [*decorators(node), *(base for base in node.bases if dotted(base) != "object"), *node.keywords]
    fields = [(one.target, one.annotation) for one in node.body if isinstance(one, ast.AnnAssign) and head]
    return " ".join((node.name, *tokens(head, *(part for field in fields for part in field))))


def _as_function(node: ast.stmt) -> ast.stmt:
    """`name = lambda: ...` defines a function like any other."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Lambda(args, result)):
            body: list[ast.stmt] = [ast.copy_location(ast.Return(result), result)]
            function = ast.parse("def f(): ...").body[0]
            vars(function).update(name=name, args=args, body=body)
            return ast.copy_location(function, node)
    return node
