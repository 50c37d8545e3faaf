"""The names that a `use` binds."""

from collections.abc import Iterator

from redfirst.languages.base import Tokens
from redfirst.languages.grammar.source import Node

_RELATIVE = ("crate", "self", "super")  # several of these can lead to one item
_STANDARD = {"core": "std", "alloc": "std"}


def imported(tree: Node, path: Tokens = ()) -> Iterator[tuple[str, Tokens]]:
    if tree.kind in ("use_list", "scoped_use_list"):
        path += _parts(tree.field("path"))
        for part in (tree.field("list") or tree).parts:
            yield from imported(part, path)
    elif path := path + _parts(tree.field("path") if tree.kind == "use_as_clause" else tree):
        alias = tree.field("alias")
        name = alias.text if alias else path[-1]
        yield "" if name in ("*", "_") else name, (_STANDARD.get(path[0], path[0]), *path[1:])


def _parts(path: Node | None) -> Tokens:
    parts = (part.strip() for part in path.text.split("::")) if path else ()
    return tuple(part for part in parts if part and part not in _RELATIVE)
