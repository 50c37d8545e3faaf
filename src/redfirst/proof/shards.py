"""Spread one check over several machines.

A shard makes some of the runs and writes down their results. The merge is the ordinary check, which finds those
results instead of making them and makes any that it still lacks. So its verdict is that of a single machine.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from redfirst.errors import RedfirstError
from redfirst.policy.stored import write_whole
from redfirst.repo.trees import Tree

_NAME = re.compile(r"redfirst-shard-\d+-of-\d+\.msgpack")


class _File(Struct):
    version: Literal[1]
    index: int
    count: int
    base: str
    tree: str
    results: dict[str, Raw]


class Shards:
    """Shard `index` of `count`, or with neither, the merge of all that are in `folder`."""

    def __init__(self, folder: Path, index: int = 0, count: int = 0) -> None:
        self.folder = folder.resolve()
        self.index = index
        self.count = count
        self._results: dict[str, Raw] = {}

    def recall[T](self, key: str, kind: type[T]) -> T | None:
        return msgspec.msgpack.decode(self._results[key], type=kind) if key in self._results else None

    def remember(self, key: str, value: object) -> None:
        self._results[key] = Raw(msgspec.msgpack.encode(value))

    def leads(self, project: int) -> bool:
        """One shard a project makes the runs that only the judge needs."""
        return project % self.count == self.index - 1

    def share[T](self, items: Sequence[T], project: int) -> list[T]:
        """Dealt round the table, the lead last."""
        return [item for at, item in enumerate(items) if self.leads(project + at + 1)]

    def without_files(self, tree: Tree) -> Tree:
        """Some CI systems pass files on only inside the checkout. They are no part of the change."""
        ours = [path for path in tree.entries if _NAME.fullmatch(path.rpartition("/")[2])]
        committed = Tree(tree.repo, tree.repo.head()).entries if ours else {}
        if brought := next((path for path in ours if path in committed), ""):
            raise RedfirstError(f"{brought} is committed, and a change cannot bring its own results. Remove it")
        return tree.edited(dict.fromkeys(ours))

    def save(self, base: str, tree: str) -> None:
        content = msgspec.msgpack.encode(_File(1, self.index, self.count, base, tree, self._results))
        write_whole(self.folder / f"redfirst-shard-{self.index}-of-{self.count}.msgpack", content)

    def load(self, base: str, tree: str) -> None:
        files = {path: _read(path) for path in sorted(self.folder.rglob("*.msgpack")) if _NAME.fullmatch(path.name)}
        if not files:
            raise RedfirstError(f"there are no shards in {self.folder}. Run `check --shard I/N` first")
        for path, file in files.items():
            if (file.base, file.tree) != (base, tree):
                raise RedfirstError(
                    f"{path.name} is from another change: tree {file.tree[:7]} on base {file.base[:7]},"
                    f" and this is tree {tree[:7]} on base {base[:7]}. Run the shards again"
                )
        count, *others = sorted({file.count for file in files.values()})
        if others:
            raise RedfirstError(f"{self.folder} mixes shards of {count} with shards of {others[0]}. Keep one set")
        if missing := sorted(set(range(1, count + 1)) - {file.index for file in files.values()}):
            raise RedfirstError(f"shard {missing[0]}/{count} is missing from {self.folder}")
        for file in files.values():
            self._results = file.results | self._results


def _read(path: Path) -> _File:
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=_File)
    except msgspec.DecodeError as error:
        raise RedfirstError(f"{path.name} is damaged, or from another version of redfirst: {error}") from error
