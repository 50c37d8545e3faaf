"""The runs and the sabotage of a compiled language. An adapter says how to build, start and read its tests."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from redfirst import process
from redfirst.errors import OutOfTime
from redfirst.languages.base import Mutant
from redfirst.languages.grammar.switches import MAY_BE_IDLE, is_switched, key_of
from redfirst.runners.base import AT_LOAD, Fate, Job, Run, Runner, Trial, tail
from redfirst.runners.compiled.board import Board, Place
from redfirst.runners.compiled.verify import Call, Verify

MAX_BUILDS = 6  # each finds more switches that do not compile
MAX_CRASHES = 20  # of one test program, each of which costs a run of the tests that are left
MAX_STEPS = 5_000_000  # switches passed before a mutant counts as endless
BATCHES = (1, 4)  # the likeliest killers go first, in small batches


class Attempt(Struct):
    run: Run
    errors: list[Place] = []
    lenient: bool = False  # lints were turned off for it


class Launch(NamedTuple):
    """Some tests of one executable."""

    command: list[str]
    cwd: Path
    env: dict[str, str]
    tests: list[str]


class CompiledRunner(Runner):
    tool = ""

    def attempt(self, job: Job, call: Call) -> Attempt:
        """Build and run the job's tests, as the checkout stands."""
        raise NotImplementedError

    def build(self, job: Job, call: Call) -> Attempt:
        """Build the job's tests, so that `launches` can start them."""
        raise NotImplementedError

    def launches(self, job: Job, call: Call, tests: Sequence[str]) -> Iterator[Launch]:
        raise NotImplementedError

    def culprit(self, launch: Launch, printed: str) -> str | None:
        """The test that made it fail."""
        raise NotImplementedError

    def equipped(self, job: Job, board: Board, switched: dict[str, bytes]) -> dict[str, bytes]:
        """The files with switches, and all else that must be written for them to build and report."""
        raise NotImplementedError

    def listeners(self, job: Job, run: Run, who: str, mutant: Mutant) -> list[str] | None:
        """The tests behind a report from a switch. None if any test may depend on it."""
        raise NotImplementedError

    def entries(self, job: Job) -> list[Mutant]:
        """A probe for each function of the project."""
        raise NotImplementedError

    def tool_environment(self, job: Job) -> dict[str, str]:
        return job.environment()

    @cached_property
    def verify(self) -> Verify:
        return Verify(self.workspace, self.folder, self.tool)

    def verify_command(self) -> str:
        return self.verify.command

    def linters(self) -> list[str]:
        return self.verify.linters

    def environment(self, job: Job) -> dict[str, str]:
        """For a command of the user's, which can meet mutants only on disk."""
        self._set_up(job, Board(job, self.name + self.folder, []))
        return self.tool_environment(job)

    def run(self, job: Job) -> Run:
        probes = self.entries(job) if job.trace else job.probes
        board = Board(job, self.name + self.folder, probes)
        if job.planted:
            board.resume(job.planted, self.workspace.new)
        whole = job.tests is None and not job.fail_fast
        call = self._call(job)
        tried = self._with_switches(job, board, call, build_only=False)
        if tried is None:
            board.restore()
        run = (tried or self.attempt(job, call)).run
        if tried and (probes or job.planted):
            self._record_reach(job, board, run, [*probes, *job.planted])
        if not whole:
            return run
        # The locks of the switches would hide a data race, and what let them build would hide a lint.
        if tried and probes and (tried.lenient or "-race" in call.args):
            board.restore()
            plain = self.attempt(job, call).run
            run = plain if plain.code else run
        if call.verify and (run.code or not call.is_all) and run.finished:
            board.restore()
            done = job.execute(call.verify, self.cwd(job), self.tool_environment(job))
            run.code, run.output = done.code, tail(done.output, job)
        run.recipe = msgspec.to_builtins(call)
        return run

    def sabotage(self, job: Job, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
        board, call = Board(job, self.name + self.folder, job.probes), self._call(job)
        board.resume([], self.workspace.new)
        fates: list[dict[str, Fate]] = [{} for _ in groups]
        if not self._with_switches(job, board, call, build_only=True):
            return fates
        controls: dict[tuple[str, ...], bool] = {}
        for group, found in zip(groups, fates, strict=True):
            for trial in (trial for trial in group if is_switched(trial.mutant)):
                idle = trial.mutant.form == "probe" or trial.mutant in board.dropped
                if fate := Fate("discarded") if idle else self._try(job, board, call, trial, controls):
                    found[trial.mutant.id] = fate
                    if fate.outcome == "killed":
                        break
        return fates

    def watch(self, job: Job, command: list[str], env: dict[str, str], cwd: Path | None = None) -> process.Done:
        """Run it with its output in a file, whose growth shows that the tests have not hung."""
        log = job.checkout.out / "output"
        log.write_bytes(b"")

        def progress() -> object:
            return log.stat().st_size or time.monotonic()  # a build is silent

        done = job.execute(
            ["sh", "-c", 'exec "$@" >>"$0" 2>&1', str(log), *command], cwd or self.cwd(job), env, progress
        )
        return process.Done(done.code, log.read_text(errors="replace"), done.timed_out)

    def _call(self, job: Job) -> Call:
        if job.recipe:
            return msgspec.convert(job.recipe, Call)
        return self.verify.call(job, self.cwd(job), self.tool_environment(job))

    def _set_up(self, job: Job, board: Board) -> None:
        switched = board.switched(
            m for m in job.planted if m.path.startswith(self.folder) and m.path.endswith(self.suffixes)
        )
        board.write(self.equipped(job, board, switched) if switched else {})
        board.turn_on(job.planted)

    def _with_switches(self, job: Job, board: Board, call: Call, *, build_only: bool) -> Attempt | None:
        """None if they cannot be made to build, which is also so when the code itself does not."""
        for _ in range(MAX_BUILDS):
            self._set_up(job, board)
            tried = self.build(job, call) if build_only else self.attempt(job, call)
            errors = [error for error in tried.errors if board.has_written(error.path)]
            if not (errors and board.mutants):
                return tried
            if not board.drop(errors):
                break
        return None

    def _record_reach(self, job: Job, board: Board, run: Run, mutants: list[Mutant]) -> None:
        by_key = {key_of(mutant): mutant for mutant in mutants}
        rows: dict[str, list[int]] = {}
        for at, result in enumerate(run.results):
            rows.setdefault(result.test, []).extend([at] * (result.outcome != "skipped"))
        built = any(result.cause != "load" for result in run.results)
        reach = {mutant.id: {AT_LOAD} for mutant in mutants if built and not is_switched(mutant)}
        changed = set()
        for event, key, who in board.heard():
            if key in by_key and event == "changed":
                changed.add(by_key[key].id)
            elif key in by_key:
                tests = self.listeners(job, run, who, by_key[key])
                found = [AT_LOAD] if tests is None else [at for test in tests for at in rows.get(test, ())]
                reach.setdefault(by_key[key].id, set()).update(found or [AT_LOAD])
        if job.trace:
            run.calls = {}
            for mutant in mutants:
                for test in {run.results[at].test for at in reach.get(mutant.id, ()) if at != AT_LOAD}:
                    run.calls.setdefault(test, []).append((mutant.path, mutant.line))
            return
        run.reach = {key: sorted(found) for key, found in reach.items()}
        run.idle = [mutant.id for mutant in board.dropped]
        run.idle += (m.id for m in job.planted if m.form in MAY_BE_IDLE and m.id in reach.keys() - changed)
        run.idle += (m.id for m in job.probes if m.form == "probe" and m.id in reach)

    def _try(
        self, job: Job, board: Board, call: Call, trial: Trial, controls: dict[tuple[str, ...], bool]
    ) -> Fate | None:
        """None where only a run from disk can tell."""
        seconds = dict(zip(trial.tests, trial.seconds, strict=True))
        batches = (trial.tests[start:stop] for start, stop in zip((0, *BATCHES), (*BATCHES, None), strict=True))
        events: set[str] = set()
        for launch in (launch for batch in batches for launch in self.launches(job, call, batch)):
            patience = 5 + 10 * sum(seconds[test] for test in launch.tests)
            board.turn_on([trial.mutant], MAX_STEPS)
            done = _start(job, launch, patience)
            now = {event for event, key, _ in board.heard() if key == key_of(trial.mutant) or event == "endless"}
            events |= now
            if not (done.code or done.timed_out):
                continue
            # An end that we brought about counts only if the clean code stays well short of it.
            steps, patience = MAX_STEPS // 10 * ("endless" in now), patience / 3 if done.timed_out else patience
            if (key := (*launch.tests, str(steps), str(patience))) not in controls:
                board.turn_on([], steps)
                controls[key] = _start(job, launch, patience).code == 0
            killer = self.culprit(launch, done.output)
            return Fate("killed", killer) if killer and controls[key] and _took_effect(trial.mutant, now) else None
        if "ran" not in events:
            return None
        return Fate("survived" if _took_effect(trial.mutant, events) else "discarded")


def _took_effect(mutant: Mutant, events: set[str]) -> bool:
    return ("changed" if mutant.form in MAY_BE_IDLE else "ran") in events


def _start(job: Job, launch: Launch, seconds: float) -> process.Done:
    limit = min(job.deadline, time.monotonic() + seconds)
    env = launch.env | {"PWD": str(launch.cwd)}
    done = process.run(launch.command, launch.cwd, env, expired=lambda: time.monotonic() > limit, writable=job.writable)
    if done.timed_out and time.monotonic() > job.deadline:
        raise OutOfTime
    return done
