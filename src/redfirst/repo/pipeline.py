"""What a CI job is about: the branch that its change is meant for, and the history needed to find the merge base."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from redfirst.errors import GitError
from redfirst.repo.git import Repo, clean_environment

_DEEPER = ("--deepen=64", "--deepen=1024", "--unshallow")


class Target(NamedTuple):
    base: str  # the merge base
    tip: str  # its policy judges, so that branching from an old commit revives no dropped key or looser config


def in_pipeline() -> bool:
    """`CI` alone says too little: agent hosts and test tools set it to keep commands from prompting."""
    return "true" in (os.environ.get("GITHUB_ACTIONS"), os.environ.get("GITLAB_CI"))


def change_name(repo: Repo) -> str:
    """The same for every run on one pull request. A push to the default branch is a change of its own."""
    branch = _variable("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
    number = _event().get("number") or _variable("CI_MERGE_REQUEST_IID")
    return f"#{number}" if number else branch or _pushed_branch(other_than=_default_branch()) or repo.head()


def find_target(repo: Repo, given: str | None) -> Target:
    """Fetches what a shallow clone lacks. It moves no ref."""
    head, name = repo.head(), given or _named_target()
    tip = _tip(repo, name)
    if tip == head and not given and _requested_branch():
        raise GitError("HEAD is the target branch, and holds nothing of the pull request. Check out the request itself")
    for step in (*_DEEPER, None):
        # With no branch to compare with, the change is the last commit.
        own = tip == head and not given
        base = repo.resolve(f"{head}^") if own else repo.text("merge-base", head, tip, check=False)
        if base:
            return Target(base, base if own else tip)
        if not (step and _is_shallow(repo)):
            break
        if _fetch(repo, step, tip, head).returncode:  # the job itself may have made HEAD
            _require(_fetch(repo, step, tip), "more history")
    raise GitError(f"HEAD shares no earlier commit with {name}, so there is nothing to compare with. Pass --base")


def _named_target() -> str:
    event, default = _event(), _default_branch()
    if branch := _requested_branch():
        return f"refs/heads/{branch}"
    if queued := event.get("merge_group", {}).get("base_sha"):
        return str(queued)
    before = str(event.get("before") or _variable("CI_COMMIT_BEFORE_SHA"))
    if before.strip("0") and not _pushed_branch(other_than=default):
        return before
    return f"refs/heads/{default}" if default else "HEAD"


def _tip(repo: Repo, name: str) -> str:
    """A branch is looked up on the remote, since a runner's reused clone may hold an old copy of it."""
    named = name != "HEAD" and not name.startswith("refs/heads/")
    if named and (known := repo.resolve(f"{name}^{{commit}}")):
        return known
    ref = f"refs/heads/{name.removeprefix('origin/')}" if named else name
    if re.fullmatch(r"[0-9a-f]{40,64}", name):
        tip = name
    else:
        listed = _git(repo, "ls-remote", "origin", ref)
        rows = (line.split("\t") for line in listed.stdout.splitlines())
        tip = next((commit for commit, found in rows if found == ref), "")
        if not tip and listed.returncode:  # no credentials are left, or there is no remote
            branch = ref.removeprefix("refs/heads/")
            copies = repo.default_branches()[::-1] if ref == "HEAD" else [f"refs/remotes/origin/{branch}", ref]
            if tip := next(filter(None, map(repo.resolve, copies)), ""):
                return tip
            _require(listed, name)
        if not tip:
            raise GitError(f"unknown base {name!r}: neither this clone nor `origin` has it")
    if not repo.resolve(f"{tip}^{{commit}}"):
        _require(_fetch(repo, "--depth=1" if _is_shallow(repo) else "--quiet", tip), name)
    return tip


def _is_shallow(repo: Repo) -> bool:
    return (repo.common_dir / "shallow").exists()


def _fetch(repo: Repo, depth: str, *commits: str) -> subprocess.CompletedProcess[str]:
    quiet = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
    return _git(repo, "fetch", *quiet, depth, "origin", *dict.fromkeys(commits))


def _git(repo: Repo, *args: str) -> subprocess.CompletedProcess[str]:
    """Not `repo.git`: fetched history must go to the clone's own object store, which its `shallow` file describes."""
    env = clean_environment() | {"GIT_TERMINAL_PROMPT": "0"}
    return subprocess.run(["git", *args], cwd=repo.root, env=env, capture_output=True, text=True, errors="replace")


def _require(done: subprocess.CompletedProcess[str], what: str) -> None:
    if done.returncode:
        said = done.stderr.strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"cannot fetch {what} from `origin`: {said}. Check out the whole history, or pass --base")


def _requested_branch() -> str:
    return _variable("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


def _default_branch() -> str:
    return str(_event().get("repository", {}).get("default_branch") or _variable("CI_DEFAULT_BRANCH"))


def _pushed_branch(other_than: str) -> str:
    branch = _variable("GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")
    return "" if branch == other_than else branch


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


def _event() -> dict[str, Any]:
    path = _variable("GITHUB_EVENT_PATH")
    return msgspec.json.decode(Path(path).read_bytes(), type=dict[str, Any]) if os.path.isfile(path) else {}
