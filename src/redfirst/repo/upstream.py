"""Bring other people's changes into a base, so that an agent answers only for its own."""

import re
import tempfile
from pathlib import Path

from redfirst.errors import GitError
from redfirst.repo.git import Repo
from redfirst.repo.trees import Entry, Tree

# Reflog entries that move HEAD to a commit which was already there.
_MOVES = re.compile(r"checkout:|reset:|.*: Fast-forward|(rebase|pull).*\((start|abort)\)|rebase: fast-forward")
_FINISHES = re.compile(r"(rebase|pull).*\(finish\)")


def take_in(repo: Repo, base: str, old: str, new: str) -> str:
    """`base` with the change from `old` to `new`. Where the two clash, a file stays as the base has it."""
    ours, before, after = Tree(repo, base), Tree(repo, old), Tree(repo, new)
    if base == old:
        return new
    edits: dict[str, Entry | bytes | None] = {}
    own = {change.path: change.new for change in ours.differences(before)}
    for change in after.differences(before):
        path, was, now = change.path, change.old, change.new
        if path not in own:
            edits[path] = now
        elif own[path] and was and now and (merged := _merge(repo, path, ours, before, after)) is not None:
            edits[path] = merged
    return ours.edited(edits).name


def arrivals(repo: Repo, start: str, since: int) -> tuple[str, str] | None:
    """The change, as two commits, that merges, rebases and checkouts have brought in since HEAD was `start`."""
    head = repo.resolve("HEAD^{commit}")
    if not start or head == start:
        return None
    log = _reflog(repo, since, "HEAD")
    if not log or log[0][0] != head:
        return None  # with no record of which commits were made here, all count as the agent's
    own = {commit for commit, action in log if not _MOVES.match(action) and not _FINISHES.match(action)}
    own |= {commit for commit, action in _reflog(repo, since, "--remotes") if action.startswith("update by push")}
    branch = repo.text("symbolic-ref", "--quiet", "HEAD", check=False)
    shared = ["--remotes", *(ref for ref in repo.default_branches() if ref != branch)]
    private = set(repo.text("rev-list", head, f"^{start}", "--not", *shared).split())
    fork = repo.text("merge-base", start, head, check=False)
    history = repo.text("rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", head, f"^{start}")
    newest, agents = "", set[str]()
    for made, commit, *parents in map(str.split, history.splitlines()):
        if commit in own or agents.intersection(parents) or (commit in private and int(made) >= since):
            agents.add(commit)
        else:
            newest = commit
    switched = any(action.startswith("checkout:") and commit not in (start, *agents) for commit, action in log)
    if switched and fork and fork != start and not any(_FINISHES.match(action) for _, action in log):
        return start, newest or fork
    fork = newest and repo.text("merge-base", start, newest, check=False)
    return (fork, newest) if fork else None


def parked(repo: Repo, offset: int) -> list[str]:
    """The branches that hold commits which were made here, past this offset in HEAD's log, and which HEAD lacks."""
    log = repo.git_dir / "logs" / "HEAD"
    count = log.read_bytes()[offset:].count(b"\n") if log.exists() else repo.log_size() - offset
    made = [commit for commit, action in _reflog(repo, 0, "HEAD")[:count] if action.startswith("commit")]
    asked = ("for-each-ref", "--format=%(refname:short)", "--no-merged=HEAD", *(f"--contains={one}" for one in made))
    return repo.text(*asked, "refs/heads", check=False).split() if made else []


def _reflog(repo: Repo, since: int, refs: str) -> list[tuple[str, str]]:
    lines = repo.text("log", "-g", "--date=unix", "--no-show-signature", "--format=%H %gd %gs", refs, "--", check=False)
    entries = re.findall(r"^(\w+) \S+@\{(\d+)\} (.*)", lines, re.MULTILINE)
    return [(commit, action) for commit, when, action in entries if int(when) >= since]


def _merge(repo: Repo, path: str, *trees: Tree) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="redfirst-") as folder:
        files = [Path(folder, str(number)) for number in range(len(trees))]
        for file, tree in zip(files, trees, strict=True):
            file.write_bytes(tree.read(path) or b"")
        try:
            return repo.git("merge-file", "--stdout", *map(str, files))
        except GitError:
            return None
