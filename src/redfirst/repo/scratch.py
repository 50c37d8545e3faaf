"""Reusable checkouts for experiments. They live in the user's cache folder, where no runner that searches
parent folders for its config can find the real work tree."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from redfirst.errors import GitError
from redfirst.model import digest
from redfirst.repo import slots
from redfirst.repo.carried import Carried, is_inside
from redfirst.repo.git import Repo, join_z, split_z
from redfirst.repo.slots import clear
from redfirst.repo.trees import SUBMODULE


class Checkout:
    def __init__(self, repo: Repo, slot: Path, lock: int) -> None:
        self._repo = repo
        self._lock = lock
        self._slot = slot
        self.root = slot / "tree" / repo.root.name
        self.out = slot / "out"  # for result files; emptied before each run
        self.kept = slot / "kept"  # for a runner's own caches
        self.temp = slots.new_temp(slot)
        self._head = repo.resolve("HEAD") + "\n"
        self._overlay: list[str] = []
        self._settings = _lfs_settings(repo, slot / "lfs")

    def show(self, tree: str, carried: Carried, overlay: Mapping[str, bytes], keep: Sequence[str]) -> list[str]:
        """Make the checkout hold `tree` under `overlay`, and return the paths whose content may have changed.

        `keep` has the patterns of build caches that stay. Whatever else an earlier run left is removed.
        """
        try:
            touched = self._switch(tree, carried, keep)
        except GitError, OSError:  # a test, or a kill half-way, damaged it
            clear(self.root)
            touched = self._switch(tree, carried, keep)
        # The journal comes first, so that an overlay never outlives a killed check.
        self._journal.write_bytes(join_z([*touched, *overlay]))
        for path, content in overlay.items():
            if not is_inside(self.root, path):
                raise GitError(f"{path} lies behind a symbolic link, so it cannot be changed in a scratch checkout")
            file = self.root / path
            mode = file.stat().st_mode if file.exists() else 0o644
            file.unlink(missing_ok=True)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(mode)
        for folder in (self.out, self.temp):
            clear(folder)
            folder.mkdir(mode=0o700, exist_ok=True)
        self.kept.mkdir(exist_ok=True)
        self._overlay = list(overlay)
        return [*touched, *overlay]

    def settle(self) -> None:
        """Record that a run has seen the last `show` through, so only its overlay is left to undo."""
        self._journal.write_bytes(join_z(self._overlay))

    @property
    def _journal(self) -> Path:
        return self._slot / "journal"

    def _switch(self, tree: str, carried: Carried, keep: Sequence[str]) -> list[str]:
        index = self.root / ".git" / "index"
        if not index.exists():
            clear(self.root)
        self._pose_as_repository()
        index.with_suffix(".lock").unlink(missing_ok=True)
        # The user's git directory brings their line-ending and filter settings; only our index is written.
        env = {"GIT_DIR": str(self._repo.git_dir), "GIT_WORK_TREE": str(self.root), "GIT_INDEX_FILE": str(index)}

        def git(*args: str) -> bytes:
            return self._repo.git(*args, env=env, cwd=self.root, settings=self._settings, holding=[self._lock])

        touched = split_z(self._journal.read_bytes()) if self._journal.exists() else []
        for path in touched:
            if is_inside(self.root, path):
                (self.root / path).unlink(missing_ok=True)
        if index.exists():
            touched += split_z(git("diff-index", "--name-only", "-z", "--ignore-submodules", tree))
            self._journal.write_bytes(join_z(touched))
        if touched or not index.exists():
            git("read-tree", "--reset", "-u", tree)
        linked = ["/" + re.sub(r"([^\w/])", r"\\\1", path) for path in carried.links]
        others = split_z(git("ls-files", "-oz", *(f"--exclude={pattern}" for pattern in (*keep, *linked))))
        tracked: set[str] = set()
        for entry in split_z(git("ls-files", "-sz")) if carried.copies or (self.root / ".gitmodules").exists() else ():
            tracked.add(path := entry.partition("\t")[2])
            if entry.startswith(SUBMODULE):  # git does not look inside
                others += (
                    os.path.relpath(f"{top}/{name}", self.root)
                    for top, _, names in os.walk(self.root / path)
                    for name in names
                )
        for path in others:
            if path not in carried.copies:
                self._remove(self.root / path)
                touched.append(path)
        carried.place(self._repo.root, self.root, tracked)
        return list(dict.fromkeys(touched))

    def _remove(self, path: Path) -> None:
        if path.is_dir() and not path.is_symlink():
            clear(path)
        else:
            path.unlink()
        with contextlib.suppress(OSError):
            os.removedirs(path.parent)

    def _pose_as_repository(self) -> None:
        """Tests and build tools that ask git for the version or the top folder get an answer."""
        folder = self.root / ".git"
        for name in ("objects/info", "refs"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        head = self._head
        if not (folder / "HEAD").exists() or (folder / "HEAD").read_text() != head:
            (folder / "objects/info/alternates").write_bytes(os.fsencode(self._repo.objects))
            tags = self._repo.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
            (folder / "packed-refs").write_bytes(tags)
            if (self._repo.common_dir / "shallow").exists():
                shutil.copy(self._repo.common_dir / "shallow", folder)
            if len(head.strip()) == 64:
                (folder / "config").write_text(
                    "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
                )
            (folder / "HEAD").write_text(head)


@contextlib.contextmanager
def checkout(repo: Repo) -> Iterator[Checkout]:
    """A checkout that no other process or thread is using."""
    name = digest(ascii(repo.root))[:12]
    with slots.claimed(name) as (slot, lock):
        yield Checkout(repo, slot, lock)


def _lfs_settings(repo: Repo, file: Path) -> list[str]:
    """What the user has not downloaded from Git LFS stays a pointer here too. A long list needs a file."""
    if not (repo.common_dir / "lfs").exists():
        return []
    paths = split_z(repo.git("ls-files", "-z", ":(attr:filter=lfs)"))
    if not (left := [path for path in paths if not _is_downloaded(repo.root / path)]):
        return []
    patterns = ["*"] if left == paths else ["/" + re.sub(r"[^\w/.-]", "?", path) for path in left]
    file.write_bytes(os.fsencode(f"[lfs]\nfetchexclude = {','.join(patterns)}\n"))
    return [f"include.path={file}"]


def _is_downloaded(file: Path) -> bool:
    return file.is_file() and (
        file.stat().st_size > 1024 or not file.read_bytes().startswith(b"version https://git-lfs")
    )
