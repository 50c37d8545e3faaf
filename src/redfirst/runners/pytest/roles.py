"""Which files of a pytest project are harness, runner config or tooling."""

import re
from functools import cached_property
from pathlib import Path

from redfirst.languages.python import doctests
from redfirst.model import Role
from redfirst.runners import make
from redfirst.runners.base import Workspace
from redfirst.runners.pytest import layout

_HELPER = re.compile(r"_?(helpers?|fixtures?|factories|fakes?|mocks?|testutils?|testing)\.py")
_TOOLING = ("setup.py", "hatch_build.py", "pdm_build.py", "versioneer.py", "noxfile.py", "toxfile.py", "manage.py")
_TOP_PACKAGE = re.compile(r"((?:src/)?\w+)/__init__\.py")
_DOCTESTS = re.compile(r"--x?doctest|\bsybil\b")


class Roles:
    def __init__(self, workspace: Workspace, folder: str, makefile: str, scripts: set[str]) -> None:
        self._workspace = workspace
        self._folder = folder
        self._makefile = makefile
        self._scripts = scripts  # those that the verify command calls

    def of(self, path: str) -> Role | None:
        inside = path.removeprefix(self._folder)
        name = inside.rpartition("/")[2]
        if name in layout.CONFIG_FILES or name == "sitecustomize.py" or inside in ("pytest.py", *make.MAKEFILES):
            return "runner"
        if inside in self._scripts:
            return "runner"
        if name == "conftest.py" or layout.is_test_file(inside, self._patterns) or path.startswith(self._test_folders):
            return "harness"
        if _HELPER.fullmatch(name) and self._is_test_helper(path):
            return "harness"
        if name in layout.MIXED_FILES:
            return "mixed"
        if self._has_edited_examples(path):
            return "mixed" if name.endswith(".py") else "harness"
        tooling = name in _TOOLING or inside == "tasks.py"
        return "aside" if tooling or (self._has_src and name.endswith(".py") and not self._is_shipped(inside)) else None

    def is_outside_packages(self, path: str) -> bool:
        return self._has_packages and not self._is_shipped(path.removeprefix(self._folder))

    @cached_property
    def _has_packages(self) -> bool:
        """Whether the base is packaged, with a package that is not its tests."""
        entries = self._workspace.old.entries
        tops = (found[1] for path in entries if (found := _TOP_PACKAGE.fullmatch(path.removeprefix(self._folder))))
        packaged = self._has_build_system or f"{self._folder}setup.py" in entries
        return packaged and not all(self.of(f"{self._folder}{top}/a.py") for top in tops)

    @cached_property
    def _has_build_system(self) -> bool:
        return "[build-system]" in self._workspace.old.text(f"{self._folder}pyproject.toml")

    @cached_property
    def _has_src(self) -> bool:
        """Whether the base is a package in the src layout. Its scripts outside any package are then tooling."""
        entries, top = self._workspace.old.entries, f"{self._folder}src/"
        return self._has_build_system and any(
            path.startswith(top) and path.endswith("/__init__.py") for path in entries
        )

    def _has_edited_examples(self, path: str) -> bool:
        old, new = self._workspace.old, self._workspace.new
        is_run = self._runs_doctests or path in self._run_by_testmod
        if not (is_run and path.endswith((".py", ".md", ".rst", ".txt")) and path in old.entries):
            return False
        if old.entries[path] == new.entries.get(path) or ">>>" not in old.text(path):
            return False
        return not path.endswith(".py") or doctests.blend(new.read(path), old.read(path)) != new.read(path)

    @cached_property
    def _runs_doctests(self) -> bool:
        workspace = self._workspace
        settings = layout.config_text(workspace, self._folder), workspace.text(f"{self._folder}conftest.py")
        return bool(_DOCTESTS.search(" ".join([*settings, self._makefile, workspace.test_command])))

    @cached_property
    def _run_by_testmod(self) -> set[str]:
        """The changed modules with examples, if any test runs those of a module."""
        old, new = self._workspace.old, self._workspace.new
        sources = old.read_all(path for path in new.entries.keys() & self._workspace.changed() if path.endswith(".py"))
        found = {path for path, source in sources.items() if b">>>" in source}
        callers = old.grep(["testmod"] if found else [], words=True).get("testmod", ())
        return found if any(layout.is_test_file(path, self._patterns) for path in callers) else set()

    def _is_test_helper(self, path: str) -> bool:
        """A module beside the tests that only they import, and that has no tests of its own."""
        stem, old = Path(path).stem, self._workspace.old
        if str(Path(path).with_name("__init__.py")) in old.entries:
            return False
        users = {user for user in old.grep([stem], words=True).get(stem, ()) if user.endswith(".py")} - {path}
        tests_only = all(layout.is_test_file(user, self._patterns) or user.endswith("conftest.py") for user in users)
        return bool(users) and tests_only and not any(stem in Path(user).stem for user in users)

    def _is_shipped(self, inside: str) -> bool:
        top = inside.partition("/")[0]
        return top == "src" or f"{self._folder}{top}/__init__.py" in self._workspace.new.entries

    @cached_property
    def _patterns(self) -> list[str]:
        return layout.test_patterns(layout.config_text(self._workspace, self._folder))

    @cached_property
    def _test_folders(self) -> tuple[str, ...]:
        python = (path for path in self._workspace.paths() if path.endswith(".py") and path.startswith(self._folder))
        inside = [path.removeprefix(self._folder) for path in python if layout.is_test_file(path, self._patterns)]
        return tuple(self._folder + folder for folder in layout.test_folders(inside))
