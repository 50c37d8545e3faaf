"""The names that a whole file can use or gives to others, so that one which is still there is not taken for gone."""

import re
from collections.abc import Iterator

from redfirst.languages.grammar.source import Node

# Those that older code took from a package or a polyfill.
_GLOBALS = (
    *("fetch", "Request", "Response", "Headers", "FormData", "Blob", "File", "WebSocket", "URL", "URLSearchParams"),
    *("Buffer", "process", "console", "crypto", "performance", "structuredClone", "atob", "btoa", "Promise", "Map"),
    *("Set", "Symbol", "Temporal", "AbortController", "AbortSignal", "Event", "EventTarget", "TextEncoder"),
    *("TextDecoder", "ReadableStream", "WritableStream", "TransformStream", "setTimeout", "setImmediate"),
)
_DECLARED = ("function_declaration", "generator_function_declaration", "class_declaration")
_HOLDERS = ("_statement", "_declaration", "_clause", "_pattern", "program", "statement_block", "internal_module")
_EXPORTS = re.compile(r"(module\.)?exports(?:\.([\w$]+))?")


def bound_in(root: Node) -> set[str]:
    """With "*" if it hands on all that another file exports."""
    declared = root.raw.find_all(any=[{"kind": kind} for kind in _DECLARED])
    names = (name.text() for one in declared if (name := one.field("name")))
    top = root.walk(lambda node: node.kind.endswith(_HOLDERS) and node.kind not in _DECLARED)
    return {*_GLOBALS, *names, *(name for node in top for name in _given(node))}


def _given(node: Node) -> Iterator[str]:
    if node.kind == "assignment_expression" and (target := _EXPORTS.fullmatch(node.parts[0].text)):
        keys = (one.field("key") or one.field("name") or one for one in node.parts[-1].parts)
        yield from [target[2]] if target[2] else (key.text.strip("'\"") for key in keys)
    elif node.kind == "export_statement" and node.part("*"):
        yield "*"
    elif name := node.field("alias") or node.field("name"):
        yield from _in_pattern(name)


def _in_pattern(node: Node) -> Iterator[str]:
    if not node.parts:
        yield node.text
    inner = node.field("value") or node.field("left")
    for part in [inner] if inner else node.parts:
        yield from _in_pattern(part)
