"""The switches of one job: written into the checkout's source, set through one file, and heard through another.

Files, since a test may clear the environment of a program that it starts.
"""

import contextlib
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from redfirst.languages.base import Mutant
from redfirst.languages.grammar.switches import blamed, is_switched, key_of, with_switches
from redfirst.repo.trees import Tree
from redfirst.runners.base import Job


class Place(NamedTuple):
    """Of a compile error."""

    path: str
    line: int
    column: int
    form: str = ""  # the only form of mutant that can have caused it


class Heard(NamedTuple):
    event: str  # "ran", "changed" or "endless"
    key: int
    who: str  # the language's own account of the running test


class _Built(Struct):
    """A file as the last job left it."""

    original: int
    written: int
    modified: int
    mutants: list[Mutant]
    dropped: list[Mutant]


class Board:
    def __init__(self, job: Job, name: str, mutants: Sequence[Mutant]) -> None:
        self._root, self._out = job.checkout.root, job.checkout.out
        self._record = job.checkout.kept / f"switches-1-{zlib.crc32(name.encode())}.json"
        self._last: dict[str, _Built] = {}
        with contextlib.suppress(OSError, msgspec.DecodeError):
            self._last = msgspec.json.decode(self._record.read_bytes(), type=dict[str, _Built])
        self._record.unlink(missing_ok=True)
        self._originals: dict[str, bytes | None] = {}
        self._unplanted: dict[str, bytes] = {}
        self.mutants: dict[str, list[Mutant]] = {}
        self.dropped: list[Mutant] = []  # they do not build
        for mutant in filter(is_switched, dict.fromkeys(mutants)):
            self.mutants.setdefault(mutant.path, []).append(mutant)
        self.turn_on([])

    def resume(self, planted: Sequence[Mutant], tree: Tree) -> None:
        """Take the switches of the last job if they hold all of ours, since the very same text needs no build.

        A mutant that was planted in `tree` is then one of them, turned on.
        """
        last = {path: built for path, built in self._last.items() if built.mutants or built.dropped}
        plain = {mutant.path: tree.read(mutant.path) or b"" for mutant in planted}
        kept = {mutant for built in last.values() for mutant in built.mutants}
        dropped = [mutant for built in last.values() for mutant in built.dropped]
        if (
            kept.issuperset(planted)
            and {*kept, *dropped}.issuperset(mutant for found in self.mutants.values() for mutant in found)
            and all(zlib.crc32(plain.get(path) or self.original(path)) == last[path].original for path in last)
            and all(
                self.original(path) == with_switches(plain[path], [m for m in planted if m.path == path])
                for path in plain
            )
        ):
            self.mutants = {path: built.mutants for path, built in last.items()}
            self.dropped, self._unplanted = dropped, plain

    def original(self, path: str) -> bytes:
        if path not in self._originals:
            file = self._root / path
            self._originals[path] = file.read_bytes() if file.exists() else None
        return self._originals[path] or b""

    def switched(self, planted: Iterable[Mutant]) -> dict[str, bytes]:
        """The files that hold switches."""
        on_disk = {mutant.path: self.original(mutant.path) for mutant in planted if is_switched(mutant)}
        return on_disk | {path: with_switches(self._plain(path), found) for path, found in self.mutants.items()}

    def write(self, files: Mapping[str, bytes]) -> None:
        """A file gets its old time back if it is as the last build saw it."""
        built = {}
        for path, content in files.items():
            file, original, last = self._root / path, self._plain(path), self._last.get(path)
            file.unlink(missing_ok=True)  # never write through a link
            file.write_bytes(content)
            if last and last.written == zlib.crc32(content):
                os.utime(file, ns=(last.modified, last.modified))
            dropped = [mutant for mutant in self.dropped if mutant.path == path]
            sums = zlib.crc32(original), zlib.crc32(content)
            built[path] = _Built(*sums, file.stat().st_mtime_ns, self.mutants.get(path, []), dropped)
        self._last = built
        self._record.write_bytes(msgspec.json.encode(built))

    def restore(self) -> None:
        self.write({path: content for path, content in self._originals.items() if content is not None})
        for path in (path for path, content in self._originals.items() if content is None):
            (self._root / path).unlink(missing_ok=True)

    def _plain(self, path: str) -> bytes:
        return self._unplanted.get(path) or self.original(path)

    def has_written(self, path: str) -> bool:
        return path in self._last

    def drop(self, errors: Iterable[Place]) -> bool:
        """Take out the switches that the errors point at, and say whether there were any."""
        keys = set()
        for path, line, column, form in errors:
            if suspects := {key_of(mutant) for mutant in self.mutants.get(path, ()) if form in ("", mutant.form)}:
                keys.add(blamed((self._root / path).read_bytes(), line, column, suspects))
        guilty = [mutant for found in self.mutants.values() for mutant in found if key_of(mutant) in keys]
        self.dropped += guilty
        self.mutants = {path: [m for m in found if m not in guilty] for path, found in self.mutants.items()}
        return bool(guilty)

    def turn_on(self, mutants: Iterable[Mutant], steps: int = 0) -> None:
        """With `steps`, a process that passes more switches than that ends itself as endless."""
        (self._out / "switches").write_text(" ".join(map(str, [steps, *map(key_of, mutants)])))
        (self._out / "heard").write_bytes(b"")

    def heard(self) -> Iterator[Heard]:
        for line in dict.fromkeys((self._out / "heard").read_text(errors="replace").splitlines()):
            with contextlib.suppress(ValueError):  # a line that a kill cut short
                event, key, who = line.split(" ", 2)
                yield Heard(event, int(key), who)
