"""One job in one checkout: its switches, orders and commands."""

import contextlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from redfirst import process
from redfirst.errors import RunnerError
from redfirst.languages.base import Mutant, Unparsable
from redfirst.languages.grammar.switches import MAY_BE_IDLE
from redfirst.languages.javascript.edits import entries, key_of, switched
from redfirst.runners.base import Job, Run, read_events, tail
from redfirst.runners.node import layout
from redfirst.runners.node.events import Event, Reader
from redfirst.runners.node.modules import find_node
from redfirst.runners.node.names import Names
from redfirst.runners.node.packages import nearest
from redfirst.runners.node.plan import Suite, needed_builds, suites_of
from redfirst.runners.node.scripts import foreign_runner

if TYPE_CHECKING:
    from redfirst.runners.node.runner import NodeRunner

INJECT = Path(__file__).with_name("inject").resolve()
MAX_TRACED_FILES = 500
START_SECONDS = 120  # of silence while no test runs, even where a run has less patience with its tests
_NO_PNP = "Yarn's Plug'n'Play is not supported: set `nodeLinker: node-modules` in .yarnrc.yml, and install again"


class Session:
    def __init__(self, runner: NodeRunner, job: Job) -> None:
        self.runner, self.job = runner, job
        self.root = job.checkout.root
        self.names = Names(
            [path for package in runner.packages for path in package.tests], runner.workspace.new.entries
        )
        self._events = job.checkout.out / "events"
        self._env = runner.environment(job)
        self._late: dict[str, str] = {}
        self.trial_seconds = job.timeout
        self._controls: dict[str, bool] = {}
        top = runner.packages[0]
        self.suites = suites_of(self.root, runner.affected, top, runner.workspace.test_command)
        built = needed_builds(runner.packages, runner.affected, self.suites, job.tests)
        self.builds = [Suite(self.root, package, top).build() for package in built]

    def run(self) -> Run:
        job = self.job
        marks = self._entry_marks() if job.trace else []
        probes = [*job.probes, *marks]
        if job.tests is not None or job.fail_fast:
            with self.switches(probes):
                run, reader = self.direct(job.tests)
        else:
            self._require_own_runners(None)
            run, reader = self._verify(probes)
            self._require_own_runners(run)
        if (probes or job.planted) and not reader.is_blind:
            reach = reader.reach(run, {mutant.id: key_of(mutant) for mutant in (*probes, *job.planted)})
            run.reach = reach if job.probes or job.planted else None
            lazy = (mutant for mutant in job.planted if mutant.form in MAY_BE_IDLE and mutant.id in reach)
            run.idle = [mutant.id for mutant in lazy if not reader.has_changed(key_of(mutant))]
            calls: dict[str, list[tuple[str, int]]] = {}
            for mark in marks:
                for at in (at for at in reach.get(mark.id, ()) if at >= 0):
                    calls.setdefault(run.results[at].test, []).append((mark.path, mark.line))
            run.calls = calls if marks else None
        return run

    def direct(self, tests: Sequence[str] | None, *, build: bool = True, **orders: object) -> tuple[Run, Reader]:
        """The runners alone, on these tests or files."""
        suites, tools = self.suites, None
        if tests is not None:
            paths = {test.partition("::")[0] for test in tests}
            owners = {nearest([suite.package for suite in suites], path) for path in paths}
            suites = [suite for suite in suites if suite.package in owners]
            known = self.job.recipe.get("tools", {})
            tools = {known[path] for path in paths} if paths <= known.keys() else None
        self._order(tests, direct=True, **orders)
        done = self.execute([*self.builds * build, *(suite.direct(tools, build=build) for suite in suites)])
        if not done.timed_out and not any(event["is"] == "session" for event in self.events()):
            done = self.execute([suite.fallback() for suite in suites])
        return self._read(done)

    def build(self) -> None:
        """Once for all the runs that follow with `build=False`."""
        if commands := [*self.builds, *filter(None, (suite.compilation() for suite in self.suites))]:
            self._order(None)
            self.execute(commands)

    def passes(self, test: str) -> bool:
        """The control of a kill: the same test with every switch off."""
        if test not in self._controls:
            results = self.direct([test], build=False, serial=True)[0].results
            self._controls[test] = {result.outcome for result in results} - {"skipped"} == {"passed"}
        return self._controls[test]

    def _verify(self, probes: Sequence[Mutant]) -> tuple[Run, Reader]:
        """The project's own command. Its exit status is always that of the real code."""
        commands = [*self.builds, *(command for suite in self.suites for command in suite.verify())]
        late = not self.builds and not any(suite.preparation or "node" in suite.tools for suite in self.suites)
        with self.switches(probes, late=late):
            self._order(None)
            run, reader = self._read(self.execute(commands))
        code, output = run.code, run.output
        if probes and code and run.finished and not any(result.outcome == "failed" for result in run.results):
            self._order(None)  # a linter or a coverage threshold may have objected to the switches
            clean, _ = self._read(self.execute(commands))
            code, output = clean.code, clean.output
        expected = sum(len(suite.tools) for suite in self.suites)
        if run.finished and (not reader.sessions or (run.code and reader.sessions < expected)):
            with self.switches(probes):  # it stopped before a runner, or never calls one
                run, reader = self.direct(None)
        run.code, run.output = code, output if code else run.output
        return run, reader

    def _require_own_runners(self, run: Run | None) -> None:
        """Another runner's exit status counts, but it cannot show that a changed test was bent."""
        reported = {result.test.partition("::")[0] for result in run.results} if run else set()
        for suite in self.suites:
            if not (name := foreign_runner(suite.steps)):
                continue
            changed = suite.package.changed_sources
            tests = (path for path in changed if path in suite.package.tests and path not in reported)
            unseen = run and any(self.names.outline(self.root, path).lines for path in tests)
            if unseen or (changed and not suite.tools):
                raise RunnerError(
                    f"{suite.package.folder}package.json tests with `{name}`, whose results redfirst cannot read. Set"
                    " `commands.test` in .redfirst/config.toml to a command that writes JUnit XML to {junit}"
                )

    @contextlib.contextmanager
    def switches(self, mutants: Sequence[Mutant], *, late: bool = False) -> Iterator[None]:
        """Build all the mutants into the checkout. With `late`, the runner's own process puts them in."""
        by_file: dict[Path, list[Mutant]] = {}
        for mutant in mutants:
            by_file.setdefault(self.root / mutant.path, []).append(mutant)
        plain = {
            file: file.read_bytes()
            for file in by_file
            if file.suffix.lower() in layout.SUFFIXES and not file.is_symlink()
        }
        try:
            for number, (file, content) in enumerate(plain.items()):
                target = self.job.checkout.out / f"switched-{number}" if late else file
                target.write_bytes(switched(content, by_file[file]))
                self._late |= {str(file): str(target)} if late else {}
            yield
        finally:
            self._late = {}
            for file, content in plain.items():
                with contextlib.suppress(FileNotFoundError):  # a test removed the folder
                    file.write_bytes(content)

    def execute(self, commands: Sequence[str]) -> process.Done:
        """One after another, to the end. The status is that of the last to fail."""
        script = "".join(f"({command}\n) || status=$?\n" for command in commands) + "exit ${status:-0}"
        node = find_node()
        if not node.is_file():
            raise RunnerError("Node.js is not on the PATH")
        shim = self.job.checkout.out / "bin" / "node"
        shim.parent.mkdir(exist_ok=True)
        shim.write_bytes((INJECT / "node.sh").read_bytes())
        shim.chmod(0o755)
        preload = f"--require={json.dumps(str(INJECT / 'preload.cjs'), ensure_ascii=False)}"
        env = self._env | {
            "PATH": os.pathsep.join([str(shim.parent), self._env["PATH"]]),
            "NODE_OPTIONS": f"{preload} {self._env.get('NODE_OPTIONS', '')}",
            "REDFIRST_PRELOAD": preload,
            "REDFIRST_REPORTER": str(INJECT / "node.cjs"),
            "REDFIRST_REAL_NODE": str(node),
            "REDFIRST_NODE": str(self.job.checkout.out / "orders.json"),
        }
        timeout = self.job.timeout
        try:
            return self.job.execute(script, self.root, env, self._progress(timeout))
        finally:
            self.job.timeout = timeout

    def _progress(self, timeout: float) -> Callable[[], int]:
        """Building and starting a runner may take long. A test may not, least of all one that has just passed twice
        and now has a switch on."""
        size, seen = 0, Counter[bytes]()

        def measure() -> int:
            nonlocal size
            with self._events.open("rb") as file:
                file.seek(size)
                added = file.read()
            size += len(added)
            seen.update(re.findall(rb'\{"is":"(\w+)"', added))
            if seen[b"trying"] > seen[b"tried"]:
                self.job.timeout = min(timeout, self.trial_seconds)
            else:
                self.job.timeout = timeout if seen[b"start"] > seen[b"end"] else max(timeout, START_SECONDS)
            return size

        return measure

    def events(self) -> Iterator[Event]:
        return read_events(self._events)

    def by_file(self, tests: Sequence[str]) -> dict[str, list[str] | None]:
        """The names of the tests in each file, by its full path. None stands for all."""
        found: dict[str, list[str]] = {}
        for path, _, name in (test.partition("::") for test in tests):
            found.setdefault(str(self.root / path), []).append(name)
        return {file: None if "" in names else names for file, names in found.items()}

    def _order(self, tests: Sequence[str] | None, **orders: object) -> None:
        job = self.job
        files, avoid = self.by_file(tests or ()), self.by_file(job.avoid)
        outlines = {file: self.names.outline(self.root, os.path.relpath(file, self.root)) for file in files | avoid}
        lines = {
            file: [line for name in names for line in outlines[file].lines[name]]
            for file, names in files.items()
            if names and outlines[file].lines.keys() >= set(names)
        }
        orders = {
            "events": str(self._events),
            "files": None if tests is None else files,
            "avoid": avoid,
            "patterns": {file: outline.patterns for file, outline in outlines.items()},
            "lines": lines,
            "active": [key_of(mutant) for mutant in job.planted],
            "patience": 4 * job.recipe.get("longest", job.timeout),
            "late": self._late,
            "cache": str(job.checkout.kept / "jest"),
            "strays": [f"{root}/" for root in self.runner.workspace.roots if not self.root.is_relative_to(root)],
        } | orders
        (job.checkout.out / "orders.json").write_text(json.dumps(orders))
        self._events.write_bytes(b"")

    def _read(self, done: process.Done) -> tuple[Run, Reader]:
        reader = Reader(self.job, self.names)
        run = reader.read(self.events(), timed_out=done.timed_out)
        run.code, run.output = done.code, tail(done.output, self.job)
        if not run.results and (error := re.search(r"^.*Error\b.*: .*", tail(done.output, self.job, 2000), re.M)):
            # The last line is quoted as the cause, and a stack trace says nothing.
            run.output += f"\n{error[0].strip()}"
        elif not run.results and re.search(r"(vitest|jest|playwright|tsx): (command )?not found$", run.output):
            is_zipped = any((root / self.runner.folder / ".pnp.cjs").exists() for root in self.runner.workspace.roots)
            run.output += f". {_NO_PNP}" if is_zipped else ". Install the project's dependencies first"
        return run, reader

    def _entry_marks(self) -> list[Mutant]:
        runner = self.runner
        paths = [p for p in runner.workspace.new.entries if p.startswith(runner.folder) and p.endswith(layout.SUFFIXES)]
        paths = [path for path in paths if not runner.role(path) and (self.root / path).is_file()]
        marks: list[Mutant] = []
        for path in paths if len(paths) <= MAX_TRACED_FILES else ():
            with contextlib.suppress(Unparsable):
                marks += entries(path, (self.root / path).read_bytes())
        return marks
