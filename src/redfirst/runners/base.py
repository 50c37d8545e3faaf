"""What a test runner adapter is asked, and what it answers."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from redfirst import process
from redfirst.errors import OutOfTime
from redfirst.languages.base import Mutant
from redfirst.model import MutantOutcome, Role
from redfirst.repo.git import clean_environment
from redfirst.repo.scratch import Checkout
from redfirst.repo.trees import Tree

Outcome = Literal["passed", "failed", "skipped"]
Cause = Literal[
    "",
    "assertion",
    "exception",  # raised by behaviour
    "missing",  # an import, attribute or parameter that is not there
    "undefined",  # a name that was never bound
    "load",  # the file did not import or compile; the result stands for all of its tests
    "deprecation",
    "warning",  # any other that the settings turn into an error
    "timeout",
]
AT_LOAD = -1  # in `Run.reach`: the code ran on import or in shared set-up, so any test may depend on it
EXPECTED_FAILURE = "expected to fail"  # the message of such a skip


class Result(Struct, array_like=True):
    """One row of one test."""

    test: str  # "path::name", the same for every row, with the path from the repository's top
    row: str
    outcome: Outcome
    cause: Cause = ""
    message: str = ""
    seconds: float = 0.0
    line: int = 0  # where it failed, or else where it is defined
    source: str = ""  # its "path::name" in the language's model, if that differs from `test`


class Run(Struct):
    results: list[Result]
    code: int = 0  # the command's exit status
    output: str = ""  # the end of it
    finished: bool = True  # false if the process ended or hung with tests still to run
    # Mutant id: the indexes in `results` that executed it. None where the runner cannot tell.
    reach: dict[str, list[int]] | None = None
    idle: list[str] = []  # mutants that ran without changing any value, and probes that do not build
    switched: list[str] = []  # files that loaded with their probes, though perhaps none of those ran
    # With `Job.again`: planted mutants that ran as often the second time, so nothing caches them.
    steady: list[str] = []
    calls: dict[str, list[tuple[str, int]]] | None = None  # with `Job.trace`: test: the (path, line) that it ran
    shared: list[str] | None = None  # tests that use a port, database or common file. None: assume that all do
    left_out: list[str] = []  # of a whole run: test files that the build passed over, where the runner can tell
    recipe: dict[str, Any] = {}  # the runner's own notes from a whole run, handed back with later jobs

    def reach_by_file(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for key, indexes in (self.reach or {}).items():
            found.setdefault(key.partition(":(")[0], set()).update(indexes)
        return found


class Trial(Struct):
    mutant: Mutant
    tests: list[str]  # the likeliest killer first
    seconds: list[float]
    rows: dict[str, list[str]] = {}  # of each test, those that reach the mutant
    alone: bool = False  # its tests could collide with those of another worker


class Fate(Struct):
    outcome: MutantOutcome
    killed_by: str = ""


def is_killed(fates: dict[str, Fate]) -> bool:
    return any(fate.outcome == "killed" for fate in fates.values())


class Job(Struct):
    checkout: Checkout
    touched: list[str]  # paths that differ from the last job in this checkout; drop what was built from them
    deadline: float  # on the monotonic clock
    timeout: float  # the longest silence, in seconds, before a test counts as hung
    tests: list[str] | None = None  # tests or whole files. None: all, through the project's own verify command
    avoid: Sequence[str] = ()  # tests that are known to fail
    probes: Sequence[Mutant] = ()  # not applied; report which tests reach them
    planted: Sequence[Mutant] = ()  # already on disk
    fail_fast: bool = False  # for sabotage: skip the verify command, and stop at the first failure if that is cheap
    again: Sequence[str] = ()  # tests to run once more at the end, with no result; only if `Runner.repeats`
    trace: bool = False
    tree: str = ""  # what the checkout holds, if nothing was laid over it
    writable: list[Path] | None = None
    recipe: dict[str, Any] = {}

    def environment(self) -> dict[str, str]:
        return clean_environment() | {"TMPDIR": str(self.checkout.temp)}

    def execute(
        self, command: Sequence[str] | str, cwd: Path, env: dict[str, str], progress: Callable[[], object] | None = None
    ) -> process.Done:
        """Run a command of the project. With `progress`, it times out when that value stands still."""
        done = process.run(command, cwd, env | {"PWD": str(cwd)}, expired=self.timer(progress), writable=self.writable)
        if done.timed_out and time.monotonic() > self.deadline:
            raise OutOfTime
        return done

    def timer(self, progress: Callable[[], object] | None) -> Callable[[], bool]:
        """Says whether the job has run out of time."""
        seen, since = None, time.monotonic()

        def expired() -> bool:
            nonlocal seen, since
            now = time.monotonic()
            if progress and (current := progress()) != seen:
                seen, since = current, now
            return now > self.deadline or now - since > self.timeout * (1 if progress else 10)

        return expired


class Workspace(Struct):
    """What detection has to go on. It must run nothing from the repository."""

    old: Tree
    new: Tree
    roots: list[Path]  # the user's work tree, then the main one if that is a linked one
    test_command: str = ""
    python: str = ""

    def paths(self) -> Iterator[str]:
        """The files of both trees, so that deleting the tests does not hide the runner."""
        yield from self.new.entries
        yield from (path for path in self.old.entries if path not in self.new.entries)

    def changed(self) -> Iterator[str]:
        return (path for path in self.paths() if self.old.entries.get(path) != self.new.entries.get(path))

    def text(self, path: str) -> str:
        return self.old.text(path) if path in self.old.entries else self.new.text(path)


class Runner:
    """One project in the repository, with its test runner. Only `role` and `run` have no default."""

    name = ""
    suffixes: tuple[str, ...] = ()  # of the source that it tests
    keep: tuple[str, ...] = ()  # gitignore patterns of the build caches that stay in a checkout between jobs
    caches: tuple[Path, ...] = ()  # tool caches that a sabotaged run may write to
    repeats = False  # whether it carries out `Job.again`

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self.workspace = workspace
        self.folder = folder  # "" for the top of the repository, else with a final "/"

    def role(self, path: str) -> Role | None:
        """None for a file that it has no opinion on."""
        raise NotImplementedError

    def run(self, job: Job) -> Run:
        raise NotImplementedError

    def blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        """A mixed file with the code parts of one version and the harness parts of another."""
        return code

    def depends_on(self, other: Runner) -> bool:
        return False

    def scope(self) -> list[str]:
        """The members that a whole run covers, in a workspace where the change cannot affect them all."""
        return []

    def is_loose(self, path: str) -> bool:
        """Whether the file is no part of what the project ships, as far as can be told."""
        return False

    def importers(self, path: str) -> set[str]:
        """Files of the product that import this changed one, where its name alone would make it tooling."""
        return set()

    def is_elsewhere(self, path: str) -> bool:
        """Whether the file is built only for some platforms or features."""
        return False

    def stranded(self) -> list[str]:
        """Files whose tests the new code no longer builds, so that replay misses them too."""
        return []

    def watched(self) -> list[Path]:
        """Toolchain and dependency paths. Results are reused only while these are unchanged."""
        return []

    def runs_alone(self) -> bool:
        """Whether two runs at once are likely to collide on a database or port."""
        return True

    def verify_command(self) -> str:
        """The project's own command that a whole run goes through, for `init` to show. "" if there is none."""
        return ""

    def linters(self) -> list[str]:
        """The project's own lint and type commands, to try new suppressions against."""
        return []

    def lint_commands(self) -> list[str]:
        """The same, as a person would type them."""
        return self.linters()

    def environment(self, job: Job) -> dict[str, str]:
        """What makes a command in the checkout use the checkout's code."""
        return job.environment()

    def adapt(self, command: str) -> str:
        """A shell command of the project's, changed so that it does not undo `environment`."""
        return command

    def sabotage(self, job: Job, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
        """The fast path. Try each group's mutants until one is killed, each kill beside a clean control.

        The answer has each group's fates by mutant id. A mutant left out is put on disk and sent through `run`.
        """
        return [{} for _ in groups]

    def close(self) -> None:
        """End any process that was kept between jobs."""

    def cwd(self, job: Job) -> Path:
        return job.checkout.root / self.folder


def read_events(file: Path) -> Iterator[dict[str, Any]]:
    """What injected code logged, one JSON object a line."""
    content = file.read_bytes() if file.exists() else b""
    # The last piece is empty, or was cut short by a kill.
    yield from map(json.loads, content.split(b"\n")[:-1])


def tail(output: str, job: Job, lines: int = 30) -> str:
    """The end of some output, with scratch paths written as the user knows them."""
    plain = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", output).replace(f"{job.checkout.root}{os.sep}", "")
    return "\n".join(line[:300] for line in plain.strip().splitlines()[-lines:])
