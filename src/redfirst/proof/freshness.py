"""What a stored result depends on besides the trees: the environment, the toolchain, and redfirst itself."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import redfirst
from redfirst.model import digest

# These differ between two shells on one machine, and no test should care.
_PASSING = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|(NO_|FORCE_)?COLOR\w*|TERM\w*|TMUX\w*|SSH_\w+|WINDOWID|GIT_\w+|XDG_SESSION\w*"
    r"|(CLAUDE|CODEX|GEMINI|COPILOT|CURSOR|OPENCODE|VSCODE|REDFIRST)\w*"
)


def stamps(paths: Iterable[Path | str]) -> dict[str, int]:
    """A folder's time moves when a package is installed into it or removed."""
    return {str(path): os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in paths}


def surroundings() -> str:
    variables = sorted(item for item in os.environ.items() if not _PASSING.fullmatch(item[0]))
    return digest(ascii(variables), max(_source_times(os.path.dirname(redfirst.__file__))))


def _source_times(folder: str) -> Iterator[int]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _source_times(entry.path)
