"""Find the project's own Python: a venv, uv, Poetry, Pipenv or conda environment, or else the one on PATH."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from redfirst.errors import RunnerError
from redfirst.repo.git import clean_environment
from redfirst.runners.base import Workspace

_DESCRIBE = (
    "import sys; from importlib.machinery import PathFinder as f; "
    "print(sys.executable, sys.prefix, sys.version.split()[0], bool(f.find_spec('pytest')), *sys.path[1:], sep='\\n')"
)
_MANAGERS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}


class Interpreter(Struct):
    path: Path
    prefix: Path
    has_pytest: bool
    sites: list[Path]
    installed: set[str] = msgspec.field(default_factory=set)  # the names of top-level modules


def find(workspace: Workspace, folder: str) -> Interpreter:
    """The first candidate that has pytest, or else the first. A project's own environment is never passed over."""
    if workspace.python:
        path = shutil.which(workspace.python) if os.sep not in workspace.python else None
        places = [Path(path)] if path else [root / os.path.expanduser(workspace.python) for root in workspace.roots]
        if chosen := _first(iter(places)):
            return chosen
        raise RunnerError(f"the configured python, {workspace.python}, cannot be run")
    if chosen := _first(_own(workspace, folder)) or _first(_ambient()):
        return chosen
    raise RunnerError("no Python interpreter was found. Set `python` in .redfirst/config.toml")


def _first(candidates: Iterator[Path]) -> Interpreter | None:
    fallback = None
    for path in candidates:
        if path.exists() and (found := _describe(path)):
            if found.has_pytest:
                return found
            fallback = fallback or found
    return fallback


def _own(workspace: Workspace, folder: str) -> Iterator[Path]:
    for root in workspace.roots:
        for place in dict.fromkeys([root / folder, root]):
            names = [os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv", "venv", ".pixi/envs/default"]
            others = sorted(m.parent.name for marker in ("pyvenv.cfg", "conda-meta") for m in place.glob(f"*/{marker}"))
            yield from (place / name / "bin" / "python" for name in dict.fromkeys([*names, *others]))
    project = workspace.roots[0] / folder
    for marker, command in _MANAGERS.items():
        uses = (project / marker).exists() or f"[tool.{command[0]}" in workspace.text(f"{folder}pyproject.toml")
        if uses and shutil.which(command[0]) and (answer := _ask(list(command), project)):
            yield Path(answer[-1]) / "bin" / "python"
    conda = workspace.text(f"{folder}environment.yml") or workspace.text(f"{folder}environment.yaml")
    known = Path.home() / ".conda" / "environments.txt"
    if (name := re.search(r"^name:\s*[\"']?([\w.-]+)", conda, re.MULTILINE)) and known.exists():
        yield from (
            Path(line) / "bin" / "python" for line in known.read_text().splitlines() if Path(line).name == name[1]
        )


def _ambient() -> Iterator[Path]:
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if prefix := os.environ.get(variable):
            yield Path(prefix) / "bin" / "python"
    yield from (Path(path) for name in ("python3", "python") if (path := shutil.which(name)))
    if script := shutil.which("pytest"):
        yield Path(script).resolve().with_name("python")


def _describe(path: Path) -> Interpreter | None:
    if not (answer := _ask([str(path), "-c", _DESCRIBE], Path(path.anchor))):
        return None
    executable, prefix, version, has_pytest, *search = answer
    if tuple(map(int, version.split(".")[:2])) < (3, 9):
        raise RunnerError(f"{path} is Python {version}; the project's tests need to run on 3.9 or later")
    sites = [Path(entry) for entry in search if entry.endswith("-packages") and os.path.isdir(entry)]
    installed = {name.partition(".")[0] for site in sites for name in os.listdir(site)}
    return Interpreter(Path(executable), Path(prefix), has_pytest == "True", sites, installed)


def _ask(command: list[str], cwd: Path) -> list[str]:
    try:
        done = subprocess.run(command, cwd=cwd, env=clean_environment(), capture_output=True, text=True, timeout=60)
    except OSError, subprocess.TimeoutExpired:
        return []
    return done.stdout.splitlines() if done.returncode == 0 else []
