"""The examples in docstrings are tests that live in the code, so a file that has them is split by role."""

import ast
from collections.abc import Iterator

from redfirst.languages.base import Span, Unparsable
from redfirst.languages.python.edits import splice
from redfirst.languages.python.source import Def, Source, blocks_of, span_of

Holder = ast.Module | ast.ClassDef | Def


def blend(code: bytes | None, harness: bytes | None) -> bytes | None:
    """`code` with the examples of `harness`. It is returned as it is if their examples are the same."""
    try:
        ours, theirs = (dict(_holders(Source(content or b"").tree)) for content in (code, harness))
    except Unparsable:
        return code
    edits: list[tuple[Span, str]] = []
    for name, node in ours.items():
        if name not in theirs or _examples(node) == _examples(theirs[name]) or not node.body:
            continue
        first, other = node.body[0], ast.get_docstring(theirs[name]) or ""
        if ast.get_docstring(node) is not None:  # the lines below keep their numbers
            edits.append((span_of(first), f"({other!r}" + "\n" * ((first.end_lineno or 0) - first.lineno) + ")"))
        else:
            line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
            is_inline = not isinstance(node, ast.Module) and line == node.lineno
            gap = "; " if is_inline else "\n" + _indent(code or b"", line, first.col_offset)
            edits.append(((line, first.col_offset, line, first.col_offset), f"{other!r}{gap}"))
    return splice(code, edits) if code and edits else code


def _indent(content: bytes, line: int, width: int) -> str:
    return content.splitlines()[line - 1][:width].decode()


def _holders(node: Holder, name: str = "") -> Iterator[tuple[str, Holder]]:
    yield name, node
    statements = [] if isinstance(node, Def) else list(node.body)  # doctest does not look inside functions
    for statement in statements:  # grows as it is read
        if isinstance(statement, ast.ClassDef | Def):
            yield from _holders(statement, f"{name}.{statement.name}")
        else:
            statements += (inner for block in blocks_of(statement) for inner in block)


def _examples(node: Holder) -> str:
    """Each run of lines from a prompt to a blank line, without the prose between."""
    paragraphs = (ast.get_docstring(node) or "").split("\n\n")
    starts = ((text, text.rfind("\n", 0, text.find(">>>")) + 1) for text in paragraphs if ">>>" in text)
    return "\n\n".join(text[start:] for text, start in starts)
