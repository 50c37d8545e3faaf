"""Hide from a grammar what its language has gained since. Only the parser sees this text, and no place moves."""

import re
from collections.abc import Callable
from functools import partial

from ast_grep_py import SgRoot

Mask = Callable[[str], str]  # it gives a text of the same length


def as_known(text: str, dialect: str) -> str:
    for mask in _MASKS.get(dialect, ()):
        text = mask(text)
    return text


def _blank(text: str) -> str:
    return re.sub(r".", " ", text)


def _name(text: str) -> str:
    """For what bears on behaviour: a node is read from the real text, so a change to it still shows."""
    return "X" * len(text)


def _filled(pattern: str, filler: Mask, text: str) -> str:
    """Only the group that matched is replaced."""

    def fill(found: re.Match[str]) -> str:
        start, end = (at - found.start() for at in found.span(found.lastindex or 0))
        return found[0][:start] + filler(found[0][start:end]) + found[0][end:]

    return re.sub(pattern, fill, text)


def _mask(pattern: str, filler: Mask = _blank) -> Mask:
    return partial(_filled, pattern, filler)


def _in_brackets(depth: int) -> str:
    return rf"\((?:[^()]++{f'|{_in_brackets(depth - 1)}' if depth else ''})*+\)"


def _new_of_a_value(text: str) -> str:
    """Go's grammar wants a type there. A literal or a conversion starts like one, so the parser is asked."""

    def fill(found: re.Match[str]) -> str:
        is_type = found[1] and not SgRoot(f"var _ {found[1]}\n", "go").root().find(kind="ERROR")
        return found[0] if is_type else _name(found[0])

    return re.sub(rf"\bnew(?=({_in_brackets(4)})|\()", fill, text)


def _attributes_in_patterns(text: str) -> str:
    """Each becomes a field of its own. Rust's grammar knows them before any other field, so the parser is asked."""
    pattern = r"((?:#\[cfg[^\]]*\]\s*)+)(?=(?:ref |mut )*\w+\s*(?:[,}]|:(?!:)))"
    trial = _filled(pattern, lambda found: _name(found[1:]) + ",", text)
    if trial != text:
        for field in SgRoot(trial, "rust").root().find_all(kind="field_pattern"):
            start, end = field.range().start.index, field.range().end.index + 1
            if text[start] == "#":
                text = text[:start] + trial[start:end] + text[end:]
    return text


_MODULE = r"""["'][^"'\n]*["']"""
_JAVA_TYPE = r"[\w.]++(?:<[\w.,<>? ]*>)?(?:\[\])*+"
_JAVA_PATTERN = rf"(?:final )?{_JAVA_TYPE}(?: _\b|{_in_brackets(3)})"
_JAVASCRIPT = [_mask(rf"\bexport\s*(?:\*[\w$ ]*?|\{{[^{{}}]*\}}\s*)from\s*{_MODULE}\s*(with\s*\{{[^{{}}]*\}})")]
_TYPESCRIPT = [
    _mask(r"\bimport (defer) \*|\bexport (type) \*"),
    *_JAVASCRIPT,
    _mask(r"[<,]\s*(in out|in|out) (?=[\w$]+\s*(?:[,>=]|extends\b))"),  # the variance of a type parameter
    _mask(r"\b((?:await )?using) (?=[\w$]+ *(?:[:=]| of\b))", lambda found: "const".ljust(len(found))),
    # A module as a type argument.
    _mask(rf"<\s*(?:typeof )?(import\({_MODULE}\))|,\s*(?:typeof )?(import\({_MODULE}\))(?=[\w.]*\s*>)", _name),
]
_MASKS: dict[str, list[Mask]] = {
    # The type parameters of a method.
    "go": [_mask(r"(?m)^func \([^()\n]*\) \w+(\[(?:.|\n(?=[\s\]]))+?\])\("), _new_of_a_value],
    "java": [
        _mask(r"\bimport (module) "),
        _mask(rf"\bcase ({_JAVA_PATTERN}(?:,\s*{_JAVA_PATTERN})+)", _name),
        _mask(rf"\bcase (final) |[(,]\s*(final) (?={_JAVA_TYPE} \w+\s*[,)])"),
        # A record pattern, and a call of another constructor that is not the first statement.
        _mask(r"\b(?:case|instanceof) (\w+(?:\.\w+)+)\(|[;}](?:\s|//.*+)*+(super|this)\(", _name),
    ],
    "javascript": _JAVASCRIPT,
    "kotlin": [_mask(r"(?m)^[ \t]*(context\(\w+ ?:.*?\))\s+(?:\w+ )*(?:fun|va[lr]) ")],
    "rust": [_mask(r"\b(safe) (?:fn|static) "), _attributes_in_patterns],
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
}
