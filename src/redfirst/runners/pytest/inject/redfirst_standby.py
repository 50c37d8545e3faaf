"""Leave a copy of the collected session waiting, so that sabotage need not start pytest and collect again."""

from __future__ import annotations

import _socket  # suites that must stay offline replace what is in `socket`
import contextlib
import marshal
import os
import select
import signal
import stat
import sys
from collections.abc import Callable

import redfirst_probe
import redfirst_sharing
from redfirst_probe import ORDERS


def leave(serve: Callable[[], None]) -> None:
    """Returns at once. The copy calls `serve` if redfirst asks it to."""
    if sys.platform != "linux" or not _is_separable():
        return
    with contextlib.suppress(Exception), contextlib.closing(_socket.socket(_socket.AF_UNIX)) as line:
        line.connect(ORDERS["standby"])
        if middle := os.fork():
            os.waitpid(middle, 0)
            return
        try:
            # Forked twice, so that no test finds it among its children, and in a group that outlives this run.
            os.setsid()
            _drop_pipes()
            if not os.fork():
                _wait(line, serve)
        finally:
            os._exit(0)


def _is_separable() -> bool:
    """Whether a copy would miss no thread, hold no lock or connection, and be slowed by no tracer."""
    monitors = getattr(sys, "monitoring", None)
    if sys.gettrace() or (monitors and monitors.get_tool(monitors.COVERAGE_ID)):
        return False
    if not os.path.isdir("/proc/self/task") or len(os.listdir("/proc/self/task")) > 1:
        return False
    others = [status for number, status in redfirst_sharing.descriptors().items() if not redfirst_probe.owns(number)]
    return not any(stat.S_ISSOCK(one.st_mode) or (stat.S_ISREG(one.st_mode) and one.st_nlink) for one in others)


def _drop_pipes() -> None:
    """Whatever reads this run's output waits until every writer has gone."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for number, status in redfirst_sharing.descriptors().items():
        if stat.S_ISFIFO(status.st_mode):
            os.dup2(nowhere, number)


def _wait(line: _socket.socket, serve: Callable[[], None]) -> None:
    if not line.recv(1):
        return
    try:
        if not (server := os.fork()):
            line.close()
            with open(os.environ["REDFIRST_ORDERS"], "rb") as file:
                ORDERS.update(marshal.load(file))
            _confine()
            redfirst_sharing.ignore()
            serve()
            os._exit(0)
        while not select.select([line], [], [], 0.005)[0] and not os.waitpid(server, os.WNOHANG)[0]:
            pass
    finally:
        os.killpg(0, signal.SIGKILL)


def _confine() -> None:
    import runpy

    runpy.run_path(ORDERS["landlock"])["confine"](ORDERS["writable"])
