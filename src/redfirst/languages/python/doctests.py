"""The examples in docstrings are tests that live in the code, so a file that has them is split by role."""

import ast
from collections import Counter
from collections.abc import Iterator

from redfirst.languages.base import Span, Unparsable
from redfirst.languages.python.edits import splice
from redfirst.languages.python.source import Def, Source, blocks_of, first_line, leaf, span_of

Holder = ast.Module | ast.ClassDef | Def


def blend(code: bytes | None, harness: bytes | None) -> bytes | None:
    """`code` with the examples of `harness`. It is returned as it is if their examples are the same."""
    try:
        source = Source(code or b"")
        ours, theirs = _by_name(source), _by_name(Source(harness or b""))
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
            line, column = first_line(first), first.col_offset
            gap = "\n" + source.between((line, 0, line, column)) if any(blocks_of(first)) else "; "
            edits.append(((line, column, line, column), f"{other!r}{gap}"))
    return splice(code, edits) if code and edits else code


def _by_name(source: Source) -> dict[tuple[str, int], Holder]:
    """Numbered, since a property shares its name with its setter."""
    found = {}
    seen: Counter[str] = Counter()
    for name, node in _holders(source.tree):
        if "overload" not in map(leaf, getattr(node, "decorator_list", ())):
            seen[name] += 1
            found[name, seen[name]] = node
    return found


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
