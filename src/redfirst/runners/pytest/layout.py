"""Where a Python repository keeps its projects, tests and runner config."""

import re
import tomllib
from fnmatch import fnmatch
from pathlib import PurePosixPath

from redfirst.errors import ConfigError
from redfirst.runners.base import Workspace

CONFIG_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc")
MIXED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_NOT_A_PROJECT = re.compile(r"(^|/)(tests?|testing|examples?|docs?|fixtures|templates?|corpus|vendor|third_party)/")
_PYTEST_SECTION = re.compile(r"^\[(tool[.:])?pytest", re.MULTILINE)
_INI_SECTION = re.compile(rb"^\[(?:tool:pytest|pytest|coverage:\w+)\].*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_HARNESS_TOOLS = ("pytest", "coverage")


def project_folders(workspace: Workspace) -> list[str]:
    """The nearest project of each test file. The top folder's pytest config also covers projects without one."""
    tests = [path for path in workspace.paths() if _TEST_FILE.search(path) or path.endswith("conftest.py")]
    top_is_configured = bool(config_text(workspace, ""))
    nested = set()
    for path in workspace.paths():
        folder, _, name = path.rpartition("/")
        if folder and name in ("pyproject.toml", "setup.py", "pytest.ini") and not _NOT_A_PROJECT.search(path):
            # A marker that the change adds to an old folder does not get to decide which tests judge that folder.
            known = path in workspace.old.entries or not any(p.startswith(f"{folder}/") for p in workspace.old.entries)
            if known and (not top_is_configured or config_text(workspace, f"{folder}/")):
                nested.add(f"{folder}/")
    found = {max((folder for folder in nested if path.startswith(folder)), key=len, default="") for path in tests}
    return sorted(found | ({""} if top_is_configured or (workspace.test_command and not found) else set()))


def config_text(workspace: Workspace, folder: str) -> str:
    for name in (*CONFIG_FILES[:-1], *MIXED_FILES):
        text = workspace.text(folder + name)
        if text and (name in CONFIG_FILES or _PYTEST_SECTION.search(text)):
            return text
    return ""


def test_patterns(config: str) -> list[str]:
    setting = re.search(r"^python_files\s*=\s*(\[[^]]*\]|.*(?:\n[ \t]+.*)*)", config, re.MULTILINE)
    patterns = re.findall(r"[\w*/.-]+\.py", setting[1]) if setting else []
    return [pattern for pattern in patterns if not pattern.endswith(("/*.py", "__init__.py")) and pattern != "*.py"]


def is_test_file(path: str, patterns: list[str]) -> bool:
    return bool(_TEST_FILE.search(path)) or any(fnmatch(f"/{path}", f"*/{pattern}") for pattern in patterns)


def test_folders(paths: list[str]) -> tuple[str, ...]:
    """Folders such as `test/` and `testing/` are harness only if they hold tests: packages ship ones that do not."""
    parents = {parent for path in paths for parent in PurePosixPath(path).parents}
    return tuple(
        f"{folder}/"
        for folder in parents
        if re.fullmatch(r"(\w+[_-])?((unit)?tests?|testing|specs?|e2e|t)", folder.name)
    )


def blend(path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
    """The pytest and coverage settings of `harness`, and all else from `code`."""
    if not path.endswith(".toml"):
        sections = _INI_SECTION.findall(harness or b"")
        if [part.split() for part in sections] == [part.split() for part in _INI_SECTION.findall(code or b"")]:
            return code
        return b"\n".join([_INI_SECTION.sub(b"", code or b""), *sections])
    texts = [(content or b"").decode("utf-8-sig", errors="replace") for content in (code, harness)]
    try:
        ours, theirs = (tomllib.loads(text).get("tool", {}) for text in texts)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error
    if all(ours.get(tool) == theirs.get(tool) for tool in _HARNESS_TOOLS):
        return code
    import tomlkit

    document = tomllib.loads(texts[0])
    document["tool"] = {tool: value for tool, value in ours.items() if tool not in _HARNESS_TOOLS}
    document["tool"] |= {tool: theirs[tool] for tool in _HARNESS_TOOLS if tool in theirs}
    return tomlkit.dumps(document).encode()
