"""The one writer of managed files. It adds our part to a file, takes it out again, and keeps every other byte."""

import difflib
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from redfirst.context.pages import personal_folder
from redfirst.errors import ConfigError
from redfirst.repo.git import Repo

MARKDOWN = "<!-- {} -->"
_SEAL = re.compile(r"^(?:<!--|#) Written by `redfirst sync`.* \[([0-9a-f]{8})\](?: -->)?(?:\r?\n|\Z)", re.MULTILINE)
_EDITED = "what `redfirst sync` wrote there was edited by hand. Move your lines out of it, then delete it"


class Part(Struct):
    """Our share of one file. Both functions get its text without the byte-order mark, and may raise `ValueError`."""

    path: str  # from the top of the work tree
    name: str  # tells it from other parts in the same file
    add: Callable[[str], str]  # gets "" for a missing file. It must leave a current part as it is
    strip: Callable[[str], str]  # gives "" if nothing is left that is worth a file
    executable: bool = False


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
        replace_file(self._store, msgspec.json.encode(self._origins), 0o600)  # settings can hold secrets
        for path in self.changes():
            file, content = (self.root / path).resolve(), self._after[path]
            if content is not None:
                replace_file(file, content, file.stat().st_mode if file.exists() else None, path in self._executable)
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


def block(path: str, name: str, body: str, *, comment: str = "# {}", head: str = "", sealed: bool = False) -> Part:
    """Lines between two markers: at the end of the file, or with `head`, under its first line.

    A sealed block that a person has edited is neither replaced nor taken out.
    """
    body = _sealed(body, comment, "Add your own lines outside this block.") if sealed else body
    begin, end = (comment.format(f"{word} redfirst {name}") for word in ("begin", "end"))
    ours = re.compile(rf"^{re.escape(begin)}\r?\n(.*?)^{re.escape(end)}(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)

    def strip(text: str) -> str:
        if text.count(begin) != len(ours.findall(text)):
            raise ValueError(f"the line `{end}` is missing")
        if sealed and not all(map(_is_intact, ours.findall(text))):
            raise ValueError(_EDITED)
        left = ours.sub("", text)
        return "" if left != text and left.strip() == head else left

    def add(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = newline.join([begin, *body.splitlines(), end, ""])
        if strip(text) != text:
            return ours.sub(lambda _: lines, text)
        text = text or head
        text += newline * (bool(text) and not text.endswith("\n"))
        at = text.index("\n") + 1 if head else len(text)
        return text[:at] + lines + text[at:]

    return Part(path, name, add, strip, executable=bool(head))


def whole(path: str, name: str, content: str) -> Part:
    """A file that is all ours, known by its first line."""
    mark = content.partition("\n")[0]

    def add(text: str) -> str:
        if text and not text.startswith(mark):
            raise ValueError("redfirst did not write it")
        return text if text.replace("\r\n", "\n") == content else content

    return Part(path, name, add, lambda text: "" if text.startswith(mark) else text)


def generated(path: str, content: str = "", source: str = "") -> Part:
    """A copy for a host, known by its seal. One that a person has edited is neither replaced nor deleted."""
    comment = "# {}" if path.endswith(".toml") else MARKDOWN
    content = _sealed(content, comment, f"Edit {source} instead." if source else "Do not edit it.")

    def strip(text: str) -> str:
        if is_generated(text) and not _is_intact(text):
            raise ValueError(_EDITED)
        return "" if is_generated(text) else text

    def add(text: str) -> str:
        if strip(text):
            raise ValueError("redfirst did not write it")
        return text if text.split() == content.split() else content

    return Part(path, "copy", add, strip)


def is_generated(text: str) -> bool:
    return bool(_SEAL.search(text))


def checksum(text: str) -> str:
    """Blind to white space, which formatters and checkouts change."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8]


def _sealed(text: str, comment: str, advice: str) -> str:
    return f"{text.rstrip()}\n\n{comment.format(f'Written by `redfirst sync`. {advice} [{checksum(text)}]')}\n"


def _is_intact(text: str) -> bool:
    return _SEAL.findall(text) == [checksum(_SEAL.sub("", text))]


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


def replace_file(file: Path, content: bytes, mode: int | None, executable: bool = False) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o777 if executable else 0o666)
        if mode is not None:
            draft.chmod(mode)
        draft.write_bytes(content)
        draft.replace(file)
    except OSError as error:
        raise ConfigError(f"cannot write {file}: {error.strerror}") from error
