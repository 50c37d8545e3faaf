"""Read product code."""

import re
from collections.abc import Sequence

from redfirst.languages.base import Code, Mark, touches
from redfirst.languages.grammar import code
from redfirst.languages.javascript.names import bound_in
from redfirst.languages.javascript.syntax import JS

_TEST_MODE = re.compile(r"\benv\.(NODE_ENV|MODE)\s*[!=]==?\s*[\"'`]test[\"'`]|\bnavigator\.webdriver\b")


def read_code(path: str, content: bytes, lines: Sequence[range]) -> Code:
    found = code.read_code(JS, path, content, lines)
    found.late, found.bound = True, bound_in(JS.parse(path, content).root)
    for number, line in enumerate(content.decode(errors="replace").split("\n"), 1):
        if (mode := _TEST_MODE.search(line.partition("//")[0])) and touches(lines, number, number):
            found.signs.append(("test-mode", Mark(number, line.strip(), mode[1] or mode[0])))
    return found
