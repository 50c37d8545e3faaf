"""Keep redfirst's own object store from growing without end."""

import contextlib
import re
import shutil
import time

from redfirst.repo.git import Repo

OBJECT_BYTES = 200_000_000
_IN_USE_SECONDS = 2 * 3600  # a check that is under way has told nobody of its trees
_HOLDERS = ("redfirst/tasks/*.json", "redfirst/sessions/*/session.json", "worktrees/*/redfirst/sessions/*/session.json")


def sweep(repo: Repo) -> bool:
    """Past the cap, remove the snapshots that no task or chat holds. Whether any went."""
    recent = time.time() - _IN_USE_SECONDS
    stamp = repo.state / "swept"
    if stamp.exists() and stamp.stat().st_mtime > recent:
        return False
    stamp.touch()
    with contextlib.suppress(FileNotFoundError):  # another check is at work
        for left in repo.state.glob("temp/*"):
            if left.stat().st_mtime < recent:
                shutil.rmtree(left, ignore_errors=True)
    if int(repo.text("count-objects").split()[2]) * 1024 <= OBJECT_BYTES:
        return False
    files = (file for pattern in _HOLDERS for file in repo.common_dir.glob(pattern))
    roots = {name for file in files for name in re.findall(rb'"([0-9a-f]{40}|[0-9a-f]{64})"', file.read_bytes())}
    options = ("--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    held = set(repo.git("rev-list", *options, stdin=b"".join(name + b"\n" for name in roots)).decode().split())
    went = False
    for file in repo.objects.glob("??/*"):
        with contextlib.suppress(FileNotFoundError):
            if file.parent.name + file.name not in held and file.stat().st_mtime < recent:
                file.unlink()
                went = True
    return went
