"""The fast path: with the tests collected once, each mutant meets only the rows that reach it.

Mutants share one warm fork for as long as each result proves itself. A kill does so when the test then passes with
the switch off and fails again with it on. Any other result is tried in a fork of its own, beside a control.
"""

from __future__ import annotations

import contextlib
import gc
import os
import stat
import sys
import threading
from collections.abc import Callable
from typing import Any

import pytest
import redfirst_nearby  # noqa: F401  (imported once here, not in every fork)
import redfirst_sharing
from _pytest.assertion import util as assertion_util
from redfirst_forks import Ending, Fork
from redfirst_probe import ORDERS

FIRST_ROUND = 16  # every knock-out of a branch meets this many likely killers before any meets the rest


class Worker:
    def __init__(self, session: pytest.Session, names: list[tuple[str, str]], emit: Callable[..., None]) -> None:
        self.session = session
        self.names = names
        self.emit = emit
        self.rows: dict[str, dict[str, int]] = {}
        for at, (test, row) in enumerate(names):
            self.rows.setdefault(test, {})[row] = at
        self.warm: Fork | None = None
        self.controls: dict[tuple[int, ...], Ending] = {}
        self.killers: list[int] = []  # the latest first: neighbouring mutants tend to fall to the same row

    def settle(self, number: int, group: list[Any]) -> None:
        """Report a fate for each mutant up to the first kill. Say nothing of one that cannot be decided here."""
        queue = [(key, form, self.plan(tests), False, True) for key, form, tests in group]
        for key, form, plan, changed, first_round in queue:  # grows as it is read
            rows = list(plan)
            if first_round:
                rows = list(dict.fromkeys([*(row for row in self.killers if row in plan), *rows]))[:FIRST_ROUND]
            if not rows or not (ending := self.attempt(key, rows, [plan.pop(row) for row in rows])):
                continue
            idle = form in ("near", "resized") and not (changed or ending.changed)
            if ending.how == "passed" and plan:
                queue.append((key, form, plan, not idle, False))
                self.emit("progress")
            elif idle or ending.how == "undefined":
                self.emit("fate", group=number, key=key, outcome="discarded", by="")
            elif ending.how == "passed":
                self.emit("fate", group=number, key=key, outcome="survived", by="")
            else:
                killer = rows[ending.ran - 1]
                self.killers = list(dict.fromkeys([killer, *self.killers]))[:8]
                self.emit("fate", group=number, key=key, outcome="killed", by=self.names[killer][0])
                return

    def plan(self, tests: list[tuple[str, list[str], float]]) -> dict[int, float]:
        """Each row with its time limit: one row of every test first. A row whose name holds the clock is not found."""
        ranked = []
        for test, wanted, seconds in tests:
            if test not in self.rows:
                return {}
            known = self.rows[test]
            rows = [known[row] for row in wanted] if all(row in known for row in wanted) else list(known.values())
            ranked += [(min(rank, 1), row, 0.04 + 5 * seconds) for rank, row in enumerate(rows)]
        return {row: limit for _, row, limit in sorted(ranked, key=lambda entry: entry[0])}

    def attempt(self, key: int, rows: list[int], limits: list[float]) -> Ending | None:
        warm = self.warm = self.warm or Fork(self.session, warm=True)
        ending = warm.run(key, rows, limits)
        # A row that no longer reaches the mutant found a result that an earlier run had cached.
        if ending.how in ("passed", "undefined") and ending.reached == ending.ran:
            return ending
        last, limit = [rows[ending.ran - 1]], [limits[ending.ran - 1]]
        if ending.how in ("failed", "endless") and (control := warm.run(-1, last, limit)).how == "passed":
            if ending.how == "endless" and control.seconds * 4 < limit[0]:
                return ending
            if (again := warm.run(key, last, limit)).how == "failed" and again.reached:
                return ending
        warm.close()  # its fixtures could be in the way of another fork's
        self.warm = None
        return self.attempt_afresh(key, rows, limits)

    def attempt_afresh(self, key: int, rows: list[int], limits: list[float]) -> Ending | None:
        while True:
            ending = self.once(key, rows, limits)
            if ending.how in ("passed", "undefined") or not ending.reached:
                return ending if ending.reached else None
            ran = tuple(rows[: ending.ran])
            control = self.controls[ran] = self.controls.get(ran) or self.once(-1, list(ran), limits)
            if control.how != "passed":  # these rows depend on their order, or on more than a fork gives them
                return None
            if ending.how != "endless" or control.seconds * 4 < limits[ending.ran - 1]:
                return ending
            limits = [max(limit, 10 * control.seconds) for limit in limits]  # it paid for a first import

    def once(self, key: int, rows: list[int], limits: list[float]) -> Ending:
        with contextlib.closing(Fork(self.session)) as fork:
            return fork.run(key, rows, limits)


def _holds_connections() -> bool:
    """Whether collection left a socket or a database file open, which forks would then share."""
    for number, status in redfirst_sharing.descriptors().items():
        with contextlib.suppress(OSError):  # open only for writing
            is_file = stat.S_ISREG(status.st_mode) and status.st_nlink > 0
            if stat.S_ISSOCK(status.st_mode) or (is_file and os.pread(number, 6, 0) == b"SQLite"):
                return True
    return False


def serve(session: pytest.Session, names: list[tuple[str, str]], emit: Callable[..., None]) -> None:
    # Threads do not survive a fork, and macOS's system libraries do not allow one.
    if sys.platform != "linux" or threading.active_count() > 1 or _holds_connections():
        return
    session.config.pluginmanager.unregister(name="redfirst-recorder")
    vars(assertion_util)["assertrepr_compare"] = lambda *_, **__: None
    gc.freeze()
    worker = Worker(session, names, emit)

    def work(*, alone: bool) -> None:
        for number, group in enumerate(ORDERS["groups"]):
            if (number in ORDERS["alone"]) == alone:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(os.path.join(ORDERS["out"], f"claim-{number}"))
                    worker.settle(number, group)

    others = []
    try:
        # Starting a worker costs about as much as a dozen mutants.
        for _ in range(1, min(ORDERS["workers"], len(ORDERS["groups"]) // 6)):
            others.append(os.fork())
            if not others[-1]:
                work(alone=False)
                return
        work(alone=False)
        for pid in others:
            os.waitpid(pid, 0)
        work(alone=True)
    finally:
        if worker.warm:
            worker.warm.close()
        os._exit(0)
