"""`if err != nil { return …, err }` is what other languages do unseen, so it needs no test of its own."""

import re

from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar

# `log`, `slog` and `accessLog`, but not `catalog`.
_LOGGER = r"(?:(?i:\w*logger|(?:[gksz]|std|sys|zero)?log|logrus)|\w+(?:Log|_log))"
LOGGING = re.compile(
    rf"(^|\.){_LOGGER}\.(\w+\.)*(?i:(debug|info|warn(ing)?|error|trace|print|log|msg)(f|ln|w|context)?)$"
    r"|^(t|b|tb)\.(Logf?|Helper)$"
)
_CHECK = re.compile(r"(\w*[eE]rr\w*) != nil")
_GIVES_UP = re.compile(rf"panic\(|os\.Exit\((?!0\))|(\w+\.)*{_LOGGER}\.(Fatal|Panic)")
# What a `defer` or a `finally` would do, and telling the user.
_ON_THE_WAY_OUT = re.compile(
    r"(_ = )?[\w.]*\b(?i:close|cancel|clean_?up|r?unlock|rollback|release|stop|done)\((ctx)?\)$"
    r"|fmt\.(Print\w*\(|Fprint\w*\(os\.Stderr\b)"
)
_ZERO = re.compile(r'nil|false|0(\.0*)?|""|``|[\w.\[\], ]+\{\}|\*new\(.*\)|[\w.]+\((0|nil|"")\)')


def passes_error_on(grammar: Grammar, node: Node) -> bool:
    block = node.inside(("block",))
    check = block.parent if block else None
    return bool(check and check.field("consequence") is block and is_error_check(grammar, check))


def is_error_check(grammar: Grammar, node: Node) -> bool:
    condition, body = node.field("condition"), node.field("consequence")
    checked = _CHECK.fullmatch(condition.text) if node.kind == "if_statement" and condition else None
    function = node.inside(grammar.functions)
    if not (checked and body and body.parts and function):
        return False
    *before, last = body.parts[0].parts
    if not all(grammar.is_logging(one) or _ON_THE_WAY_OUT.match(one.text) for one in before):
        return False
    if last.kind != "return_statement":
        return bool(_GIVES_UP.match(last.text))
    result = function.field("result")
    declared = result.parts if result and result.kind == "parameter_list" else []
    named = {name.text for one in declared for name in one.parts[:-1]}
    if not last.parts:
        return checked[1] in named
    *beside, error = last.parts[0].parts
    gives_an_error = result is not None and "err" in (declared[-1] if declared else result).text.lower()
    return (
        gives_an_error
        and bool(re.search(rf"\b{checked[1]}\b", error.text))
        and all(
            _ZERO.fullmatch(one.text) or one.text in named or _is_unset(one, checked[1], function) for one in beside
        )
    )


def _is_unset(value: Node, error: str, function: Node) -> bool:
    """A variable that is declared with its zero value, or that came from the failed call."""
    name, before = value.text, value.source.text[function.start : value.start]
    given = rf"(?m)\bvar {name} [^=\n]+$|\b{name}, (\w+, )*{error} :?="
    return value.kind == "identifier" and bool(re.search(given, before))
