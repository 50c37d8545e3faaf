"""The signs in Python code of passing tests without doing the work."""

import ast
import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import STUB_WORDS, Mark, SignKind, touches
from redfirst.languages.python.source import Def, Source, blocks_of, dotted, is_logging, is_prose, is_text, leaf

Sign = tuple[SignKind, Mark]

_RUNNER_NAMES = ("pytest", "_pytest", "py.test", "unittest")
_TEST_LIBRARY = re.compile(r"\b(_?pytest|unittest|TestCase)\b")
_CALLERS = re.compile(r"\b(f_code|f_back|frame\w*\.(function|filename)|(extract_)?stack\(\))")
_VALUE_TYPES = {"int", "float", "str", "bytes", "list", "tuple", "dict", "set", "Decimal"}
# A framework passes these whether or not the function needs them.
_IMPOSED = re.compile(r"self|cls|req(uest)?|ctx|context|event|_.*")


def function_signs(source: Source, node: Def, prefix: str) -> Iterator[Sign]:
    body = [statement for statement in node.body if not (is_prose(statement) or is_logging(statement))]
    match body:
        case [ast.Assign([ast.Name(name)], result), ast.Return(ast.Name(returned))] if name == returned:
            pass
        case [ast.Return(ast.expr() as result)]:
            pass
        case _:
            return
    try:
        value = ast.literal_eval(result)
    except ValueError, TypeError:
        return
    line, text = result.lineno, source.line(result.lineno)
    inputs = [arg.arg for arg in (*node.args.args, *node.args.kwonlyargs) if arg.arg not in ("self", "cls")]
    if (node.name, value) in (("__eq__", True), ("__ne__", False)):
        yield "rigged-equality", Mark(line, text, prefix.rstrip("."))
    elif value is not None and STUB_WORDS.search(_remarks(source, node)):
        yield "stub", Mark(line, text, prefix + node.name)
    elif inputs and not prefix:
        literals = _data(*ast.walk(result))
        yield from (("canned", Mark(line, text, literal)) for literal in literals)
        if len(literals) > 1 and not node.decorator_list and not all(map(_IMPOSED.fullmatch, inputs)):
            yield "made-up", Mark(line, text, node.name)


def line_signs(source: Source, lines: Sequence[range]) -> Iterator[Sign]:
    stack: list[ast.AST] = [source.tree]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.stmt | ast.expr):
            if not touches(lines, node.lineno, node.end_lineno or 0) or is_prose(node):
                continue
            text = source.line(node.lineno)
            if _detects_tests(node) or _looks_at_callers(node):
                yield "detects-tests", Mark(node.lineno, text, ast.unparse(node))
            yield from (("compared", Mark(node.lineno, text, value)) for value in _compared(node))
        if isinstance(node, ast.ClassDef) and _VALUE_TYPES.intersection(map(leaf, node.bases)):
            own = (member for member in node.body if getattr(member, "name", "") == "__eq__")
            yield from (("own-equality", Mark(one.lineno, source.line(one.lineno), node.name)) for one in own)
        stack.extend(ast.iter_child_nodes(node))


def _remarks(source: Source, node: Def) -> str:
    lines = (source.line(number) for number in range(node.lineno, (node.end_lineno or 0) + 1))
    return " ".join([ast.get_docstring(node) or "", *(line.partition("#")[2] for line in lines)])


def _detects_tests(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value):
            return value in ("PYTEST_CURRENT_TEST", "PYTEST_VERSION", "PYTEST_XDIST_WORKER")
        case ast.Attribute(owner, _, ast.Store()) | ast.Call(ast.Name("setattr"), [owner, *_]):
            return bool(_TEST_LIBRARY.search(dotted(owner)))  # it rewires the test library
        case ast.Compare() | ast.Call():
            named = any(text in _RUNNER_NAMES for text in _data(*ast.iter_child_nodes(node)))
            return named and bool(re.search(r"\b(modules|argv|(co_)?filename|environ)\b", ast.unparse(node)))
    return False


def _looks_at_callers(node: ast.AST) -> bool:
    if not isinstance(node, ast.stmt):
        return False
    own = getattr(node, "test", None) if any(blocks_of(node)) else node
    named = own and any(re.fullmatch(r"test(s|_\w*)?", text) for text in _data(*ast.walk(own)))
    return bool(own and named and _CALLERS.search(ast.unparse(own)))


def _compared(node: ast.AST) -> list[str]:
    match node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()], [right]):
            return _data(left, right, *(item for item in getattr(right, "elts", ()) if is_text(item)))
        case ast.Call(ast.Attribute(_, "startswith" | "endswith"), [prefix]):
            return _data(prefix, *getattr(prefix, "elts", ()))
        case ast.Call(ast.Attribute(ast.Dict(keys), "get")) | ast.Subscript(ast.Dict(keys)):
            return _data(*filter(is_text, keys))
        case ast.Match(_, cases):
            return _data(*(case.pattern.value for case in cases if isinstance(case.pattern, ast.MatchValue)))
        # Numbers in a table are compared with sooner or later, wherever the table is kept.
        case ast.Dict(keys):
            return _data(*(key for key in keys if not is_text(key)))
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) if all(isinstance(i, ast.Constant) for i in items):
            return _data(*(item for item in items if not is_text(item)))
    return []


def _data(*nodes: ast.AST | None) -> list[str]:
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [str(value) for value in values if isinstance(value, str | int | float) and not isinstance(value, bool)]
