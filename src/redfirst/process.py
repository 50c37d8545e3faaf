"""Run a project's commands so that they can be timed out, confined, and never outlive redfirst."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from redfirst import landlock
from redfirst.errors import RunnerError
from redfirst.threads import beside

OUTPUT_BYTES = 2_000_000  # only the end of endless output is kept
FREE_BYTES = 100_000_000  # or a twentieth of a small disk

# A group's minder waits on a pipe from us. However we end, the pipe closes and the group dies.
_MINDER = 'read _; kill -s KILL -- "-$1" 2>/dev/null'
_running: set[int] = set()


class Done(Struct):
    code: int
    output: str
    timed_out: bool = False


def run(
    command: Sequence[str] | str,
    cwd: Path,
    env: Mapping[str, str],
    *,
    expired: Callable[[], bool],
    writable: Sequence[Path] | None = None,
) -> Done:
    """Run to the end, or until `expired` says so. With `writable`, only those folders can be changed."""
    argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
    disks = [cwd, Path(env.get("TMPDIR") or cwd)]
    _require_room(disks)
    child = _start(argv, cwd, env, writable)
    assert child.stdout
    _running.add(child.pid)
    minder = subprocess.Popen(
        ["sh", "-c", _MINDER, "sh", str(child.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    output = bytearray()
    with child, minder, contextlib.ExitStack() as ending:
        ending.callback(_running.discard, child.pid)
        pipe = child.stdout.fileno()

        def has_ended() -> bool:
            if select.select([pipe], [], [], 0.05)[0]:
                output.extend(chunk := os.read(pipe, 1 << 16))
                del output[:-OUTPUT_BYTES]
                if not chunk:
                    time.sleep(0.001)
            return child.poll() is not None  # a server left running by the tests keeps the pipe open

        timed_out = wait(has_ended, expired, disks)
        if select.select([pipe], [], [], 0)[0]:
            output += os.read(pipe, 1 << 20)
    return Done(child.returncode, output.decode(errors="replace"), timed_out)


def wait(has_ended: Callable[[], bool], expired: Callable[[], bool], disks: Sequence[Path]) -> bool:
    """Whether the time ran out first. `has_ended` blocks for a moment."""
    timed_out, looked = False, 0.0
    while not has_ended() and not (timed_out := expired()):
        if time.monotonic() > looked + 0.02:  # a runner keeps a test's output in a file, however endless
            looked = time.monotonic()
            _require_room(disks)
    _require_room(disks)
    return timed_out


def _require_room(folders: Sequence[Path]) -> None:
    """On a full disk any test can fail, and that would pass for a kill or for a test that was red first."""
    for folder in filter(os.path.isdir, folders):
        disk = os.statvfs(folder)
        free, needed = disk.f_bavail * disk.f_frsize, min(FREE_BYTES, disk.f_blocks * disk.f_frsize // 20)
        if free < needed or disk.f_favail < min(1000, disk.f_files // 20):
            raise RunnerError(
                f"the disk of {folder} is all but full. Make room, or look for a test that writes without end"
            )


def kill_all() -> None:
    """End the commands that other threads are waiting for."""
    for group in list(_running):
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def _start(
    argv: list[str], cwd: Path, env: Mapping[str, str], writable: Sequence[Path] | None
) -> subprocess.Popen[bytes]:
    def start() -> subprocess.Popen[bytes]:
        if writable is not None:
            landlock.confine(writable)
        return subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    try:
        # Landlock binds the calling thread and its children for good, so a throwaway thread starts the command.
        return beside(start)()
    except OSError as error:
        raise RunnerError(f"cannot start {argv[0]}: {error.strerror}") from error
