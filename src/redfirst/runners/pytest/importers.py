"""What the files that name a changed module say about it: that it is for another platform, or only a script."""

import contextlib
import re
from collections.abc import Callable
from functools import cached_property

from redfirst.languages import module_name, without_suffix
from redfirst.languages.base import Unparsable
from redfirst.languages.python.platforms import imports_of
from redfirst.languages.python.source import Source
from redfirst.runners.base import Workspace


class Importers:
    def __init__(self, workspace: Workspace, is_code: Callable[[str], bool]) -> None:
        self._workspace = workspace
        self._is_code = is_code
        self._imports: dict[str, list[tuple[str, bool]]] = {}

    def is_named(self, path: str) -> bool:
        """By any other Python file, or by the packaging settings."""
        users = self._mentions.get(module_name(path), set()) - {path}
        return any(user.endswith((".py", "pyproject.toml", "setup.cfg")) for user in users)

    def by_full_name(self, path: str, inside: str) -> set[str]:
        """The code that imports it by its path `inside` the project, so that no namesake is taken for it."""
        if not path.endswith(".py"):
            return set()
        full = re.escape(without_suffix(inside).replace("/", "."))
        package, _, name = full.rpartition(r"\.")
        forms = rf"import ([\w., ]+, *)?{full}\b|from {full} import|from {package} import (\([^)]*|.*)\b{name}\b"
        users = [
            user for user in self._mentions.get(module_name(path), ()) if user.endswith(".py") and self._is_code(user)
        ]
        return {user for user in users if re.search(rf"(?m)^[ \t]*({forms})", self._workspace.new.text(user))}

    def is_elsewhere(self, path: str) -> bool:
        """Whether a choice between platforms imports it, and besides that only modules of which the same holds."""
        held, plain = self._importers(path, self._mentions)
        if not held:
            return False
        mentions = self._workspace.new.grep([*map(module_name, plain)], words=True)
        others = (self._importers(user, mentions) for user in plain)
        return all(held and users <= {path, *plain} for held, users in others)

    def _importers(self, path: str, mentions: dict[str, set[str]]) -> tuple[bool, set[str]]:
        """Whether the code imports it under a choice between platforms, and the files that do so under none."""
        name = module_name(path)
        users = (user for user in mentions.get(name, set()) - {path} if user.endswith(".py") and self._is_code(user))
        found = [(user, is_held) for user in users for one, is_held in self._imports_of(user) if one == name]
        return any(is_held for _, is_held in found), {user for user, is_held in found if not is_held}

    def _imports_of(self, path: str) -> list[tuple[str, bool]]:
        if path not in self._imports:
            self._imports[path] = []
            with contextlib.suppress(Unparsable):
                self._imports[path] += imports_of(Source(self._workspace.new.read(path) or b""))
        return self._imports[path]

    @cached_property
    def _mentions(self) -> dict[str, set[str]]:
        """One search does for the whole change."""
        changed = {module_name(path) for path in self._workspace.changed() if path.endswith(".py")}
        return self._workspace.new.grep(sorted(changed), words=True)
