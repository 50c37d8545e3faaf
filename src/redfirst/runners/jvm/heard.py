"""What the injected probe said about the switches, over all the JVMs of one job."""

from collections.abc import Iterable

from redfirst.languages.jvm.table import switch_of
from redfirst.runners.base import AT_LOAD, Job, Run


class Heard:
    def __init__(self) -> None:
        self.hits: dict[int, list[int]] = {}  # switch: the results that reached it
        self._changed: set[int] = set()

    def add(self, events: Iterable[list[str]], *, by_tool: bool = False) -> None:
        """Under the build tool, the probe cannot say which test is running."""
        for kind, *fields in events:
            if kind == "changed":
                self._changed.add(int(fields[0]))
            elif kind == "first" and (by_tool or fields[1] == "true" or int(fields[0]) not in self.hits):
                self.hits.setdefault(int(fields[0]), []).append(AT_LOAD)

    def note(self, job: Job, run: Run) -> None:
        run.reach = {m.id: self.hits[switch_of(m)] for m in (*job.probes, *job.planted) if switch_of(m) in self.hits}
        run.idle = [m.id for m in job.planted if m.id in run.reach and switch_of(m) not in self._changed]
