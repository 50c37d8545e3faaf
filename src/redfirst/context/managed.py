"""The one writer of managed files. It adds our part to a file, takes it out again, and keeps every other byte."""

import difflib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from redfirst.context.pages import personal_folder
from redfirst.context.parts import Part
from redfirst.errors import ConfigError
from redfirst.policy.stored import write_whole
from redfirst.repo.git import Repo


class Origin(Struct):
    """Stripping cannot tell an empty table that we made from one that we found, so the file as found is kept."""

    found: bytes | None
    stripped: bytes  # what stripping gives as long as nobody else edits the file


class Origins(Struct):
    version: Literal[1] = 1
    parts: dict[str, Origin] = {}


class Plan:
    """Changes are gathered first, so one unreadable file stops them all, and a dry run only skips `write`."""

    def __init__(self, repo: Repo | None) -> None:
        """With no repository, it is a plan for the home folder."""
        self.root = repo.root if repo else Path.home().resolve()
        self._common_dir = repo.common_dir if repo else Path(personal_folder()).resolve()
        self._store = (repo.git_dir / "redfirst" if repo else Path(personal_folder())) / "managed.json"
        self.left: list[str] = []  # why each file that was only offered a part is left alone
        stored = self._store.read_bytes() if self._store.exists() else b"{}"
        try:
            self._origins = msgspec.json.decode(stored, type=Origins)
        except msgspec.DecodeError as error:
            raise ConfigError(f"cannot read {self._store}: {error}. If it is damaged, move it away") from error
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}
        self._executable: set[str] = set()

    def add(self, parts: Iterable[Part]) -> None:
        for part in map(self._resolved, parts):
            found = self._content(part.path)
            self._after[part.path] = added = _edit(part, part.add, found)
            if added != found and _edit(part, part.strip, found) == (found or b""):
                self._origins.parts[f"{part.path}:{part.name}"] = Origin(found, _edit(part, part.strip, added))
            if part.executable and found is None:
                self._executable.add(part.path)

    def offer(self, parts: Iterable[Part], *, removing: bool = False) -> None:
        """For parts that do not depend on each other: a file that cannot take the change is only left alone."""
        for part in parts:
            try:
                (self.remove if removing else self.add)([part])
            except ConfigError as error:
                self.left.append(str(error).removesuffix(". Nothing was written"))

    def remove(self, parts: Iterable[Part]) -> None:
        """Give them in the order in which they were added."""
        for part in map(self._resolved, reversed(list(parts))):
            if not (self.root / part.path).is_file() or not self._is_inside(part.path):
                continue
            found = self._content(part.path)
            if found and found.decode(errors="ignore").encode() != found:
                continue  # we write only UTF-8, so nothing in it is ours
            stripped = _edit(part, part.strip, found)
            origin = self._origins.parts.pop(f"{part.path}:{part.name}", None)
            if found and stripped != found:
                self._after[part.path] = origin.found if origin and origin.stripped == stripped else stripped or None

    def changes(self) -> dict[str, Literal["create", "update", "delete"]]:
        return {
            path: "delete" if after is None else "create" if self._before[path] is None else "update"
            for path, after in self._after.items()
            if after != self._before[path]
        }

    def diff(self) -> str:
        def lines(content: bytes | None) -> list[str]:
            return (content or b"").decode(errors="replace").splitlines()

        return "\n".join(
            line
            for path in self.changes()
            for line in difflib.unified_diff(
                lines(self._before[path]), lines(self._after[path]), path, path, lineterm=""
            )
        )

    def write(self) -> None:
        if not self.changes():
            return
        write_whole(self._store, msgspec.json.encode(self._origins), 0o600)  # settings can hold secrets
        for path in self.changes():
            file, content = (self.root / path).resolve(), self._after[path]
            if content is not None:
                write_whole(file, content, 0o777 if path in self._executable else 0o666)
                continue
            file.unlink()
            for folder in file.parents:
                if folder in (self.root, self._common_dir / "hooks") or any(folder.iterdir()):
                    break
                folder.rmdir()

    def _resolved(self, part: Part) -> Part:
        """Links often give one file two names, as CLAUDE.md and AGENTS.md."""
        real = os.path.relpath((self.root / part.path).resolve(), self.root)
        return msgspec.structs.replace(part, path=real) if self._is_inside(part.path) else part

    def _is_inside(self, path: str) -> bool:
        file = (self.root / path).resolve()
        return file.is_relative_to(self.root) or file.is_relative_to(self._common_dir)

    def _content(self, path: str) -> bytes | None:
        if path not in self._after:
            file = self.root / path
            if not self._is_inside(path):
                raise ConfigError(f"{path} leads to {file.resolve()}, outside this repository, so it is left alone")
            try:
                self._before[path] = self._after[path] = file.read_bytes() if file.exists() else None
            except OSError as error:
                raise ConfigError(f"cannot read {path}: {error.strerror}") from error
        return self._after[path]


def _edit(part: Part, edit: Callable[[str], str], content: bytes | None) -> bytes:
    try:
        text = (content or b"").decode()
        bare = text.removeprefix("\ufeff")
        edited = edit(bare)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{part.path} is not UTF-8 text. Save it as UTF-8. Nothing was written") from error
    except ValueError as error:
        raise ConfigError(f"cannot edit {part.path}: {error}. Nothing was written") from error
    return (text[: len(text) - len(bare)] + edited).encode() if edited or not bare else b""
