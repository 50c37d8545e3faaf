"""Recognise code that is meant for another system, interpreter or version of a package."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from redfirst.languages.python.source import Source

_IN_CODE = re.compile(
    r"sys\.(platform|version_info|implementation|hexversion)|os\.name|platform\.\w+\(|\w\.(__version__|VERSION)\b"
    r"|ImportError|ModuleNotFoundError|pragma: [\w.<>=! ]*cover\b|__debug__"
    r"|\b(IS_|ON_|_)?(WIN|WINDOWS|MACOS|DARWIN|CYGWIN|PYPY|PY_?[23]\w*|PY(THON)?_?VERSION)\b"
)
# `hasattr(x, "new")` may be duck typing or a question about versions. Only a comment tells which.
_IN_COMMENT = re.compile(
    r"\b((?i:c?python|py) ?[<>=]* ?[23]|(?i:pypy|macos)|Windows\b|([A-Z]\w+|pragma:) ?[<>]=? ?\d+\.\d)"
)
_FEATURE = re.compile(r"\b(?:has|get)attr\((\w+), ['\"]")


def is_for_elsewhere(source: Source, node: ast.stmt) -> bool:
    """Whether the statement chooses between platforms, interpreters or optional packages."""
    if isinstance(node, ast.If):
        return asks_the_platform(source, source.text(node.test)) or bool(_IN_COMMENT.search(_comments(source, node)))
    return isinstance(node, ast.Try) and any(
        asks_the_platform(source, source.line(handler.lineno)) or _IN_COMMENT.search(_comments(source, handler))
        for handler in node.handlers
    )


def imports_of(source: Source) -> Iterator[tuple[str, bool]]:
    """Each name in an import, and whether a choice between platforms holds that import."""
    queue: list[tuple[ast.AST, bool]] = [(source.tree, False)]
    for node, is_held in queue:  # grows as it is read
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (getattr(node, "module", None) or "", *(alias.name for alias in node.names))
            yield from ((part, is_held) for name in names for part in name.split("."))
        elif not isinstance(node, ast.expr):
            is_held |= isinstance(node, ast.If) and is_for_elsewhere(source, node)
            queue += ((child, is_held) for child in ast.iter_child_nodes(node))


def asks_the_platform(source: Source, text: str) -> bool:
    return bool(_IN_CODE.search(text) or source.standard_modules.intersection(_FEATURE.findall(text)))


def _comments(source: Source, node: ast.If | ast.ExceptHandler) -> str:
    """Those just above it, and from its first line to its first statement."""
    above = takewhile(lambda line: line.startswith("#"), map(source.line, range(node.lineno - 1, 0, -1)))
    within = map(source.line, range(node.lineno, node.body[0].lineno))
    return "\n".join(line.partition("#")[2] for line in (*above, *within))
