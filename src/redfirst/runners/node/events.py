"""Read what the injected code wrote during a run."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from redfirst.errors import RunnerError
from redfirst.runners.base import AT_LOAD, EXPECTED_FAILURE, Cause, Job, Result, Run, tail
from redfirst.runners.node.names import Names, Outline

Event = dict[str, Any]
Row = tuple[str, str]  # test, row

_CAUSES: dict[Cause, re.Pattern[str]] = {
    "undefined": re.compile(r"^ReferenceError\b"),
    "missing": re.compile(
        r"^\w*Error: .*(is not a (function|constructor)|Cannot find (module|package)|does not provide an export)"
        r"|export is defined on the|does not exist( in the provided object)?$",
        re.MULTILINE,
    ),
    "assertion": re.compile(r"Assertion|expect\(|Snapshot|TestingLibraryElementError"),
}


def _cause(said: str) -> Cause:
    return next((cause for cause, sign in _CAUSES.items() if sign.search(said)), "exception")


class Reader:
    """One pass over a run's events."""

    def __init__(self, job: Job, names: Names) -> None:
        self._job, self._names = job, names
        self._files: dict[str, tuple[str, Outline]] = {}
        self._running: dict[str, list[Row]] = {}  # by process
        self._attached: set[str] = set()
        self._hits: dict[str, dict[Row | None, None]] = {}
        self._tools: dict[str, str] = {}
        self._results: list[Result] = []
        self.sessions = 0
        self.is_blind = False
        self.timed_out = False

    def read(self, events: Iterable[Event], *, timed_out: bool) -> Run:
        run, tool, finished, is_shared = Run([]), "", 0, False
        self.timed_out = timed_out
        for event in events:
            running = self._running.setdefault(event["by"], [])
            match event["is"]:
                case "session":
                    self.sessions, tool = self.sessions + 1, event["tool"]
                case "finish":
                    finished += 1
                case "attached":
                    self._attached.add(event["by"])
                    running.clear()
                case "start":
                    running.append(self._row(event))
                case "end" if (row := self._row(event)) in running:
                    running.remove(row)
                case "hit":
                    self._hits.setdefault(event["key"], {}).update(dict.fromkeys(self._witnesses(event["by"])))
                case "result" | "outside" | "unloadable":
                    self._results.append(self._result(event))
                    self._tools[self._file(event)[0]] = tool
                case "shared":
                    is_shared = True
                case "blind":
                    self.is_blind = True
                case "stray":
                    raise RunnerError(f"the tests loaded {event['file']} in place of the scratch checkout's copy")
                case "broken" if not self._job.planted:
                    raise RunnerError(f"{tool} cannot run here: {self._said(event, lines=1)}")
        reported = {(result.test, result.row) for result in self._results}
        cut_short = [row for rows in self._running.values() for row in rows if row not in reported]
        said = f"no end after {self._job.timeout:g} s" if timed_out else "the process ended during this test"
        self._results += (Result(*row, "failed", "timeout" if timed_out else "exception", said) for row in cut_short)
        run.results = [result for result in self._results if self._is_wanted(result.test)]
        run.finished = finished >= self.sessions and not timed_out and not cut_short
        run.shared = sorted({result.test for result in run.results}) if is_shared else []
        # Rounded up coarsely, since the recipe is part of the key of stored results.
        longest = 4 ** math.ceil(math.log(max([1.0, *(result.seconds for result in run.results)]), 4))
        run.recipe = {"tools": dict(sorted(self._tools.items())), "longest": longest}
        return run

    def reach(self, run: Run, keys: Mapping[str, str]) -> dict[str, list[int]]:
        """For each mutant id in `keys` that ran, the results that ran it."""
        places: dict[Row | None, list[int]] = {(result.test, result.row): [] for result in self._results}
        for at, result in enumerate(run.results):
            places[result.test, result.row].append(at)
        found = {
            name: [at for row in self._hits.get(key, ()) for at in places.get(row, [AT_LOAD])]
            for name, key in keys.items()
        }
        return {name: sorted(set(reached)) for name, reached in found.items() if reached}

    def has_changed(self, key: str) -> bool:
        return f"+{key}" in self._hits

    def _witnesses(self, process: str) -> list[Row | None]:
        """A server, browser or child process works for whichever tests are running."""
        rows = [self._running[process]] if process in self._attached else self._running.values()
        return [row for one in rows for row in one] or [None]

    def _is_wanted(self, test: str) -> bool:
        wanted, path = self._job.tests, test.partition("::")[0]
        return (
            wanted is None
            or test in wanted
            or path in wanted
            or (test == path and any(w.startswith(f"{path}::") for w in wanted))
        )

    def _file(self, event: Event) -> tuple[str, Outline]:
        if event["file"] not in self._files:
            path = self._names.path(self._job.checkout.root, event["file"])
            self._files[event["file"]] = path, self._names.outline(self._job.checkout.root, path)
        return self._files[event["file"]]

    def _row(self, event: Event) -> Row:
        path, outline = self._file(event)
        name, row = outline.identify(event["titles"])
        return f"{path}::{name}", row

    def _result(self, event: Event) -> Result:
        path, outline = self._file(event)
        said = self._said(event)
        if event["is"] == "unloadable":
            return Result(path, "", "failed", "load", said)
        if event["is"] == "outside":
            return Result(path, "", "failed", _cause(said), said)
        test, row = self._row(event)
        line = outline.lines.get(test.partition("::")[2], [event.get("line", 0)])[0]
        if event["outcome"] == "expected":
            return Result(test, row, "skipped", "", EXPECTED_FAILURE, event["seconds"], line)
        if event["outcome"] != "failed":
            return Result(test, row, event["outcome"], "", "", event["seconds"], line)
        place = re.search(rf"{re.escape(path)}:(\d+)", event.get("stack") or "")
        return Result(test, row, "failed", _cause(said), said, event["seconds"], int(place[1]) if place else line)

    def _said(self, event: Event, lines: int = 6) -> str:
        """The start of a message, on one line and without its stack."""
        text = tail(re.split(r"\n\s+at |\nCall log:", event.get("message") or "")[0], self._job, lines=2000)
        return " ".join(" ".join([line for line in text.splitlines() if line.strip()][:lines]).split())[:500]
