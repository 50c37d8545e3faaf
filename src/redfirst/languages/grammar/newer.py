"""Hide from a grammar what its language has gained since. Only the parser sees this text, and no place moves."""

import re

_TYPESCRIPT = r"\bimport (defer) \*|\bexport (type) \*"
# Each group is blanked out.
_EXTRA = {
    "go": r"(?m)^func \([^()\n]*\) \w+(\[[^\n]+?\])\(",  # the type parameters of a method
    "java": r"\bimport (module) ",
    "kotlin": r"(?m)^[ \t]*(context\(\w+ ?:.*?\))\s+(?:\w+ )*(?:fun|va[lr]) ",
    "rust": r"\b(safe) (?:fn|static) ",
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
}
# Each group becomes one plain name.
_NAMES = {
    "go": r"\b(new)\((?!\**(?:[^\W\d]\w*(?:\.\w+)?\)|\[|(?:map|struct|chan|func|interface)\b))",  # of a value
    # A record pattern, and a call of another constructor that is not the first statement.
    "java": r"\b(?:case|instanceof) (\w+(?:\.\w+)+)\(|[;}](?:\s|//.*+)*+(super|this)\(",
}


def as_known(text: str, dialect: str) -> str:
    for patterns, filler in ((_EXTRA, " "), (_NAMES, "X")):
        if dialect in patterns:
            text = _filled(text, patterns[dialect], filler)
    return text


def _filled(text: str, pattern: str, filler: str) -> str:
    def fill(found: re.Match[str]) -> str:
        start, end = (at - found.start() for at in found.span(found.lastindex or 0))
        return found[0][:start] + filler * (end - start) + found[0][end:]

    return re.sub(pattern, fill, text)
