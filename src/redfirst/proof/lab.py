"""Runs one project's jobs in scratch checkouts, and remembers each result so that nothing runs twice."""

import contextlib
import fcntl
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msgspec import Struct

from redfirst import process
from redfirst.errors import OutOfTime
from redfirst.languages.base import Mutant
from redfirst.ledger import Ledger
from redfirst.model import Report, digest
from redfirst.policy.config import Config
from redfirst.proof.freshness import stamps
from redfirst.proof.shards import Shards
from redfirst.repo import scratch, slots
from redfirst.repo.carried import Carried
from redfirst.repo.git import Repo
from redfirst.repo.trees import Tree
from redfirst.runners.base import Fate, Job, Run, Runner, Trial, tail


class Bench(Struct):
    """What all the projects of one check share."""

    repo: Repo
    ledger: Ledger
    config: Config
    carried: Carried
    surroundings: str  # a digest of all that a result depends on, besides the tree and the toolchain
    deadline: float
    fresh: bool
    progress: Callable[[str], None]
    approved: Callable[[Report], Report] = lambda report: report  # with the owner's answers applied
    shards: Shards | None = None


class Lab(contextlib.ExitStack):
    def __init__(self, bench: Bench, runner: Runner) -> None:
        super().__init__()
        self.bench = bench
        self.runner = runner
        self.recipe: dict[str, Any] = {}
        self.workers = os.process_cpu_count() or 1
        self.alone = not bench.config.parallel or runner.runs_alone()
        self._key = digest(bench.surroundings, runner.name, runner.folder, runner.scope(), stamps(runner.watched()))
        self._seen: dict[str, Any] = {}
        self._checkouts: dict[int, scratch.Checkout] = {}
        self._stopped = False
        self._beside = self.enter_context(ThreadPoolExecutor(1))
        self._slots = contextlib.ExitStack()

    def __exit__(self, *details: Any) -> bool:
        self._stopped = True
        process.kill_all()
        self.runner.close()
        with self._slots:  # released only once the second thread has ended
            return bool(super().__exit__(*details))

    def beside[T](self, work: Callable[[], T]) -> Future[T]:
        """Start work in a second checkout, or do it now if it could collide with other work."""
        if not self.alone and self.workers > 1:
            return self._beside.submit(work)
        done: Future[T] = Future()
        done.set_result(work())
        return done

    def run(
        self,
        tree: Tree,
        tests: Sequence[str] | None = None,
        *,
        attempt: int = 0,
        overlay: Mapping[str, bytes] | None = None,
        confined: bool = False,
        **options: Any,
    ) -> Run:
        """`options` are fields of `Job`, or `patience` for a shorter timeout. A new `attempt` runs it anew."""
        if tests is not None and not tests:
            return Run([])
        wanted = None if tests is None else sorted(set(tests))
        recipe = self.recipe if wanted or options.get("fail_fast") else {}

        def work(job: Job) -> Run:
            return self.runner.run(job)

        return self._cached(Run, work, tree, overlay, confined, attempt, tests=wanted, recipe=recipe, **options)

    def sabotage(self, tree: Tree, groups: list[list[Trial]], *, alone: bool) -> list[dict[str, Fate]]:
        if not (shards := self.bench.shards):
            return self._sabotage(tree, groups, alone)
        # Shards deal out the groups, so each is kept under a key of its own.
        keys = [self._portable(tree, [(trial.mutant, sorted(trial.tests)) for trial in group]) for group in groups]
        todo = {key: group for key, group in zip(keys, groups, strict=True) if shards.recall(key, dict) is None}
        for key, fates in zip(todo, self._sabotage(tree, [*todo.values()], alone) if todo else (), strict=True):
            shards.remember(key, fates)
        return [shards.recall(key, dict[str, Fate]) or {} for key in keys]

    def _sabotage(self, tree: Tree, groups: list[list[Trial]], alone: bool) -> list[dict[str, Fate]]:
        workers = 1 if alone or not self.bench.config.parallel else self.workers
        probes: list[Mutant] = list(dict.fromkeys(trial.mutant for group in groups for trial in group))
        tests = sorted({test for group in groups for trial in group for test in trial.tests})
        plan = [[(trial.mutant, sorted(trial.tests)) for trial in group] for group in groups]

        def work(job: Job) -> list[dict[str, Fate]]:
            return self.runner.sabotage(job, groups, workers)

        return self._cached(
            list[dict[str, Fate]], work, tree, None, True, plan, tests=tests, probes=probes, recipe=self.recipe
        )

    def command(
        self, tree: Tree, command: str, overlay: Mapping[str, bytes] | None = None, folder: str = ""
    ) -> process.Done:
        def work(job: Job) -> process.Done:
            done = job.execute(command, job.checkout.root / folder, self.runner.environment(job))
            return process.Done(done.code, tail(done.output, job, lines=2000), done.timed_out)

        return self._cached(process.Done, work, tree, overlay, False, (command, folder))

    def _cached[T](
        self,
        kind: type[T],
        work: Callable[[Job], T],
        tree: Tree,
        overlay: Mapping[str, bytes] | None,
        confined: bool,
        what: object,
        **options: Any,
    ) -> T:
        bench, shards = self.bench, self.bench.shards
        timeout = min(options.pop("patience", bench.config.timeout), bench.config.timeout)
        key = digest(self._key, tree.name, overlay, confined, what, options, bench.config.timeout)
        if key not in self._seen:
            shared = self._portable(tree, overlay, confined, what, options | {"recipe": None}) if shards else ""
            result = shards.recall(shared, kind) if shards else None
            if result is None and not bench.fresh:
                result = bench.ledger.recall(key, kind)
            if result is None:
                with self._job(tree, overlay or {}, confined, timeout, options) as job:
                    result = work(job)
                # A run that gave nothing or hung may mean a broken set-up or a busy machine, soon mended.
                if not isinstance(result, Run) or (result.results and result.finished):
                    bench.ledger.remember(key, result)
            if shards:
                shards.remember(shared, result)
            self._seen[key] = result
        found: T = self._seen[key]
        return found

    @contextlib.contextmanager
    def _job(
        self, tree: Tree, overlay: Mapping[str, bytes], confined: bool, timeout: float, options: dict[str, Any]
    ) -> Iterator[Job]:
        bench = self.bench
        if time.monotonic() > bench.deadline or self._stopped:
            raise OutOfTime
        checkout = self._checkout()
        touched = checkout.show(tree.name, bench.carried, overlay, self.runner.keep)
        writable = self._writable(checkout) if confined else None
        name = "" if overlay else tree.name
        with self._turn():
            yield Job(checkout, touched, bench.deadline, timeout, tree=name, writable=writable, **options)
        if self._stopped:
            raise OutOfTime
        checkout.settle()

    def _portable(self, tree: Tree, *job: object) -> str:
        """A job's key on any machine of one pipeline, whose environments differ in ways that must not count."""
        return digest(self.runner.name, self.runner.folder, self.runner.scope(), self.bench.config, tree.name, job)

    def _checkout(self) -> scratch.Checkout:
        """One a thread. The main thread claims first, so that each finds its own warm caches again."""
        with _CLAIMING:
            for thread in (threading.main_thread().ident or 0, threading.get_ident()):
                if thread not in self._checkouts:
                    self._checkouts[thread] = self._slots.enter_context(scratch.checkout(self.bench.repo))
        return self._checkouts[threading.get_ident()]

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """A suite that needs the machine to itself waits for checks in other work trees."""
        with (self.bench.repo.state / "suite.lock").open("ab") as lock:
            while self.alone:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > self.bench.deadline:
                    raise OutOfTime
                time.sleep(0.1)
            yield

    def _writable(self, checkout: scratch.Checkout) -> list[Path]:
        common = [Path(tempfile.gettempdir()), Path("/tmp"), slots.cache_home().parent, *self.runner.caches]
        precious = [*self.bench.repo.work_trees(), self.bench.repo.common_dir, Path.home()]
        safe = [folder for folder in common if not any(path.is_relative_to(folder.resolve()) for path in precious)]
        return [checkout.root, checkout.out, checkout.kept, checkout.temp, Path("/dev"), *safe]


_CLAIMING = threading.Lock()
