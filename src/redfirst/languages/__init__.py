"""One adapter a language. Each is imported only when a file of its own is met."""

import re
from importlib import import_module
from typing import cast

from redfirst.languages.base import Language

MODULES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "javascript"),
    ".java": "jvm.java",
    ".kt": "jvm.kotlin",
}

MAX_SOURCE_BYTES = 2_000_000  # of a file that is parsed

# Source that a project may hold in any language, known to us or not.
SOURCE_SUFFIXES = (
    *(".py", ".pyx", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".java", ".kt"),
    *(".scala", ".groovy", ".clj", ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".fs", ".swift", ".m"),
    *(".rb", ".php", ".pl", ".pm", ".lua", ".ex", ".erl", ".hs", ".ml", ".dart", ".zig", ".r", ".sh", ".sql", ".tcl"),
)


def without_suffix(path: str) -> str:
    """A module's path as an import would give it. A package's own file stands for its folder."""
    return re.sub(r"(/__init__\.py|/index\.\w*[jt]sx?|\.\w+)$", "", path)


def module_name(path: str) -> str:
    return without_suffix(path).rpartition("/")[2]


def language_of(path: str) -> Language | None:
    module = MODULES.get("." + path.rpartition(".")[2].lower())
    return cast(Language, import_module(f"{__name__}.{module}")) if module else None
