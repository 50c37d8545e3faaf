"""Rewrite JavaScript and TypeScript: mutants behind switches, a planted failure, and followed renames."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from redfirst.languages.base import Moves, Mutant, Span, Test
from redfirst.languages.grammar.edits import splice, weave
from redfirst.languages.grammar.source import Node, line_starts
from redfirst.languages.grammar.switches import MAY_BE_IDLE
from redfirst.languages.javascript.outline import outline
from redfirst.languages.javascript.syntax import JS
from redfirst.model import digest

_NAMED_IMPORT = re.compile(
    r"(?P<open>(?:import|const|let|var)\s*\{)(?P<names>[^{}]*)(?P<middle>\}\s*(?:from|=\s*require\()\s*[\"'])"
    r"(?P<module>\.[^\"'\n]*)(?P<close>[\"']\)?;?)"
)


def key_of(mutant: Mutant) -> str:
    """Its name in the source, and in what the probe reports."""
    return digest(mutant.id, mutant.form)[:12]


def mutate(content: bytes, mutants: Sequence[Mutant]) -> bytes:
    return switched(content, mutants, planted=True)


def switched(content: bytes, mutants: Sequence[Mutant], *, planted: bool = False) -> bytes:
    """All the mutants at once, each behind a switch. `planted` turns them all on."""
    text = content.decode(errors="surrogateescape")
    starts = line_starts(text)
    typed = bool(re.search(r"\.[cm]?tsx?$", mutants[0].path, re.IGNORECASE))

    def spell(mutant: Mutant, original: str) -> str:
        key, other = key_of(mutant), mutant.replacement
        switch = f'__redfirst__("{key}")'
        if mutant.form == "statements":
            return f"if ({switch}) {{}} else {{ {original} }}"
        if mutant.form == "entry":
            return f"{{ {switch}; {original[1:]}" if original[0] == "{" else f"({switch}, {original})"
        if mutant.form in MAY_BE_IDLE:
            line, column, end_line, end_column = mutant.span
            plain = text[starts[line - 1] + column : starts[end_line - 1] + end_column]
            other = f'__redfirst__("{key}", "{mutant.form}", ({plain}))'
        # The cast leaves inferred types as they were, for the files that depend on them.
        return f"({switch} ? ({other}){' as never' * typed} : ({original}))"

    woven = weave(content, mutants, spell).removeprefix(b"\xef\xbb\xbf")
    at = woven.find(b"\n") + 1 if woven.startswith(b"#!") else 0
    header = b"/* eslint-disable */" + b"// @ts-nocheck\n" * typed
    footer = Path(__file__).with_name("switch.js").read_bytes().replace(b"PLANTED", b"true" if planted else b"false")
    return woven[:at] + header + woven[at:] + b"\n;" + footer


def entries(path: str, content: bytes) -> list[Mutant]:
    """A mark at the start of each function, which changes nothing and shows who calls it."""
    source = JS.parse(path, content)
    found = source.root.raw.find_all(any=[{"kind": kind} for kind in JS.functions])
    places = (body.range() for function in found if (body := function.field("body")))
    return [Mutant(path, (*source.place(p.start.index), *source.place(p.end.index)), "", "", "entry") for p in places]


def plant_failure(content: bytes, test: Test) -> bytes:
    # The path is not known here, and TSX is the nearest to all the dialects.
    entry = next((one for one in outline(JS.parse(".tsx", content)) if one.name == test.name), None)
    entry = entry or next(one for one in outline(JS.parse(".ts", content)) if one.name == test.name)
    body = entry.function.field("body") if entry.function else None
    if not body:
        return content
    fails = "expect('planted').toBe('');" if b"expect(" in content else "if (Date.now()) throw new Error('planted');"
    text = f"{{ {fails}{body.text[1:]}" if body.kind == "statement_block" else f"{{ {fails} return {body.text}; }}"
    return splice(content, [(body.span(), text)])


def follow(path: str, content: bytes, moves: Moves) -> bytes:
    """Titles stay as they are, since they are the tests' names."""
    folder = posixpath.dirname(path)

    def moved(module: str, name: str = "") -> str:
        target = _stem(posixpath.normpath(posixpath.join(folder, module)))
        homes = [new for (old, symbol), new in moves.symbols.items() if (_stem(old), symbol) == (target, name)]
        homes += [new for old, new in moves.files.items() if _stem(old) == target]
        if not homes:
            return module
        ending = re.search(r"\.[cm]?[jt]sx?$", module)
        relative = posixpath.relpath(posixpath.splitext(homes[0])[0], folder or ".") + (ending[0] if ending else "")
        return relative if relative.startswith(".") else f"./{relative}"

    def regrouped(found: re.Match[str]) -> str:
        names = [name.strip() for name in found["names"].split(",") if name.strip()]
        homes = [moved(found["module"], re.split(r"[\s:]", name)[0]) for name in names]
        if set(homes) <= {found["module"]}:
            return found[0]
        parts = (
            found["open"] + n + found["middle"] + home + found["close"] for n, home in zip(names, homes, strict=True)
        )
        return "; ".join(parts) + "\n" * found[0].count("\n")

    content = _NAMED_IMPORT.sub(regrouped, content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    edits: list[tuple[Span, str]] = []
    for node in (node for node in JS.parse(path, content).root.walk() if not node.children):
        if node.kind == "string_fragment" and node.text.startswith(("./", "../")):
            edits.append((node.span(), moved(node.text)))
        elif node.text in moves.names and ("identifier" in node.kind or _names_a_member(node)):
            edits.append((node.span(), moves.names[node.text]))
    return splice(content, edits)


def _names_a_member(node: Node) -> bool:
    call = node.inside(JS.calls)
    return call is not None and JS.leaf(call) in ("spyOn", "stub", "method")


def _stem(path: str) -> str:
    return re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", path, count=1)
