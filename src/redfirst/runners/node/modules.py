"""Give a checkout a `node_modules` of its own, made of links to the user's packages.

One link to the whole folder would let tools write their caches there, and would lead each workspace package back to
the user's tree.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from redfirst.model import digest
from redfirst.runners.base import Workspace
from redfirst.runners.node.packages import Package

_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".tmp", ".nitro", ".astro")


def find_node() -> Path:
    return Path(shutil.which("node") or "node")


def link_modules(workspace: Workspace, packages: list[Package], checkout: Path) -> None:
    members = {package.name: package.folder for package in packages}
    tracked = {path.partition("node_modules/")[0] for path in workspace.new.entries if "node_modules/" in path}
    # A package below the top may find its tools further up.
    above = [f"{parent}/".removeprefix("./") for parent in Path(packages[0].folder).parents]
    for folder in (*(package.folder for package in packages), *above):
        top = next((root for root in workspace.roots if (root / folder / "node_modules").is_dir()), None)
        if top and folder not in tracked and (checkout / folder).is_dir():
            _mirror(top / folder / "node_modules", checkout / folder / "node_modules", top, checkout, members)


def _mirror(source: Path, target: Path, top: Path, checkout: Path, members: Mapping[str, str]) -> None:
    """`top` is the work tree that holds `source`, and `members` has the folder of each workspace package by name."""
    links = {name: _destination(source / name, name, top, checkout, members) for name in _entries(source)}
    note = target / ".redfirst"
    state = digest(ascii(links), source.stat().st_mtime_ns)
    if target.is_symlink():
        target.unlink()
    elif note.is_file() and note.read_text() == state and all(os.path.lexists(target / name) for name in links):
        return
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for name, destination in links.items():
        (target / name).parent.mkdir(exist_ok=True)
        if destination == source / name and os.path.isfile(destination):
            shutil.copy(destination, target / name)  # pnpm's launchers look beside themselves
        else:
            (target / name).symlink_to(destination)
    note.write_text(state)


def _entries(source: Path) -> Iterator[str]:
    for name in sorted(os.listdir(source)):
        if name.startswith("@") or name == ".bin":
            yield from (f"{name}/{inner}" for inner in sorted(os.listdir(source / name)))
        elif name not in _CACHES:
            yield name


def _destination(entry: Path, name: str, top: Path, checkout: Path, members: Mapping[str, str]) -> Path:
    if not entry.is_symlink():
        return entry
    real = entry.resolve()
    if real.is_relative_to(top) and "node_modules" not in real.relative_to(top).parts:
        return checkout / real.relative_to(top)
    is_injected = name in members and "@file+" in str(real)  # pnpm's copy of a workspace package
    return checkout / members[name] if is_injected else real
