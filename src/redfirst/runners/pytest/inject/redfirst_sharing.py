"""Notice tests that could collide with a copy of themselves, since a collision would look like a kill."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from redfirst_probe import ORDERS

# These talk to their servers from C, where no audit event is raised.
_NATIVE_DRIVERS = ("psycopg", "psycopg2", "MySQLdb", "pyodbc", "oracledb", "grpc", "zmq", "confluent_kafka")
_EVENTS = {"open", "os.mkdir", "socket.bind", "socket.connect", "sqlite3.connect", "subprocess.Popen", "os.system"}
_PRIVATE = (os.environ.get("TMPDIR", "/dev/"), ORDERS["out"], "/dev/")
_WRITING = os.O_WRONLY | os.O_RDWR
_seen: list[bool] = []


def watch() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, args: Any) -> None:
    if event in _EVENTS and not _seen and _is_shared(event, args):
        _seen.append(True)


def _is_shared(event: str, args: Any) -> bool:
    if event.startswith("socket"):
        address = args[1]
        if not isinstance(address, tuple):
            return not str(address).startswith(_PRIVATE)
        return bool(address[1:]) and 0 < address[1] < 32768  # ports above that are handed out by the system
    if event in ("subprocess.Popen", "os.system"):
        return True
    if isinstance(args[0], int) or (event == "open" and not args[2] & _WRITING):
        return False
    path = os.fsdecode(args[0])
    if not path or "memory" in path or "__pycache__" in path or ".hypothesis" in path:
        return False
    return not (os.path.abspath(path).startswith(_PRIVATE) or (event == "os.mkdir" and os.path.isdir(path)))


def ignore() -> None:
    """An audit hook cannot be removed."""
    _EVENTS.clear()


def drain() -> bool:
    """Whether anything shared was used since the last call."""
    return bool(_seen and _seen.pop())


def uses_database() -> bool:
    return any(name in sys.modules for name in _NATIVE_DRIVERS)


def descriptors() -> dict[int, os.stat_result]:
    """Those that are open, which a fork would share. Linux only."""
    found = {}
    for number in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            found[number] = os.fstat(number)
    return found
