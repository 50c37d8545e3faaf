"""Parse Python 3.15 on 3.14. What that lacks is blanked out, so that every node keeps its place."""

import ast
import re

_LAZY = re.compile(r"^([ \t]*)(lazy[ \t]+)(import|from)\b", re.MULTILINE)
_UNPACKING = re.compile(r"unpacking cannot be used in (dict )?comprehension")
_MAX_STARS = 100  # each costs a parse

Place = tuple[int, int]
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp


def parse(text: str) -> ast.Module:
    stars: list[Place] = []
    while True:
        try:
            tree = ast.parse(text)
        except SyntaxError as error:
            if _UNPACKING.search(error.msg) and error.lineno and error.offset and len(stars) < _MAX_STARS:
                text = _without_stars(text, error.lineno, error.offset - 1, stars)
            elif plain := _without_plus(text, max(error.lineno or 0, 1), max(error.offset or 0, 1) - 1):
                text = plain
            elif _LAZY.search(text):
                text = _LAZY.sub(lambda found: found[1] + found[3] + " " * len(found[2]), text)
            else:
                raise
        else:
            for place in stars:
                _put_back(tree, place)
            return tree


def _without_stars(text: str, line: int, column: int, stars: list[Place]) -> str:
    lines = text.split("\n")
    head, tail = lines[line - 1][:column], lines[line - 1][column:]
    count = 2 if tail.startswith("**") else 1
    stars += [(line, len(head.encode()))] * count
    lines[line - 1] = head + " " * count + tail[count:]
    return "\n".join(lines)


def _without_plus(text: str, line: int, column: int) -> str | None:
    """Only in a pattern, as in `case +1`, does 3.14 stop at a number's plus sign."""
    found = re.match(rf"(?:.*\n){{{line - 1}}}.{{{column}}}(\+)\s*\.?\d", text)
    return found and f"{text[: found.start(1)]} {text[found.end(1) :]}"


def _put_back(tree: ast.Module, star: Place) -> None:
    """`{**a for a in b}` becomes a set of `*(*a)`, which is written out as it was."""
    for node in ast.walk(tree):
        if isinstance(node, _Comprehension) and _start(node) < star < _start(node.elt):
            node.elt = ast.copy_location(ast.Starred(node.elt), node.elt)


def _start(node: ast.expr) -> Place:
    return node.lineno, node.col_offset
