"""Rust's items and attributes, and which of them exist only for tests."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from redfirst.languages.grammar.source import Node

HOLDERS = ("source_file", "declaration_list")
# `#[cfg(any(test, feature = "x"))]` is left out: users can have that code too.
ONLY_IN_TESTS = re.compile(r"#!?\[\s*cfg\(\s*(all\(\s*([^()]*,\s*|\w+\([^()]*\),\s*)*)?(doc)?test\s*[,)]")
MARKS_A_TEST = re.compile(r"#\[\s*(\w+::)*(test|rstest|test_case|quickcheck|proptest)\s*[](]")


def attributes(node: Node) -> list[Node]:
    """The grammar makes them the item's elder siblings."""
    siblings = node.parent.parts if node.parent else [node]
    first = at = bisect_left(siblings, node.start, key=lambda one: one.start)
    while first and siblings[first - 1].kind == "attribute_item":
        first -= 1
    return siblings[first:at]


def is_test(node: Node) -> bool:
    return node.kind == "function_item" and any(MARKS_A_TEST.match(one.text) for one in attributes(node))


def is_test_item(node: Node) -> bool:
    """A test, or an item under `#[cfg(test)]`. A statement under it is still product code."""
    if node.kind == "attribute_item" or not (node.parent and node.parent.kind in HOLDERS):
        return False
    return is_test(node) or any(ONLY_IN_TESTS.match(one.text) for one in attributes(node))


def items(holder: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    """Each item with the path of the modules and `impl` blocks around it. Test items are not entered."""
    for node in holder.parts:
        if node.kind != "attribute_item":
            yield prefix, node
            body = node.part("declaration_list")
            if body and not is_test_item(node):
                yield from items(body, f"{prefix}{name_of(node)}::")


def name_of(node: Node) -> str:
    if node.kind != "impl_item":
        return found.text if (found := node.field("name")) else ""
    names = (re.sub(r"(?s)<.*|(\w+::)+", "", one.text) for field in ("trait", "type") if (one := node.field(field)))
    return " for ".join(names)


def helpers_at(node: Node) -> str:
    """The path from a node to the module that the runner adds to its file."""
    return ("super::" * sum(outer.kind == "mod_item" for outer in node.ancestors()) or "self::") + "__redfirst"
