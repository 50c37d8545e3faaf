"""Read a test module: its tests and helpers, with their assertions, skips and mocks."""

import ast
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from redfirst.languages.base import Harness, Mark, Test, touches
from redfirst.languages.python.assertions import assertions_in
from redfirst.languages.python.source import Def, Source, blocks_of, dotted, first_line, leaf, tokens, walk_scope

_SKIPS = {"skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure", "skipTest", "SkipTest", "importorskip"}
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
_STEERING = re.compile(r"pytest_\w+|collect_ignore\w*")


def read_harness(path: str, content: bytes, lines: Sequence[range] | None = None) -> Harness:
    source = Source(content)
    harness = Harness()
    rest: list[object] = []
    found: dict[str, Test] = {}
    # `windows_only = pytest.mark.skipif(...)` makes a skip under another name.
    aliases = {
        dotted(node.targets[0]): node.value
        for node in source.tree.body
        if isinstance(node, ast.Assign) and leaf(node.value) in _SKIPS
    }

    def visit(body: list[ast.stmt], prefix: str, skips: list[Mark]) -> None:
        own = [node for node in body if isinstance(node, ast.Assign) and dotted(node.targets[0]) == "pytestmark"]
        skips = [*skips, *_skips(source, [*own, *(node for node in body if isinstance(node, ast.Expr))], aliases)]
        for node in body:
            name = dotted(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "name", "")
            harness.steers |= bool(_STEERING.fullmatch(name))
            if isinstance(node, Def):
                end = node.end_lineno or 0
                if not name.startswith("test") or any(leaf(d) == "fixture" for d in node.decorator_list):
                    harness.helpers.append(_read_function(source, node, prefix, skips, aliases))
                    rest.append(node)
                elif lines is None or touches(lines, first_line(node), end):
                    # A later function of the same name replaces the first.
                    found[prefix + name] = _read_function(source, node, prefix, skips, aliases)
                else:
                    own_skips = _skips(source, node.decorator_list, aliases)
                    found[prefix + name] = Test(prefix + name, node.lineno, end, (), skips=[*skips, *own_skips])
            elif isinstance(node, ast.ClassDef):
                rest.extend(node.bases)
                visit(node.body, f"{prefix}{name}::", [*skips, *_skips(source, node.decorator_list, aliases)])
            elif blocks := list(blocks_of(node)):
                guard = [_mark(source, node, ast.unparse(node.test))] if isinstance(node, ast.If) else []
                for block in blocks:
                    visit(block, prefix, [*skips, *guard])
            elif not isinstance(node, ast.Import | ast.ImportFrom):
                rest.append(node)
                if isinstance(node, ast.Assign):
                    harness.constants[name] = tokens(node.value)

    visit(source.tree.body, "", [])
    harness.tests = list(found.values())
    harness.rest = tokens(*rest)
    return harness


def _read_function(source: Source, node: Def, prefix: str, skips: list[Mark], aliases: dict[str, ast.expr]) -> Test:
    test = Test(
        prefix + node.name, node.lineno, node.end_lineno or 0, tokens(node.decorator_list, node.args, node.body)
    )
    test.skips = [*skips, *_skips(source, [*node.decorator_list, *node.body], aliases)]
    for part in ast.walk(node):
        if isinstance(part, ast.Call):
            test.calls.add(leaf(part))
            if leaf(part) == "parametrize" and len(part.args) > 1:
                test.rows += map(_row, getattr(part.args[1], "elts", ()))
        if target := _mocked(part):
            assert isinstance(part, ast.stmt | ast.expr)
            test.mocks.append(_mark(source, part, target))
    test.sleeps = "sleep" in test.calls
    _gather(source, node.body, test, guarded="", swallowed="")
    return test


def _gather(source: Source, body: list[ast.stmt], test: Test, *, guarded: str, swallowed: str) -> None:
    for statement in body:
        blocks, header = list(blocks_of(statement)), source.line(statement.lineno)
        items = [item.context_expr for item in getattr(statement, "items", ())]
        for node in items if blocks else ast.walk(statement):
            if isinstance(node, ast.Assert | ast.Call):
                found = assertions_in(source, node)
                test.assertions += (replace(one, guarded=guarded, swallowed=swallowed) for one in found)
        for block in blocks:
            conditional = header * isinstance(statement, ast.If | ast.Match | ast.While)
            caught = header * (block is getattr(statement, "body", None) and _swallows(statement, items))
            _gather(source, block, test, guarded=guarded or conditional, swallowed=swallowed or caught)
        if not isinstance(statement, Def | ast.ClassDef):
            guarded = guarded or header * any(isinstance(node, ast.Return) for node in walk_scope([statement]))


def _swallows(statement: ast.stmt, items: list[ast.expr]) -> bool:
    def catches_all(*types: ast.expr) -> bool:
        return any(leaf(name) in _CATCH_ALL for node in types for name in getattr(node, "elts", [node]))

    def reports(handler: ast.ExceptHandler) -> bool:
        # Keeping the error, as a retry loop or a thread does, is not dropping it.
        return any(
            isinstance(node, ast.Raise | ast.Assert | ast.Assign | ast.Continue)
            or (isinstance(node, ast.Call) and leaf(node) in ("fail", "append", "put", "sleep", "set_exception"))
            for node in ast.walk(handler)
        )

    if isinstance(statement, ast.Try):
        return any((not h.type or catches_all(h.type)) and not reports(h) for h in statement.handlers)
    return any(isinstance(item, ast.Call) and leaf(item) == "suppress" and catches_all(*item.args) for item in items)


def _skips(source: Source, nodes: Sequence[ast.stmt | ast.expr], aliases: dict[str, ast.expr]) -> Iterator[Mark]:
    stack: list[tuple[ast.AST, ast.expr | None]] = [(node, None) for node in nodes]
    while stack:
        node, guard = stack.pop()
        meant = aliases.get(node.id, node) if isinstance(node, ast.Name) else node
        owner = dotted(meant).rpartition(".")[0]
        ours = owner in ("pytest", "pytest.mark", "mark", "unittest", "self")
        called = isinstance(meant, ast.Call) or node in nodes
        if isinstance(node, ast.expr) and leaf(meant) in _SKIPS and (ours or (called and not owner)):
            conditional = leaf(meant) in ("skipif", "skipIf", "skipUnless", "importorskip", "xfail")
            arguments = getattr(meant, "args", [])
            guard = arguments[0] if conditional and arguments else guard
            yield _mark(source, node, ast.unparse(guard) if guard else "")
        elif not (isinstance(node, ast.Call) and leaf(node) == "parametrize"):  # a row's marks are part of the row
            if isinstance(node, ast.If | ast.ExceptHandler):
                guard = node.test if isinstance(node, ast.If) else node.type
            stack += ((child, guard) for child in ast.iter_child_nodes(node))


def _row(row: ast.expr) -> str:
    if isinstance(row, ast.Call) and leaf(row) == "param":
        marks = [keyword.value for keyword in row.keywords if keyword.arg == "marks"]
        return ", ".join(map(ast.unparse, [*row.args, *marks]))
    return ", ".join(map(ast.unparse, row.elts if isinstance(row, ast.Tuple | ast.List) else [row]))


def _mocked(node: ast.AST) -> str:
    match node:
        case ast.Assign([ast.Attribute(_, name)], value) if leaf(value).endswith("Mock") or isinstance(
            value, ast.Lambda
        ):
            return "" if name in ("side_effect", "return_value") else name
        case ast.Call(_, args, keywords) if dotted(node).endswith(("patch", "patch.object", "monkeypatch.setattr")):
            names = [arg.value for arg in args[:2] if isinstance(arg, ast.Constant) and isinstance(arg.value, str)]
            spies = any(keyword.arg == "wraps" for keyword in keywords)
            return names[0].rpartition(".")[2] if names and not spies else ""
    return ""


def _mark(source: Source, node: ast.stmt | ast.expr, value: str) -> Mark:
    return Mark(node.lineno, source.line(node.lineno), value)
