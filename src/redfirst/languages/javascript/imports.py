"""The names that `import` and `require` bind, with one spelling of where each comes from."""

import posixpath
import re
from collections.abc import Iterator

from redfirst.languages.base import Tokens
from redfirst.languages.grammar.source import Node

_LOAD = re.compile(r"""(?:require|\(?await\s+import)\(\s*["']([^"']+)["']\s*\)\)?((?:\.[\w$]+)*)""")


def imported(node: Node) -> Iterator[tuple[str, Tokens]]:
    """A default export is spelled as the whole module, so that a move from `require` to `import` changes nothing."""
    if node.kind == "variable_declarator":
        name, value = node.field("name"), node.field("value")
        if name and value and (load := _LOAD.fullmatch(value.text)):
            yield from _taken_apart(name, (*_module(node, load[1]), *_members(*load[2].split(".")[1:])))
        return
    found = list(node.walk(lambda part: part.kind not in ("import_specifier", "import_attribute")))
    module = next((_module(node, one.text[1:-1]) for one in found if one.kind == "string"), ())
    for one in found:
        if one.kind == "identifier":
            yield one.text, module
        elif one.kind == "import_specifier" and one.parts:
            yield one.parts[-1].text, (*module, *_members(one.parts[0].text))
    if not node.part("import_clause", "import_require_clause"):
        yield "", module


def _taken_apart(target: Node, source: Tokens) -> Iterator[tuple[str, Tokens]]:
    if target.kind == "identifier":
        yield target.text, source
    for part in target.parts if target.kind == "object_pattern" else ():
        if part.kind == "pair_pattern":
            yield from _taken_apart(part.parts[-1], (*source, *_members(part.parts[0].text)))
        else:
            name = (part.parts[0] if part.parts else part).text
            yield name, (*source, name)


def _members(*names: str) -> Tokens:
    return tuple(name.strip("'\"") for name in names if name != "default")


def _module(node: Node, written: str) -> Tokens:
    """A relative path is taken from the top, so that it stays the same when the importing file moves."""
    if not written.startswith("."):
        return (written.removeprefix("node:"),)
    path = posixpath.normpath(posixpath.join(posixpath.dirname(node.source.path), written))
    return tuple(re.sub(r"\.[cm]?[jt]sx?$", "", path).split("/"))
