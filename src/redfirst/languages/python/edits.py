"""Rewrite Python source. Lines keep their numbers wherever a result could be read against the original."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from redfirst.languages.base import Moves, Mutant, Span, Test, rename_words
from redfirst.languages.python.source import Def, Source, first_line, span_of


def mutate(content: bytes, mutants: Sequence[Mutant]) -> bytes:
    """Each mutant tells the injected probe when it runs, so that a test which only reads the file kills nothing."""
    edits = []
    for mutant in mutants:
        gap = "\n" * (mutant.span[2] - mutant.line)
        report = f"__redfirst_ran__({mutant.id!r}{gap})"
        code = mutant.replacement
        if mutant.form in ("near", "resized"):
            code = f"{code[:-1]}, {mutant.id!r})"
        edits.append((mutant.span, report if mutant.form == "statements" else f"({report} or ({code}))"))
    return splice(content, edits)


def plant_failure(content: bytes, test: Test) -> bytes:
    source = Source(content)
    function = next(node for node in ast.walk(source.tree) if isinstance(node, Def) and node.lineno == test.line)
    first = function.body[0]
    line, indent = first_line(first), source.lines[first.lineno - 1][: first.col_offset].decode()
    place = (line, len(indent), line, len(indent))
    return splice(content, [(place, 'assert not len("planted")' + ("; " if indent.strip() else f"\n{indent}"))])


def follow(path: str, content: bytes, moves: Moves) -> bytes:
    symbols = {(_module(old), name): _module(new) for (old, name), new in moves.symbols.items()}
    modules = {_module(old): _module(new) for old, new in moves.files.items()}
    edits = []
    for node in ast.walk(Source(content).tree):
        if isinstance(node, ast.ImportFrom) and not node.level:
            lines = []
            for alias in node.names:
                module, name = symbols.get((node.module or "", alias.name), node.module), alias.name
                if moved := modules.get(f"{node.module}.{alias.name}"):
                    module, _, name = moved.rpartition(".")
                bound = f" as {alias.asname or alias.name}" if alias.asname or name != alias.name else ""
                lines.append(f"from {module} import {name}{bound}" if module else f"import {name}{bound}")
            edits.append((span_of(node), "; ".join(lines) + "\n" * ((node.end_lineno or 0) - node.lineno)))
    content = splice(content, edits)
    for old, new in modules.items():
        content = re.sub(rb"(?<![\w.])%s\b(?! as)" % re.escape(old.encode()), new.encode(), content)
    return splice(content, _renames(Source(content), moves))


def _renames(source: Source, moves: Moves) -> Iterator[tuple[Span, str]]:
    """Names, and the texts that name something to patch. Any other text is data, and stays."""
    tokens = tokenize.generate_tokens(io.StringIO(b"\n".join(source.lines).decode()).readline)
    for token, following in pairwise(tokens):
        new = moves.names.get(token.string) or (following.string == "=" and moves.keywords.get(token.string))
        if token.type == tokenize.STRING and (
            token.string[0] == "f" or re.search(r"patch|[gs]etattr|hasattr", token.line)
        ):
            new = rename_words(token.string.encode(), moves.names).decode()
        is_assignment = token.string not in moves.names and token.line[token.end[1] :].startswith(" ")
        if new and token.start[0] == token.end[0] and not (token.type == tokenize.NAME and is_assignment):
            line, start, end = token.start[0], token.start[1], token.end[1]
            yield (line, len(token.line[:start].encode()), line, len(token.line[:end].encode())), new


def _module(path: str) -> str:
    parts = PurePosixPath(path).with_suffix("").parts
    parts = parts[parts.index("src") + 1 :] if "src" in parts else parts
    return ".".join(parts).removesuffix(".__init__")


def splice(content: bytes, edits: Iterable[tuple[Span, str]]) -> bytes:
    lines = Source(content).lines
    for (line, column, end_line, end_column), text in sorted(edits, reverse=True):
        lines[line - 1 : end_line] = [lines[line - 1][:column] + text.encode() + lines[end_line - 1][end_column:]]
    encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    return b"\n".join(lines).decode().encode(encoding, errors="backslashreplace")
