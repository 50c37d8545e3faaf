"""The user's repository, read through the git CLI. New objects go to a store of our own."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from redfirst.errors import GitError

# Set by git for its hooks. Inherited, they would point our commands and the tests at the user's index.
_LOCATION_VARIABLES = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}
# These would change what our own commands mean. Some editors set them for every git hook.
_OVERRIDES = re.compile(r"GIT_(DIFF_OPTS|\w+_PATHSPECS)")
_SETTINGS = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "gc.auto=0",
    "index.sparse=false",
    "maintenance.auto=false",
    "submodule.recurse=false",
]
_LOST = re.compile(r"(unable to read|bad( tree)? object|not a tree object|invalid object)\b.*([0-9a-f]{40}|object$)")
LOST = "If `git gc` has removed part of a snapshot, begin a new chat, or drop the task and begin it again"
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}


def split_z(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_z(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))


def _cause(complaint: str) -> str:
    """Git's first error, which may come after warnings, and the way out where there is one."""
    errors = re.findall(r"^(?:fatal|error): (.*)", complaint, re.MULTILINE)
    cause: str = errors[0] if errors else complaint.strip().partition("\n")[0]
    if trust := re.search(r"git config --global --add safe\.directory .*", complaint):
        return f"{cause}. If you trust its owner, run `{trust[0]}`"
    return f"{cause}. {LOST}" if _LOST.search(cause) else cause


class Repo:
    def __init__(self, start: Path) -> None:
        self._env = {name: value for name, value in clean_environment().items() if not _OVERRIDES.fullmatch(name)}
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        self.root = start
        try:
            found = self.text("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        except GitError as error:
            if "not a git repository" in str(error):
                raise GitError(f"{start} is not in a git repository") from error
            raise
        if found.startswith("--"):  # git repeats an option that it does not know
            raise GitError(f"redfirst needs git 2.31 or later, and this is {self.text('version')}")
        if found.count("\n") != 2:
            raise GitError(f"the path {str(start)!r} has a line break in it. Rename the folder")
        self.root, self.git_dir, self.common_dir = map(Path, found.split("\n"))
        self.state = self.common_dir / "redfirst"
        self.objects = self.state / "objects"
        alternates = self.objects / "info" / "alternates"
        if not alternates.exists() or not alternates.stat().st_size:
            alternates.parent.mkdir(parents=True, exist_ok=True)
            alternates.write_text("../../objects\n")
        self._env["GIT_OBJECT_DIRECTORY"] = str(self.objects)

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        check: bool = True,
        settings: Iterable[str] = (),
        into: IO[bytes] | None = None,
        holding: Sequence[int] = (),
    ) -> bytes:
        """Output of any size can go `into` a file. Git inherits the locks that it is `holding`."""
        options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *options, *args],
                cwd=cwd or self.root,
                env={**self._env, **(env or {})},
                input=stdin,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=holding,
            )
        except FileNotFoundError as error:
            raise GitError(f"cannot run git: {error.filename} was not found") from error
        if check and done.returncode:
            cause = _cause(done.stderr.decode(errors="replace")) or f"exit {done.returncode}"
            raise GitError(f"git {args[0]} failed: {cause}")
        return done.stdout or b""

    def text(self, *args: str, env: Mapping[str, str] | None = None, check: bool = True) -> str:
        return os.fsdecode(self.git(*args, env=env, check=check)).removesuffix("\n")

    def resolve(self, name: str) -> str:
        """The object that `name` means, or "" if there is none."""
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", name, check=False)

    def head(self) -> str:
        for marker, operation in _UNFINISHED.items():
            if (self.git_dir / marker).exists():
                raise GitError(f"a {operation} is in progress. Finish it, or run `git {operation} --abort`")
        if commit := self.resolve("HEAD^{commit}"):
            return commit
        raise GitError("this repository has no commits, so there is nothing to compare with. Commit once first")

    def base(self, given: str | None) -> str:
        """What a change is measured from: `given`, else the merge base with the default branch."""
        head = self.head()
        shallow = (self.common_dir / "shallow").exists()
        deepen = "this is a shallow clone without {}. Run `git fetch --unshallow`"
        if given:
            if base := self.resolve(f"{given}^{{commit}}") or self.resolve(f"{given}^{{tree}}"):
                return base
            raise GitError(deepen.format(f"the base {given!r}") if shallow else f"unknown base {given!r}")
        tips = self._default_tips()
        defaults = list(tips)
        if not defaults:
            if shallow:
                raise GitError(deepen.format("the default branch") + ", or pass --base")
            return head
        if head in tips.values():
            return head
        # With several refs this is the newest fork point, whichever of the local and remote branch is ahead.
        if base := self.text("merge-base", head, *defaults, check=False):
            return base
        if shallow:
            raise GitError(deepen.format(f"the merge base with {defaults[0]}"))
        raise GitError(f"HEAD shares no history with {defaults[0]}. Pass --base")

    def default_branches(self) -> list[str]:
        """The local and remote refs of the default branch."""
        return list(self._default_tips())

    def _default_tips(self, names: Sequence[str] = ("main", "master", "trunk", "develop")) -> dict[str, str]:
        """The commit of each ref. One call of git does for the usual names."""
        choices = {name: [f"refs/heads/{name}", f"refs/remotes/origin/{name}"] for name in names}
        asked = ("refs/remotes/origin/HEAD", *(ref for refs in choices.values() for ref in refs))
        listed = self.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *asked)
        rows = {ref: rest for ref, *rest in (line.split(" ") for line in listed.split("\n"))}
        named = rows.get(asked[0], [""])[-1].removeprefix("refs/remotes/origin/")
        if named and named not in choices:
            return self._default_tips([named, *names])
        tips = ({ref: rows[ref][0] for ref in choices.get(name, ()) if ref in rows} for name in (named, *names))
        return next(filter(None, tips), {})

    def log_size(self) -> int:
        """Of HEAD's reflog: its bytes, which need no git command, or in a reftable its entries."""
        if (self.common_dir / "reftable").exists():
            return int(self.text("rev-list", "--walk-reflogs", "--count", "HEAD", "--", check=False) or 0)
        log = self.git_dir / "logs" / "HEAD"
        return log.stat().st_size if log.exists() else 0

    def work_trees(self) -> list[Path]:
        """This work tree, then the main one if this is a linked one."""
        main = self.common_dir.parent
        return [self.root] if self.common_dir.name != ".git" or main == self.root else [self.root, main]
