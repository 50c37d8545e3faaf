"""Find the tests in Go source, quickly enough to do it for a whole module."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path

PACKAGE = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s|//[^\n]*|/\*.*?\*/)*package\s+(\w+)", re.DOTALL)
# Comments and literals are matched only to be passed over: a string may hold the source of a test.
_TEST = re.compile(
    rb"//.*|/\*(?s:.*?)\*/|`[^`]*`|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'"
    rb"|^func ((?!TestMain\b)(?:Test|Fuzz|Example)(?![a-z])[\w\x80-\xff]*) ?\((?:[^()]*[.*][TF],?\s*)?\)\s*\{",
    re.MULTILINE,
)


def tests_in(root: Path, folder: str) -> dict[str, tuple[str, int]]:
    """The file and line of each test of a package. Of two with one name, that for this system counts."""
    found: dict[str, tuple[str, int]] = {}
    files = (root / folder).glob("*_test.go")
    for file in sorted(files, key=lambda file: (os.uname().sysname.lower() not in file.name, file)):
        content = file.read_bytes()
        for test in _tests(content):
            place = os.path.relpath(file, root), content.count(b"\n", 0, test.start()) + 1
            found.setdefault(test[1].decode(errors="replace"), place)
    return found


def announce(path: str, content: bytes) -> bytes:
    """Make each test give its name to the switches in its process, and in those that it starts."""
    tests, package = _tests(content), PACKAGE.match(content)
    if not (tests and package) or b"import redfirstos" in content:
        return content
    for test in reversed(tests):
        name = json.dumps(f"{path}::{test[1].decode(errors='replace')}", ensure_ascii=False)
        call = f' redfirstos.Setenv("REDFIRST_TEST", {name});'.encode(errors="replace")
        content = content[: test.end()] + call + content[test.end() :]
    return content[: package.end()] + b'; import redfirstos "os"' + content[package.end() :]


@lru_cache(maxsize=1024)
def _tests(content: bytes) -> list[re.Match[bytes]]:
    return [found for found in _TEST.finditer(content) if found[1]]
