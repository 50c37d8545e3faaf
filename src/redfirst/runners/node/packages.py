"""The packages of a repository: which form a workspace, which test tools each uses, and which a change affects."""

import json
import posixpath
import re
from functools import cached_property
from typing import Any

from redfirst.errors import ConfigError
from redfirst.runners.base import Workspace
from redfirst.runners.node import layout
from redfirst.runners.node.scripts import Manifest, entry_scripts, foreign_runner, steps_of

_NOT_A_PROJECT = re.compile(r"(^|/)(_*tests?_*|examples?|docs?|_*fixtures_*|templates?|corpus|vendor|node_modules)/")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def parse_manifest(path: str, text: str) -> Manifest:
    try:
        manifest = json.loads(text.removeprefix("\ufeff") or "{}")
    except ValueError as error:
        raise ConfigError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(manifest, dict) or not isinstance(manifest.get("scripts", {}), dict):
        raise ConfigError(f"{path} must hold an object, and so must its `scripts`")
    return manifest


class Package:
    def __init__(self, workspace: Workspace, folder: str) -> None:
        self.folder = folder
        self.tests: list[str] = []  # its test files, without those of the packages inside it
        self._workspace = workspace

    @cached_property
    def manifests(self) -> list[Manifest]:
        """The old and the new."""
        path = f"{self.folder}package.json"
        trees = (self._workspace.old, self._workspace.new)
        try:
            return [parse_manifest(path, tree.text(path)) for tree in trees if path in tree.entries]
        except ConfigError:
            if trees[0].entries.get(path) != trees[1].entries.get(path):
                raise
            return [{}]  # a template, which no package manager reads either

    @property
    def name(self) -> str:
        return str(self.manifests[-1].get("name", ""))

    @cached_property
    def dependencies(self) -> set[str]:
        return {name for manifest in self.manifests for key in _DEPENDENCIES for name in manifest.get(key) or ()}

    @cached_property
    def scripted(self) -> set[str]:
        """The test tools that its scripts call."""
        scripts = ((manifest, name) for manifest in self.manifests for name in manifest.get("scripts", ()))
        return {
            step.tool
            for manifest, name in scripts
            if "test" in name or name == "verify"
            for step in steps_of(manifest, name)
        } - {""}

    @cached_property
    def changed_sources(self) -> list[str]:
        return [
            path
            for path in self._workspace.changed()
            if path.startswith(self.folder) and path.endswith(layout.SUFFIXES)
        ]

    def has_foreign_runner(self) -> bool:
        manifest = self.manifests[-1]
        return any(foreign_runner(steps_of(manifest, name)) for name in entry_scripts(manifest))

    def tools(self, root: Package) -> list[str]:
        """What runs its tests if no script says so."""
        names = self.dependencies | root.dependencies | self.scripted
        found = sorted(names & {"vitest", "jest"})[-1:]
        if not found and any("node:test" in self._workspace.text(path) for path in self.tests[:20]):
            found.append("node")
        return found + ["playwright"] * self.has_playwright

    @cached_property
    def has_playwright(self) -> bool:
        return any(f"{self.folder}playwright.config.{end}" in self._workspace.new.entries for end in layout.ENDINGS)

    def is_built(self) -> bool:
        """Whether others import its build output, which the repository does not hold."""
        manifest = self.manifests[-1]
        entries = re.findall(r'"([^"*]+\.[cm]?js)"', json.dumps([manifest.get("main"), manifest.get("exports")]))
        paths = (posixpath.normpath(self.folder + entry) for entry in entries)
        return "build" in manifest.get("scripts", ()) and any(path not in self._workspace.new.entries for path in paths)

    @cached_property
    def tests_its_build(self) -> bool:
        sign = re.compile(rf"[\"'`]({re.escape(self.name)}|(\.\./)+(dist|build|lib))[/\"'`]")
        texts = self._workspace.new.read_all(path for path in self.tests if path in self._workspace.new.entries)
        return any(sign.search(text.decode(errors="replace")) for text in texts.values())

    def has_member(self, folder: str) -> bool:
        inside = folder.removeprefix(self.folder)
        matching = [glob for glob in self._members if re.fullmatch(_as_regex(glob.removeprefix("!")), inside)]
        return bool(matching) and not any(glob.startswith("!") for glob in matching)

    @cached_property
    def _members(self) -> list[str]:
        declared: Any = self.manifests[-1].get("workspaces") or []
        globs = list(declared.get("packages", ()) if isinstance(declared, dict) else declared)
        listed = re.search(
            r"^\ufeff?packages:(.*(?:\n[ \t#-].*|\n\r?$)*)",
            self._workspace.text(f"{self.folder}pnpm-workspace.yaml"),
            re.M,
        )
        return globs + (re.findall(r"[!\w@*.][\w@*./-]*", re.sub(r"#.*", "", listed[1])) if listed else [])


def _as_regex(glob: str) -> str:
    """For a folder with its final "/"."""
    parts = posixpath.normpath(glob).split("/")
    return "".join("(.+/)?" if part == "**" else re.escape(part).replace(r"\*", "[^/]*") + "/" for part in parts)


def find_projects(workspace: Workspace) -> list[list[Package]]:
    """Each lone package or workspace that has tests, with its top package first."""
    paths = list(workspace.paths())
    folders = sorted((p.removesuffix("package.json") for p in paths if f"/{p}".endswith("/package.json")), key=len)
    for tree in (workspace.old, workspace.new):
        tree.read_all(f"{folder}package.json" for folder in folders)
    projects: list[list[Package]] = []
    for folder in folders:
        around = [packages for packages in projects if folder.startswith(packages[0].folder)]
        inside = (p for p in around if p[0].has_member(folder))
        # A manifest that the change adds to an old folder does not get to decide which tests judge that folder.
        known = f"{folder}package.json" in workspace.old.entries or not any(
            p.startswith(folder) for p in workspace.old.entries
        )
        if home := next(inside, None):
            home.append(Package(workspace, folder))
        elif not _NOT_A_PROJECT.search(folder) and (known or not around):
            package = Package(workspace, folder)
            if not around or package.scripted or {"test", "verify"} & set(package.manifests[0].get("scripts", ())):
                projects.append([package])
    everyone = [package for packages in projects for package in packages]
    for path in (path for path in paths if re.search("test|spec|e2e", path)):
        if (owner := nearest(everyone, path)) and layout.is_test_file(path.removeprefix(owner.folder)):
            owner.tests.append(path)
    return [
        packages
        for packages in projects
        if any(one.scripted or (one.tests and (one.tools(packages[0]) or workspace.test_command)) for one in packages)
        or any(one.has_foreign_runner() and one.changed_sources for one in packages)  # so that the error names it
    ]


def nearest(packages: list[Package], path: str) -> Package | None:
    return max((one for one in packages if path.startswith(one.folder)), key=lambda one: len(one.folder), default=None)


def affected(workspace: Workspace, packages: list[Package]) -> list[Package]:
    """Those that changed and those that depend on them, each after what it depends on. A change at the top is all's."""
    changed = (path for path in workspace.changed() if not path.endswith(".md"))
    found = list(dict.fromkeys(filter(None, (nearest(packages, path) for path in changed))))
    for package in found:  # grows as it is read
        found += [other for other in packages[1:] if other not in found and package.name in other.dependencies]
    waiting = list(packages) if not found or packages[0] in found else [packages[0], *found]
    ordered: list[Package] = []
    while waiting:
        ready = (
            one for one in waiting if not any(other.name in one.dependencies for other in waiting if other is not one)
        )
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered
