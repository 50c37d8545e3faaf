"""Rust."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from redfirst.languages.base import Code, Mark, Moves, Mutant, Test, rename_words, touches
from redfirst.languages.grammar import code
from redfirst.languages.grammar.edits import splice
from redfirst.languages.grammar.shape import is_idle
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.switches import KEY
from redfirst.languages.grammar.switches import with_switches as mutate
from redfirst.languages.grammar.table import HOLE
from redfirst.languages.rust.harness import read_harness
from redfirst.languages.rust.items import HOLDERS, attributes, helpers_at, is_test_item, items
from redfirst.languages.rust.syntax import PROBE, Rust

__all__ = ["SUFFIXES", "SUPPRESSION", "entries", "follow", "mutate", "plant_failure", "read_code", "read_harness"]

SUFFIXES = (".rs",)
SUPPRESSION = re.compile(r"#!?\[(allow|expect)\([^]]*\)\]")
_GRAMMAR = Rust()
_BUILD = re.compile(r"(?:#\[cfg|cfg!)\((?:(?:all|any|not)\(|[^()]*,\s*)*\b(test|debug_assertions)\b")


def read_code(path: str, source: bytes, lines: Sequence[range]) -> Code:
    found = code.read_code(_GRAMMAR, path, source, lines)
    root = _GRAMMAR.parse(path, source).root if b"cfg" in source else None
    if root and (gated_lines := _under_a_touched_cfg(root, lines)):
        found.functions = code.read_code(_GRAMMAR, path, source, gated_lines).functions
    for function in found.functions:
        function.mutants = [mutant for mutant in function.mutants if PROBE not in mutant.replacement]
        for branch in function.branches:
            branch.knockouts = [replace(m, form="probe") if PROBE in m.replacement else m for m in branch.knockouts]
    if not root:
        return found
    read = gated_lines or lines

    def wanted(node: Node) -> bool:
        return node.kind == "attribute_item" or (touches(read, node.line, node.end_line) and not is_test_item(node))

    nodes = [node for node in root.walk(wanted) if wanted(node) and node.kind != "attribute_item"]
    found.signs += (("test-mode", mark) for node in nodes for mark in _by_build(node, lines))
    gated = [node for node in nodes if any(_GRAMMAR.platform.search(one.text) for one in attributes(node))]
    for branch in (branch for function in found.functions for branch in function.branches):
        branch.elsewhere |= any(node.line <= branch.line <= node.end_line for node in gated)
    return found


def _under_a_touched_cfg(root: Node, lines: Sequence[range]) -> list[range]:
    """`lines` with the whole of each `impl` or `mod` whose `cfg` they touch. Empty if there is none."""
    added = [
        range(node.line, node.end_line + 1)
        for _, node in items(root)
        if node.part("declaration_list") and not is_test_item(node)
        if any(touches(lines, one.line, node.line) for one in _GRAMMAR.conditions(node))
    ]
    numbers = {number for one in (*lines, *added) for number in one or (one.start - 1, one.start)} if added else ()
    return [range(number, number + 1) for number in sorted(numbers)]


def _by_build(node: Node, lines: Sequence[range]) -> Iterator[Mark]:
    """Behaviour that `cargo test` has and a release lacks, or the reverse. Extra checks and logging are not that."""
    condition = node.field("condition") if node.kind == "if_expression" else None
    for switch in [*attributes(node), *filter(None, [condition])]:
        which = _BUILD.search(switch.text)
        if not which or not touches(lines, switch.line, switch.end_line) or _GRAMMAR.detects_tests(switch):
            continue
        if node.parent and node.parent.kind in HOLDERS:
            acts = node.kind == "function_item" and which[0].endswith(f"not({which[1]}")
        else:
            bodies = node.parts[1:] if switch is condition else [_GRAMMAR.bare(node)]
            inside = [statement for body in bodies for statement in _GRAMMAR.statements(body)]
            acts = node.inside(("block",)) is not None and not all(_only_checks(one) for one in inside)
        if acts:
            yield switch.mark(which[1])


def _only_checks(statement: Node) -> bool:
    return is_idle(_GRAMMAR, statement) or bool(re.match(r"(assert\w*|panic)!|let\b", statement.text))


def entries(path: str, source: bytes) -> list[Mutant]:
    """A switch that changes nothing at the start of each function, to see which ones a test runs."""
    functions = (node for _, node in items(_GRAMMAR.parse(path, source).root) if node.kind == "function_item")
    bodies = (
        node.parts[-1]
        for node in functions
        if not (is_test_item(node) or re.match(r"[^{]*?\bconst\b[^(]*\bfn\b|[^{]*\{\s*#!", node.text))
    )
    return [Mutant(path, b.children[0].span(), f"{HOLE} {helpers_at(b)}::on({KEY});", "", "probe") for b in bodies]


def plant_failure(source: bytes, test: Test) -> bytes:
    root = _GRAMMAR.parse("", source).root
    node = next(node for node in root.walk() if node.kind == "function_item" and node.line == test.line)
    failure = "return;" if any("should_panic" in one.text for one in attributes(node)) else 'panic!("planted");'
    indent = "\n" + " " * node.span()[1] + "    "
    planted = f"{{{indent}if std::hint::black_box(true) {{{indent}    {failure}{indent}}}"
    return splice(source, [(node.parts[-1].children[0].span(), planted)])


def follow(path: str, source: bytes, moves: Moves) -> bytes:
    return rename_words(source, moves.names)
