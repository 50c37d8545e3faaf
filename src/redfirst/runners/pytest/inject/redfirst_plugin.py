"""The pytest plugin that selects tests and writes each result as it comes. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
import os
import re
import sys
import threading
from collections.abc import Generator
from json import dumps
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest
import redfirst_imports
import redfirst_probe
import redfirst_sharing
from redfirst_imports import ROOT
from redfirst_probe import ORDERS

_EVENTS = os.path.join(ORDERS["out"], "events")
# The user's own variables may hold secrets, so only those that the verify command set are written down.
_SET_FOR_US = {
    name: value for name, value in os.environ.items() if crc32(os.fsencode(value)) != ORDERS["own"].get(name)
}
_BAD_CALL = re.compile(
    r"unexpected keyword argument|required (positional|keyword-only) argument|positional arguments? but"
    r"|instantiate abstract class"
)
_WANTED = None if ORDERS["tests"] is None else set(ORDERS["tests"])
_FILES = {os.path.join(ROOT, test.partition("::")[0]) for test in _WANTED or ()}
_FOLDERS = {str(folder) for file in _FILES for folder in Path(file).parents}

# Collection makes many objects and little garbage.
_GC_THRESHOLDS, _GC_SELDOM = gc.get_threshold(), 100_000
gc.set_threshold(_GC_SELDOM)
gc.freeze()  # pytest's own modules, which it would search for garbage five times as it ends

redfirst_probe.lead()


def emit(kind: str, **fields: object) -> None:
    # Tests of encodings put lone surrogates in their messages, and those cannot be stored.
    line = dumps({"is": kind, **fields}, ensure_ascii=False)
    redfirst_probe.append(_EVENTS, line.encode(errors="replace").decode())


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath).removeprefix(ROOT + os.sep)


def identify(item: pytest.Item) -> tuple[str, str]:
    name, _, row = item.nodeid.partition("::")[2].partition("[")
    return f"{path_of(item)}::{name.partition('@')[0]}", row.removesuffix("]")


def cause_of(error: BaseException) -> str:
    if isinstance(error, (AssertionError, pytest.fail.Exception)):
        return "assertion"
    if isinstance(error, NameError):
        return "undefined"
    if isinstance(error, (DeprecationWarning, PendingDeprecationWarning, FutureWarning)):
        return "deprecation"
    if isinstance(error, Warning) and not isinstance(error, (pytest.PytestWarning, ResourceWarning)):
        return "warning"
    absent = isinstance(error, AttributeError) and "NoneType" not in str(error)
    bad_call = isinstance(error, TypeError) and _BAD_CALL.search(str(error))
    missing = isinstance(error, (ImportError, SyntaxError, pytest.FixtureLookupError))
    return "missing" if absent or bad_call or missing else "exception"


def _short(message: object) -> str:
    return str(message).replace(ROOT + os.sep, "")[:500]


def _wrong_answer(error: Any) -> str:
    """A failed doctest's own text names only the file."""
    if type(error).__name__ != "DocTestFailure":
        return ""
    return f"{error.example.source.strip()} gives {error.got.strip()}, not {error.example.want.strip()}"


class Recorder:
    def __init__(self) -> None:
        self.result: list[Any] = []
        self.hits: list[int | str] = []
        self.failure: tuple[str, str, int] | None = None
        self.keys: dict[pytest.Item, tuple[str, str]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # From here on, a pytest that the tests start is none of our business.
        others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
        if others:
            os.environ["PYTEST_PLUGINS"] = ",".join(others)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        path = str(collection_path)
        needed = _WANTED is None or path in _FILES or path in _FOLDERS or collection_path.name == "__init__.py"
        return None if needed else True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        self.hits += redfirst_probe.drain()
        yield
        if hits := redfirst_probe.drain():  # every later test may depend on these
            self.hits += hits
            emit("progress", hits=hits)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not report.passed:
            said = [line[1:].strip() for line in str(report.longrepr).splitlines() if line.startswith("E ")]
            message = _short(said[-1] if said else report.longrepr)
            if report.failed and not said:  # no exception, so the complaint is pytest's own
                message = f"pytest rejects it: {message}"
            cause = "deprecation" if re.match(r"\S*(Deprecation|Future)Warning", message) else "load"
            emit("result", result=[path_of(collector), "", report.outcome, cause * report.failed, message])
        elif isinstance(collector, pytest.File):
            emit("progress")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        self.keys = {item: identify(item) for item in items}
        avoid = set(ORDERS["avoid"])
        if _WANTED is not None:
            items[:] = [item for item in items if self.keys[item][0] in _WANTED or path_of(item) in _WANTED]
        items[:] = [item for item in items if self.keys[item][0] not in avoid]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if gc.get_threshold()[0] == _GC_SELDOM:
            gc.set_threshold(*_GC_THRESHOLDS)
        emit("collected", count=len(session.items), hits=redfirst_probe.drain(), shared=redfirst_sharing.drain())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        if hasattr(item, "redfirst_repeat"):
            self.result = []
            yield
            return
        test, row = self.keys.get(item) or identify(item)
        function = getattr(item, "function", None)
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__  # type: ignore[union-attr]
        code = getattr(function, "__code__", None)
        source = ""
        if code and code.co_filename.startswith(ROOT):  # an inherited test is defined in another class
            source = f"{code.co_filename[len(ROOT) + 1 :]}::{getattr(function, '__qualname__', '').replace('.', '::')}"
        self.result = [test, row, "passed", "", "", 0.0, code.co_firstlineno if code else 0, source * (source != test)]
        self.failure = None
        emit("start", test=test, row=row)
        called: set[Any] = set()
        if ORDERS["trace"]:
            for install in (sys.setprofile, threading.setprofile):
                install(lambda frame, *_: called.add(frame.f_code))
        yield
        calls = []
        if ORDERS["trace"]:
            sys.setprofile(None)
            ours = [code for code in list(called) if code.co_filename.startswith(ROOT)]
            calls = [(code.co_filename[len(ROOT) + 1 :], code.co_firstlineno) for code in ours]
        hits, self.hits = list({*self.hits, *redfirst_probe.drain()}), []
        emit("result", result=self.result, hits=hits, shared=redfirst_sharing.drain(), calls=calls)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and call.excinfo:
            file = os.path.join(ROOT, path_of(item))
            lines = [entry.lineno + 1 for entry in call.excinfo.traceback if str(entry.path) == file]
            message = _short(_wrong_answer(call.excinfo.value) or call.excinfo.exconly(tryshort=True))
            cause, files = cause_of(call.excinfo.value), [str(entry.path) for entry in call.excinfo.traceback]
            deeper = [path for path in files if path.startswith(ROOT) and path != file and "-packages" not in path]
            if deeper and cause in ("missing", "deprecation"):
                message += f" (raised through {_short(deeper[-1])})"
            self.failure = self.failure or (cause, message, lines[-1] if lines else 0)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = self.result
        if not result:  # a repeat, or xdist's controller, whose workers write their own results
            return
        result[5] += report.duration
        if report.failed and result[2] != "failed":
            cause, message, line = self.failure or ("assertion", _short(report.longrepr), 0)
            result[2:5], result[6] = ("failed", cause, message), line or result[6]
        elif report.skipped and result[2] == "passed":
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
            is_subtest = hasattr(report, "context")
            result[2], result[4] = "passed" if is_subtest else "skipped", f"{result[4]} {reason}".strip()[:200]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        def serve() -> None:
            import redfirst_trials

            redfirst_trials.serve(session, [self.keys[item] for item in session.items], emit)

        if "groups" in ORDERS:
            serve()
            return True
        if ORDERS.get("standby") and session.items and not hasattr(session.config, "workerinput"):
            import redfirst_standby

            redfirst_standby.leave(serve)
        if again := set(ORDERS["again"]):
            import redfirst_repeats

            redfirst_repeats.Repeats(session, [item for item in session.items if self.keys[item][0] in again], emit)
        return None

    def pytest_sessionfinish(self) -> None:
        if _WANTED is not None or ORDERS["fail_fast"]:  # nobody reads the exit status, so spare it the last sweeps
            gc.freeze()
        strays, switched = redfirst_imports.strays(), [*redfirst_imports.switched]
        emit("finish", strays=strays, switched=switched, shared=redfirst_sharing.uses_database())


# A plugin that is blocked may still be imported, so each is known by an option that it adds.
_PLUGIN_OPTIONS = {"xdist": "numprocesses", "pytest_cov": "no_cov", "pytest_randomly": "randomly_seed"}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if int(pytest.__version__.partition(".")[0]) < 7:
        raise pytest.UsageError(f"redfirst needs pytest 7 or later, and this is {pytest.__version__}")
    vars(config.option).update(stepwise=False, stepwise_skip=False, stepwise_reset=False, lf=False)
    if getattr(config.option, "randomly_seed", None) == "default":  # the runs must be comparable
        config.option.randomly_seed = 1
    config.option.continue_on_collection_errors = not ORDERS["fail_fast"]
    config.option.maxfail = int(ORDERS["fail_fast"])
    config.option.tbstyle = "line"  # we read the exception itself, and a long traceback is slow to draw
    config.pluginmanager.register(Recorder(), "redfirst-recorder")
    redfirst_imports.follow_into_subprocesses()
    if ORDERS["probes"] and "groups" not in ORDERS:
        redfirst_sharing.watch()
    recipe = {
        "args": [str(word).replace(ROOT, "\0") for word in config.invocation_params.args],
        "cwd": str(config.invocation_params.dir).replace(ROOT, "\0"),
        "env": {name: value.replace(ROOT, "\0") for name, value in _SET_FOR_US.items()},
        "plugins": [name for name, option in _PLUGIN_OPTIONS.items() if hasattr(config.option, option)],
    }
    emit("session", recipe=recipe)
