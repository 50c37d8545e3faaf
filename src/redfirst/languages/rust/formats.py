"""Give `format!("{a}")` and `format!("{}", a)` one spelling."""

import re
from itertools import groupby

from redfirst.languages.grammar.source import Node

# Each macro, with the count of arguments before its template.
_MACROS = dict.fromkeys(("format", "format_args", "print", "println", "panic"), 0) | {"write": 1, "writeln": 1}
_PLACE = re.compile(r"\{\{|\}\}|\{([^\W\d]\w*)?(:[^{}]*)?\}")


def with_arguments_apart(tree: Node) -> list[Node | str] | None:
    """None unless these are the arguments of such a macro, with no numbered or named one."""
    macro = tree.parent.field("macro") if tree.kind == "token_tree" and tree.parent else None
    if not macro or macro.text not in _MACROS or tree.part("="):
        return None
    groups = groupby(tree.children[1:-1], lambda child: child.kind == ",")
    arguments: list[list[Node]] = [list(group) for is_comma, group in groups if not is_comma]
    at = _MACROS[macro.text]
    if len(arguments) <= at or [node.kind for node in arguments[at]] != ["string_literal"]:
        return None
    template, given = arguments[at][0].text[1:-1], arguments[at + 1 :]
    places = [found[1] for found in _PLACE.finditer(template) if found[0] not in ("{{", "}}")]
    if places.count(None) != len(given) or re.search(r"\{\d|\\u\{|\$", template):
        return None
    plain = _PLACE.sub(lambda found: "{" + (found[2] or "") + "}" if found[1] else found[0], template)
    parts: list[Node | str] = [*(node for argument in arguments[:at] for node in argument), repr(plain)]
    for name in places:
        parts += ["<,>", name] if name else ["<,>", *given.pop(0)]
    # A token tree is flat, so its punctuation is all that tells `a.b` from `a::b`.
    return [*(part if isinstance(part, str) or part.named else part.text for part in parts), ";"]
