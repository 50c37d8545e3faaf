"""The declared types that choose what runs, as `u8` does in `let n: Option<u8> = text.parse().ok()`."""

import re

from redfirst.languages.base import Tokens
from redfirst.languages.grammar.source import Node

# Calls that are generic in their result. With a turbofish they name it themselves.
_INFERS = re.compile(
    r"\b(parse|collect|unzip|partition|sum|product|(try_)?into|default|unwrap_or_default|deserialize"
    r"|from_(str|slice|reader|value|iter))\s*\(|\bas _"
)
# The project's own types are left out, since a mark cannot follow one that is renamed.
_STANDARD = re.compile(
    r"bool|char|[iuf](\d+|size)|String|Vec(Deque)?|(Hash|BTree)(Set|Map)|BinaryHeap|\w+Addr\w*|NonZero\w*"
)


def steering(kind: Node | None, value: Node | None) -> Tokens:
    if not (kind and value and _INFERS.search(value.text)):
        return ()
    return tuple(f"<{word.lower()}>" for word in re.findall(r"\w+", kind.text) if _STANDARD.fullmatch(word))
