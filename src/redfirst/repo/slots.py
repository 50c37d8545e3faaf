"""The folders that hold scratch checkouts: who has which, and how many are kept."""

import contextlib
import fcntl
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

KEPT_CHECKOUTS = 24
KEPT_DAYS = 14
KEPT_BYTES = 10_000_000_000
_MEASURED_SECONDS = 600  # how long a size is believed, since measuring reads every file's entry


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "redfirst"


@contextlib.contextmanager
def claimed(name: str) -> Iterator[tuple[Path, int]]:
    """The first free slot of that name, and its lock. A child that inherits it keeps the slot if we are killed."""
    slots = (cache_home() / f"{name}-{number}" for number in itertools.count())
    slot, lock = next((slot, lock) for slot in slots if (lock := _claim(slot)))
    with lock:
        try:
            yield slot.resolve(), lock.fileno()
        finally:
            _drop_temp(slot)
            os.utime(lock.fileno())
    with contextlib.suppress(OSError):  # another check may be pruning too
        _prune(spared=(f"{name}-0", f"{name}-1"))


def new_temp(slot: Path) -> Path:
    """A short path, since socket names are limited. The link lets the next check clear up after a killed one."""
    _drop_temp(slot)
    folder = Path(tempfile.mkdtemp(prefix="rf-")).resolve()
    (slot / "temp").symlink_to(folder)
    return folder


def clear(folder: Path) -> None:
    """Remove it, with any folders that a test left read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        subprocess.run(["find", folder, "-type", "d", "-exec", "chmod", "u+rwx", "{}", ";"], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def _prune(spared: tuple[str, ...]) -> None:
    """Remove idle slots past a cap, the least recently used first. Those just used stay, for their builds."""
    slots = [(lock.stat().st_mtime, lock.parent) for lock in cache_home().glob("*/lock")]
    total = 0
    for rank, (used, slot) in enumerate(sorted(slots, key=lambda one: (one[1].name not in spared, -one[0]))):
        size = _size(slot, used)
        over = rank >= KEPT_CHECKOUTS or time.time() - used > KEPT_DAYS * 86400 or total + size > KEPT_BYTES
        if over and slot.name not in spared and (lock := _claim(slot)):
            with lock:
                _drop_temp(slot)
                for part in (slot / "tree", slot / "kept", slot):  # the lock goes last
                    clear(part)
        else:
            total += size


def _size(slot: Path, used: float) -> int:
    note = slot / "size"
    measured = note.stat().st_mtime if note.exists() else 0
    if measured <= used and time.time() > measured + _MEASURED_SECONDS:
        note.write_bytes(subprocess.run(["du", "-sk", slot], capture_output=True).stdout.partition(b"\t")[0])
    return int(note.read_bytes() or 0) * 1024


def _claim(slot: Path) -> IO[bytes] | None:
    slot.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.ExitStack() as stack, contextlib.suppress(BlockingIOError, FileNotFoundError):
        lock = stack.enter_context((slot / "lock").open("ab"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(lock.fileno()), (slot / "lock").stat()):  # else it was pruned meanwhile
            stack.pop_all()
            return lock
    return None


def _drop_temp(slot: Path) -> None:
    link = slot / "temp"
    if link.is_symlink():
        clear(link.readlink())
        link.unlink()
