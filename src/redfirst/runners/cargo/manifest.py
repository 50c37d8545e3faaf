"""A repository's crates and workspaces, and the keys of `Cargo.toml` that decide which tests run."""

import posixpath
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

from redfirst.errors import ConfigError
from redfirst.runners.base import Workspace
from redfirst.runners.compiled.members import folder_at, is_project, manifests

Table = dict[str, Any]

_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")
_HARNESS_KEYS = (
    *(("package", "autotests"), ("lib", "test"), ("lib", "doctest"), ("lib", "harness")),
    *(("profile", "test"), ("profile", "dev")),  # the first inherits the overflow checks of the second
)


def parse(path: str, text: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error


def projects(workspace: Workspace) -> dict[str, dict[str, set[str]]]:
    """For each workspace, or crate outside one: its members' folders, with the folders that each depends on."""
    tables: dict[str, Table] = {}
    for folder in manifests(workspace, "Cargo.toml"):
        try:
            tables[folder] = parse(f"{folder}Cargo.toml", workspace.new.text(f"{folder}Cargo.toml"))
        except ConfigError:
            if is_project(folder):  # a fixture or a template may be broken on purpose
                raise
    found: dict[str, dict[str, set[str]]] = {}
    for top in sorted(filter(is_project, tables), key=len):
        if any(top in members for members in found.values()):
            continue
        shared = tables[top].get("workspace")
        listed = [posixpath.normpath(top + pattern) for pattern in (shared or {}).get("members", ())]
        excluded = tuple(folder_at(top, path) for path in (shared or {}).get("exclude", ()))
        queue = [folder for folder in tables if folder == top or any(_matches(folder, one) for one in listed)]
        found[top] = {}
        for folder in queue:  # grows as it is read
            if "package" in tables[folder] and folder not in found[top] and not folder.startswith(excluded):
                needs = found[top][folder] = set(_paths(folder, tables[folder], top, shared or {}))
                queue += [one for one in needs if shared is not None and one in tables and one.startswith(top)]
    return {top: members for top, members in found.items() if members}


def _matches(folder: str, pattern: str) -> bool:
    return fnmatch(folder.rstrip("/"), pattern) and folder.count("/") == pattern.count("/") + 1


def _paths(folder: str, table: Table, top: str, shared: Table) -> Iterator[str]:
    patched = {name: one for source in table.get("patch", {}).values() for name, one in source.items()}
    for holder in (table, *table.get("target", {}).values()):
        for name, spec in (item for kind in _DEPENDENCIES for item in holder.get(kind, {}).items()):
            inherited = isinstance(spec, dict) and spec.get("workspace")
            spec = shared.get("dependencies", {}).get(name) if inherited else patched.get(name, spec)
            if isinstance(spec, dict) and "path" in spec:
                yield folder_at(top if inherited else folder, spec["path"])


def blend(path: str, code: bytes, harness: bytes) -> bytes:
    """The test settings of `harness`, and all else from `code`."""
    before, ours, theirs = (parse(path, one.decode("utf-8-sig", errors="replace")) for one in (code, code, harness))
    for table, key in _HARNESS_KEYS:
        _copy(ours, theirs, table, key)
    ours.pop("test", None)
    ours |= {"test": theirs["test"]} if "test" in theirs else {}
    binaries = {one.get("name"): one for one in theirs.get("bin", ())}
    for one in ours.get("bin", ()):
        for key in ("test", "harness"):
            _copy({"bin": one}, {"bin": binaries.get(one.get("name"), {})}, "bin", key)
    # Tests behind a feature stop running when it leaves the defaults.
    features = ours.get("features", {})
    wanted = [name for name in theirs.get("features", {}).get("default", ()) if name in features]
    if lost := [name for name in wanted if name not in features.get("default", ())]:
        features["default"] = [*features.get("default", ()), *lost]
    if ours == before:
        return code
    import tomlkit

    ours["dev-dependencies"] = theirs.get("dev-dependencies", {}) | ours.get("dev-dependencies", {})
    return tomlkit.dumps(ours).encode()


def _copy(ours: Table, theirs: Table, table: str, key: str) -> None:
    if key in theirs.get(table, {}):
        ours.setdefault(table, {})[key] = theirs[table][key]
    elif key in ours.get(table, {}):
        del ours[table][key]
