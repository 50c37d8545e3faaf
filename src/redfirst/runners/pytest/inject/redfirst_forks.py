"""A fork of the collected session that runs tests on request, with one switch on or none."""

from __future__ import annotations

import contextlib
import marshal
import os
import select
import signal
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest
import redfirst_probe
from _pytest.runner import runtestprotocol

_clock = time.perf_counter  # taken before a test can freeze it
_TIMERS = (signal.ITIMER_PROF, signal.ITIMER_REAL)
SET_UP_SECONDS = 30  # for a shared fixture, whose time is no test's own


class Endless(BaseException):
    pass


class Ending(NamedTuple):
    ran: int  # how many of the rows, counting the one that failed
    how: str  # "passed", "failed", "undefined", "endless" or "died"
    reached: int  # how many of them ran the mutant
    changed: bool  # whether a nearby value was ever found
    seconds: float  # of the last row


class Fork:
    def __init__(self, session: pytest.Session, *, warm: bool = False) -> None:
        """A `warm` one keeps its session fixtures between runs, unless a mutant had a hand in them."""
        self._session = session
        self._warm = warm
        self._is_up = True
        self._hits: list[int | str] = []
        self._is_spoilt = False
        self._set_up_seconds = 0.0
        self._error: BaseException | None = None
        asked, self._ask = os.pipe()
        self._answer, self._answering = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.close(self._ask)
                self._serve(asked)
            finally:
                os._exit(0)
        os.close(asked)
        os.close(self._answering)

    def run(self, key: int, rows: list[int], limits: list[float]) -> Ending:
        """Run `rows`, which index the session's items, up to the first failure. A `key` of -1 is no mutant."""
        if key < 0:  # room for first imports, but not for a loop that an earlier mutant left behind
            limits = [2 + 4 * limit for limit in limits]
        data = b""
        with contextlib.suppress(BrokenPipeError), open(self._ask, "wb", closefd=False) as pipe:
            marshal.dump((key, rows, limits), pipe)
        patience = 10 + 3 * max(limits)  # for a hang in C, where no signal handler runs
        # It writes "." for each row, "s" for each shared fixture, and "!" before its answer.
        while b"!" not in data and select.select([self._answer], [], [], patience + SET_UP_SECONDS * (b"s" in data))[0]:
            if not (chunk := os.read(self._answer, 1 << 20)):
                break
            data += chunk
        marks, done, result = data.partition(b"!")
        self._is_up = bool(done)
        return Ending(*marshal.loads(result)) if done else Ending(max(marks.count(b"."), 1), "died", 1, True, 0.0)

    def close(self) -> None:
        if self._warm and self._is_up:
            self.run(-1, [], [SET_UP_SECONDS / 10])  # with no rows, it tears its fixtures down
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._ask)
        os.close(self._answer)

    def _serve(self, asked: int) -> None:
        config = self._session.config
        if factory := getattr(config, "_tmp_path_factory", None):
            factory._basetemp = Path(tempfile.mkdtemp())
        config.pluginmanager.register(self, "redfirst-fork")
        redfirst_probe.lead()
        with open(asked, "rb") as pipe:
            while True:
                key, rows, limits = marshal.load(pipe)
                ending = self._try(key, rows, limits)
                keeps = self._warm and rows and not self._is_spoilt
                with contextlib.suppress(BaseException), _alarm(SET_UP_SECONDS):
                    self._session._setupstate.teardown_exact(self._session if keeps else None)  # type: ignore[arg-type]
                os.write(self._answering, b"!" + marshal.dumps(tuple(ending)))

    def _try(self, key: int, rows: list[int], limits: list[float]) -> Ending:
        redfirst_probe.turn_on(key)
        items = [self._session.items[row] for row in rows]
        self._error, self._is_spoilt, reached, changed, seconds = None, False, 0, False, 0.0
        # pytest tears down what the next item does not need, and the session needs only its own fixtures.
        following = [*items[1:], self._session if self._warm else None]
        for at, item in enumerate(items):
            os.write(self._answering, b".")
            started, self._hits, self._set_up_seconds = _clock(), [], 0.0
            try:
                with _alarm(limits[at]):
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=following[at])
            except BaseException as error:
                self._error = self._error or error
            seconds, hits = _clock() - started - self._set_up_seconds, [*self._hits, *redfirst_probe.drain()]
            reached, changed = reached + (key in hits), changed or f"+{key}" in hits
            if self._error:
                how = "undefined" if isinstance(self._error, NameError) else "failed"
                return Ending(at + 1, "endless" if isinstance(self._error, Endless) else how, reached, changed, seconds)
        return Ending(len(items), "passed", reached, changed, seconds)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        os.write(self._answering, b"s")
        self._hits += redfirst_probe.drain()
        started, before = _clock(), self._set_up_seconds
        left = [signal.setitimer(timer, SET_UP_SECONDS, 1) for timer in _TIMERS]
        failed = (yield).excinfo
        for timer, rest in zip(_TIMERS, left):
            signal.setitimer(timer, *rest)
        self._set_up_seconds = before + _clock() - started
        hits = redfirst_probe.drain()
        self._hits += hits
        self._is_spoilt |= fixturedef.scope == "session" and bool(failed or redfirst_probe.is_on(hits))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        vars(item).update(repr_failure=_no_traceback, _repr_failure_py=_no_traceback, _report_sections=[])
        if any(report.failed for report in runtestprotocol(item, log=False, nextitem=nextitem)):
            self._error = self._error or AssertionError()
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        if (yield).get_result().failed and call.excinfo:
            self._error = self._error or call.excinfo.value


def _no_traceback(*_: object, **__: object) -> str:
    """Drawing one takes longer than the rest of a kill."""
    return ""


def _ring(*_: object) -> None:
    raise Endless


@contextlib.contextmanager
def _alarm(seconds: float) -> Generator[None, None, None]:
    """Catch a busy loop by its CPU time, and a wait by the clock."""
    timers = [(signal.ITIMER_PROF, signal.SIGPROF, seconds), (signal.ITIMER_REAL, signal.SIGALRM, 2 + 2 * seconds)]
    for timer, number, limit in timers:
        signal.signal(number, _ring)
        signal.setitimer(timer, limit, limit)
    try:
        yield
    finally:
        for timer, _, _ in timers:
            signal.setitimer(timer, 0)
