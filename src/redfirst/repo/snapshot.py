"""Turn the work tree into a git tree without touching the user's index, refs or object store."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from redfirst.errors import GitError
from redfirst.model import digest
from redfirst.repo.git import Repo, join_z, split_z

MAX_FILE_BYTES = 500_000_000


@contextmanager
def temporary_index(repo: Repo, source: Path | None = None) -> Iterator[dict[str, str]]:
    import shutil  # a hook that finds nothing changed needs neither
    import tempfile

    (repo.state / "temp").mkdir(exist_ok=True)  # what a kill leaves there is swept up later
    with tempfile.TemporaryDirectory(dir=repo.state / "temp") as folder:
        index = Path(folder) / "index"
        if source and source.exists():
            # The modification time comes too: git uses it to catch a same-second, same-size edit.
            shutil.copy2(source, index)
        yield {"GIT_INDEX_FILE": str(index)}


class Snapshot:
    """The work tree as it is now. One `git status` gives the fingerprint; the tree is written on demand."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._index = _plain_index(repo)
        self._dirty: list[str] = []
        self.ignored: list[str] = []  # folders end in "/"
        self.edited = False  # whether a tracked file differs from HEAD
        try:
            status = repo.git(
                *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
                *("--ignored=matching", "--ignore-submodules=dirty"),
                env={"GIT_INDEX_FILE": str(self._index)},
            )
        except GitError:
            self._index.unlink(missing_ok=True)  # in case it is the copy that is damaged
            raise
        for entry in split_z(status):
            state, path = entry[:2], entry[3:]
            self.edited |= state not in ("!!", "??")
            if state == "!!":
                self.ignored.append(path)
            elif "U" in state or state in ("AA", "DD"):
                raise GitError(f"{path} has an unresolved merge conflict. Resolve it first")
            elif state[1] != " " and not path.endswith("/"):  # a folder here is a repository of its own
                self._dirty.append(path)
        inner = {path: Snapshot(module) for path, module in submodules(repo)}
        self._edited: dict[str, Snapshot] = {path: one for path, one in inner.items() if one.edited or one._edited}
        contents = [_content(repo.root / path) for path in self._dirty]
        self.fingerprint: str = digest(self._index.name, contents + [one.fingerprint for one in inner.values()])

    @cached_property
    def tree(self) -> str:
        with temporary_index(self._repo, self._index) as env:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self._repo.git(*update, stdin=join_z(self._dirty), env=env)
            return self._repo.text("write-tree", env=env)

    @cached_property
    def edited_submodules(self) -> dict[str, str]:
        """Those with uncommitted edits, which the tree does not show, each with a digest of its content."""
        return {path: digest(one.tree, ascii(one.edited_submodules)) for path, one in self._edited.items()}


def submodules(repo: Repo) -> Iterator[tuple[str, Repo]]:
    """Those that are checked out."""
    if (repo.root / ".gitmodules").is_file():
        listed = repo.git("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$", check=False)
        for path in (entry.partition("\n")[2] for entry in split_z(listed)):
            if repo.root in (folder := (repo.root / path).resolve()).parents and (folder / ".git").exists():
                yield path, Repo(folder)


def _content(path: Path) -> str:
    found = hashlib.sha256(os.fsencode(path))
    if path.is_symlink():
        found.update(os.fsencode(path.readlink()))
    elif path.is_file():
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            raise GitError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Commit it or add it to .gitignore")
        with path.open("rb") as file:
            found.update(b"%o" % status.st_mode + hashlib.file_digest(file, "sha256").digest())
    elif path.exists():
        found.update(b"%d" % path.stat().st_mtime_ns)
    return found.hexdigest()


def _plain_index(repo: Repo) -> Path:
    """A copy of the user's index without the bits that hide edits, kept until that index changes."""
    source = repo.git_dir / "index"
    status = source.stat() if source.exists() else None
    stamp = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    folder = repo.git_dir / "redfirst" / "index"
    kept = folder / digest(stamp)
    if kept.exists():
        return kept
    import shutil

    with temporary_index(repo, source) as env:
        entries = [(entry[0], entry[2:]) for entry in split_z(repo.git("ls-files", "-vz", env=env))]
        sparse = repo.text("config", "--local", "--bool", "core.sparseCheckout", check=False) == "true"
        sparse = sparse or (repo.git_dir / "info" / "sparse-checkout").exists()
        skipped = [path for tag, path in entries if tag in "Ss"]
        # What a sparse checkout leaves out is not deleted, so those entries keep their bit.
        shown = [path for path in skipped if not sparse or os.path.lexists(repo.root / path)]
        assumed = [path for tag, path in entries if tag.islower()]
        for flag, paths in (("--no-skip-worktree", shown), ("--no-assume-unchanged", assumed)):
            if paths:
                repo.git("update-index", flag, "-z", "--stdin", stdin=join_z(paths), env=env)
        folder.mkdir(parents=True, exist_ok=True)
        if len(shown) < len(skipped):  # a left-out file can appear with no change to the index
            kept = folder / digest(stamp, shown, "sparse")
        for old in sorted(folder.iterdir(), key=_age)[:-8]:
            old.unlink(missing_ok=True)
        if status:
            shutil.copy2(env["GIT_INDEX_FILE"], draft := folder / f"{kept.name}.{os.getpid()}")
            draft.replace(kept)
    return kept


def _age(path: Path) -> float:
    try:
        return path.stat().st_ctime
    except FileNotFoundError:  # another check removed it
        return 0.0
