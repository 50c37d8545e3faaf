"""Read product code: its definitions, and the signs of cheating that no run can show."""

import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import STUB_WORDS, Code, Function, Mark, SignKind, lines_of, shorten, touches
from redfirst.languages.grammar.branches import branches_of
from redfirst.languages.grammar.mutants import fine_mutants
from redfirst.languages.grammar.outside import read_imports, read_rest
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar, Value
from redfirst.languages.grammar.tokens import manner, spelled, tokens

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")


def read_code(grammar: Grammar, path: str, content: bytes, lines: Sequence[range]) -> Code:
    source = grammar.parse(path, content)
    code = Code()

    def wanted(node: Node) -> bool:
        return touches(lines, node.line, node.end_line) and not (grammar.is_silent(node) or grammar.is_excluded(node))

    def visit(node: Node, prefix: str, *, nested: bool) -> None:
        if not wanted(node):
            return
        if node.kind in grammar.functions:
            name = grammar.name(node)
            if (name or not nested) and (body := grammar.body(node)) is not None:
                # A lambda outside any function, such as a route's handler, is known by the line that it is on.
                name = prefix + (name or "`" + re.sub(r"[.:]", " ", shorten(node.header, 40)) + "`")
                meaning = tokens(grammar, [*grammar.parameters(node), *body]) + manner(grammar, node)
                function = Function(name, node.line, node.end_line, meaning, [])
                if not grammar.for_display.search(name.rpartition(".")[2]):
                    function.branches = branches_of(grammar, node, name.rpartition(".")[2])
                    function.mutants = fine_mutants(grammar, node, lines)
                code.functions.append(function)
                code.signs += _function_signs(grammar, node, name, body)
                prefix, nested = f"{name}.", True
        elif node.kind in grammar.classes and (name := grammar.name(node)):
            members = node.walk(lambda part: part.kind not in grammar.functions)
            code.names[prefix + name] = tuple(grammar.name(m) for m in members if m.kind in grammar.functions)
            prefix = f"{prefix}{name}."
        elif node.kind in grammar.constants and not nested:
            name = grammar.name(node)
            if name and not any(part.kind in grammar.functions for part in node.parts):
                code.names[prefix + name] = tuple(t for t in tokens(grammar, [node]) if t.lstrip("$") != name)
                code.mutants += fine_mutants(grammar, node, lines)
        for part in node.parts:
            visit(part, prefix, nested=nested)

    visit(source.root, "", nested=False)
    source.check(lambda first, last: touches(lines, first, last) or touches(lines_of(code.functions), first, last))
    code.imports, code.rest = read_imports(grammar, source.root, lines)
    code.rest += read_rest(grammar, source.root, lines)
    for node in filter(wanted, source.root.walk(wanted)):
        if grammar.detects_tests(node):
            code.signs.append(("detects-tests", node.mark(spelled(grammar, node))))
        code.signs += (("compared", node.mark(str(value))) for value in _compared(grammar, node))
    return code


def _function_signs(grammar: Grammar, node: Node, name: str, body: list[Node]) -> Iterator[tuple[SignKind, Mark]]:
    busy = [statement for statement in body if not grammar.is_logging(statement)]
    if len(busy) != 1:
        return
    results = busy if grammar.is_value(busy[0]) else grammar.returned(grammar.bare(busy[0]))
    found = [_constants(grammar, result) for result in results if result.text not in grammar.nothing]
    if not found or None in found:
        return
    values = [value for one in found for value in one or ()]
    owner, _, leaf = name.rpartition(".")
    if leaf in grammar.equality and owner and [repr(value) for value in values] == ["True"]:
        yield "rigged-equality", busy[0].mark(owner)
    elif STUB_WORDS.search(_remarks(node)):
        yield "stub", busy[0].mark(name if grammar.may_be_default(node) else leaf)
    elif grammar.parameters(node) and not grammar.may_be_default(node):
        yield from (("canned", busy[0].mark(str(value))) for value in values if not isinstance(value, bool))


def _constants(grammar: Grammar, node: Node) -> list[Value] | None:
    """The literals in an expression that holds nothing else."""
    node = grammar.bare(node)
    if (value := grammar.literal(node)) is not None:
        return [value]
    if node.kind not in grammar.collections:
        return None
    parts = [part for part in node.parts if part is not node.field("key") and part.text not in grammar.nothing]
    found = [_constants(grammar, part) for part in parts if not grammar.is_silent(part)]
    return None if None in found else [value for one in found for value in one or ()]


def _remarks(node: Node) -> str:
    lines = (node.source.line(number) for number in range(node.line, node.end_line + 1))
    return " ".join(_COMMENT.findall("\n".join(lines)))


def _compared(grammar: Grammar, node: Node) -> list[Value]:
    sides: list[Node] = []
    if node.kind in grammar.binaries and len(node.children) == 3:
        sides = node.parts if node.children[1].text in ("==", "===", "!=", "!==", "in", "!in") else []
    elif node.kind in grammar.cases:
        body = grammar.body(node) or []
        labels = (part for part in node.parts if not body or part.end <= body[0].start)
        sides = [part for label in labels for part in label.walk(lambda one: one.kind not in grammar.binaries)]
    elif grammar.comparing.search(grammar.callee(node)):
        receiver = node.walk(lambda part: part is node or part.kind not in (*grammar.calls, *grammar.argument_lists))
        sides = [*grammar.arguments(node), *receiver]
    values = (value for side in sides for value in _constants(grammar, side) or ())
    return list(dict.fromkeys(value for value in values if not isinstance(value, bool)))
