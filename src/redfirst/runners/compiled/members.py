"""Which members of a workspace a change can affect."""

import posixpath
import re
from collections.abc import Mapping

from redfirst.runners.base import Workspace

_NOT_A_PROJECT = re.compile(
    r"(^|/)(tests?|testdata|_?examples?|docs?|fixtures|templates?|corpus|fuzz|vendor|third_party)/"
)


def manifests(workspace: Workspace, name: str) -> list[str]:
    """The folders that hold a file of this name now."""
    paths = [path for path in workspace.new.entries if path == name or path.endswith(f"/{name}")]
    for tree in (workspace.old, workspace.new):
        tree.read_all(paths)
    return [path.removesuffix(name) for path in paths]


def folder_at(folder: str, relative: str) -> str:
    return f"{posixpath.normpath(folder + relative)}/".removeprefix("./")


def is_project(folder: str) -> bool:
    return not _NOT_A_PROJECT.search(folder)


def affected(workspace: Workspace, top: str, needs: Mapping[str, set[str]], shared: tuple[str, ...]) -> list[str]:
    """The members that hold a changed file, and their dependents. `needs` has each member's folder and those that it
    depends on. All are affected by a file that is in none of them, and by the `shared` ones."""
    found: list[str] = []
    for path in (path for path in workspace.changed() if path.startswith(top)):
        owner = max((folder for folder in needs if path.startswith(folder)), key=len, default=None)
        if path.removeprefix(top).startswith(shared) or (owner is None and not path.endswith(".md")):
            return sorted(needs)
        found += [owner] if owner is not None and owner not in found else []
    for folder in found:  # grows as it is read
        found += [other for other, wanted in needs.items() if folder in wanted and other not in found]
    return sorted(found or needs)
