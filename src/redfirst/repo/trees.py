"""Read git trees, compare two of them, and build a third."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO
from weakref import WeakValueDictionary

from msgspec import Struct

from redfirst.errors import GitError
from redfirst.repo.git import LOST, Repo, join_z, split_z
from redfirst.repo.snapshot import temporary_index

_HUNK = re.compile(rb"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")
_DIFF = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none")
SUBMODULE, SYMLINK = "160000", "120000"
MAX_CHANGED_FILES = 20_000
MAX_READ_BYTES = 50_000_000


class Entry(Struct, frozen=True, gc=False):
    mode: str
    id: str


class Hunk(Struct, frozen=True):
    """Line numbers on each side. An empty range starts after the place where the other side's lines belong."""

    old: range
    new: range


class Change(Struct):
    path: str
    old: Entry | None
    new: Entry | None
    hunks: list[Hunk]

    def surroundings(self) -> tuple[list[range], list[range]]:
        """The old and new hunks with a line of context, so that both sides touch the same neighbours."""
        old = [range(hunk.old.start - 1, hunk.old.stop + 1) for hunk in self.hunks]
        return old, [range(hunk.new.start - 1, hunk.new.stop + 1) for hunk in self.hunks]


class _Listing(dict[str, Entry]):
    """A plain dict cannot be referred to weakly."""


_listings: WeakValueDictionary[str, _Listing] = WeakValueDictionary()  # by id, while any tree holds them


class Tree:
    def __init__(self, repo: Repo, name: str) -> None:
        self.repo = repo
        self.name = name
        self._contents: dict[str, bytes | None] = {}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        if (listing := _listings.get(self.name)) is None:
            listed = (line.split("\t", 1) for line in split_z(self.repo.git("ls-tree", "-rz", self.name)))
            listing = _Listing((path, Entry(about[:6], about.rpartition(" ")[2])) for about, path in listed)
            if re.fullmatch("[0-9a-f]{40,}", self.name):
                _listings[self.name] = listing
        return listing

    def read(self, path: str) -> bytes | None:
        return self.read_all([path]).get(path)

    def text(self, path: str) -> str:
        return (self.read(path) or b"").decode("utf-8-sig", errors="replace")

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The files that exist among `paths`, fetched in one call."""
        paths = list(paths)
        wanted = [path for path in paths if path not in self._contents and path in self.entries]
        wanted = [path for path in wanted if self.entries[path].mode != SUBMODULE]
        if wanted:
            with self._spooled("cat-file", "--batch", stdin="\n".join(self.entries[p].id for p in wanted)) as stream:
                for path in wanted:
                    size = stream.readline().split()[-1]
                    if not size.isdigit():
                        raise GitError(f"git does not have the content of {path}. {LOST}")
                    if int(size) > MAX_READ_BYTES:
                        raise GitError(f"{path} would have to be read, and is over {MAX_READ_BYTES // 10**6} MB")
                    self._contents[path] = stream.read(int(size))
                    stream.read(1)
        return {path: content for path in paths if (content := self._contents.get(path)) is not None}

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """Of the files that exist among `paths`, without reading them."""
        ids = {path: entry.id for path in paths if (entry := self.entries.get(path))}
        answers = self.repo.git("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(ids.values()).encode())
        return {path: int(size) for path, size in zip(ids, answers.splitlines(), strict=True) if size.isdigit()}

    def grep(self, texts: Sequence[str], *, words: bool = False) -> dict[str, set[str]]:
        """For each text that occurs, the files that hold it."""
        found: dict[str, set[str]] = {}
        if texts:
            options = "-zoIFw" if words else "-zoIF"
            patterns = "\n".join(texts).encode(errors="replace")
            plain = ("--no-color", "--no-line-number", "--no-column")
            output = self.repo.git("grep", options, *plain, "-f", "-", self.name, stdin=patterns, check=False)
            for path, text in re.findall(r"([^\0]*)\0(.*)\n", os.fsdecode(output)):
                found.setdefault(text, set()).add(path.removeprefix(f"{self.name}:"))
        return found

    def differences(self, old: Tree) -> list[Change]:
        """The changed files without their hunks. It lists neither tree, so its cost follows the change."""
        fields = split_z(self.repo.git(*_DIFF, "-z", old.name, self.name))
        changes = []
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = about[1:].split()
            before = Entry(old_mode, old_id) if int(old_mode) else None
            after = Entry(new_mode, new_id) if int(new_mode) else None
            changes.append(Change(path, before, after, []))
        return changes

    def changes_since(self, old: Tree) -> list[Change]:
        changes = self.differences(old)
        if len(changes) > MAX_CHANGED_FILES:
            raise GitError(
                f"{len(changes):,} files changed, and the limit is {MAX_CHANGED_FILES:,}."
                " Pass a nearer --base, or add generated files to .gitignore"
            )
        options = ("-p", "-U0", "--full-index", "--no-ext-diff", "--no-textconv", "--text")
        hunks: dict[tuple[str, str], dict[Hunk, None]] = {}
        current: dict[Hunk, None] = {}
        with self._spooled(*_DIFF, *options, old.name, self.name) as patch:
            for found in filter(None, map(_HUNK.match, _line_starts(patch))):
                before, after, *numbers = found.groups(b"")
                if before:
                    current = hunks.setdefault((before.decode(), after.decode()), {})
                else:
                    current[Hunk(_lines(*numbers[:2]), _lines(*numbers[2:]))] = None
        for change in changes:
            absent = "0" * len((change.old or change.new or Entry("", "")).id)
            old_id, new_id = (entry.id if entry else absent for entry in (change.old, change.new))
            change.hunks = list(hunks.get((old_id, new_id), ()))
        return changes

    def edited(self, edits: Mapping[str, Entry | bytes | None]) -> Tree:
        """This tree with files replaced, or removed where the edit is None."""
        if not edits:
            return self
        lines = []
        for path, edit in edits.items():
            if isinstance(edit, bytes):
                blob = self.repo.git("hash-object", "-w", "--stdin", stdin=edit).decode().strip()
                edit = Entry(self.entries[path].mode if path in self.entries else "100644", blob)
            lines.append(f"{edit.mode} {edit.id}\t{path}" if edit else f"0 {'0' * len(self.name)}\t{path}")
        with temporary_index(self.repo) as env:
            self.repo.git("read-tree", self.name, env=env)
            self.repo.git("update-index", "--replace", "-z", "--index-info", stdin=join_z(sorted(lines)), env=env)
            return Tree(self.repo, self.repo.text("write-tree", env=env))

    @contextmanager
    def _spooled(self, *args: str, stdin: str = "") -> Iterator[IO[bytes]]:
        """Output that may be too large to hold."""
        import tempfile  # slow to import, and a repeated check does without it

        with tempfile.TemporaryFile(dir=self.repo.state) as file:
            self.repo.git(*args, stdin=stdin.encode(), into=file)
            file.seek(0)
            yield file


def _line_starts(file: IO[bytes]) -> Iterator[bytes]:
    at_start = True
    while piece := file.readline(1 << 16):
        if at_start:
            yield piece
        at_start = piece.endswith(b"\n")


def _lines(start: bytes, count: bytes) -> range:
    size = int(count or 1)
    return range(int(start) + (not size), int(start) + (not size) + size)
