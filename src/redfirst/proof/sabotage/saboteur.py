"""Decide the fate of mutants: through the runner's fast path where it has one, else by spawning a run for each."""

import os
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from redfirst.errors import RunnerError
from redfirst.languages import language_of
from redfirst.languages.base import Mutant
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results, path_of
from redfirst.repo.trees import Tree
from redfirst.runners.base import AT_LOAD, Fate, Result, Run, Trial, is_killed

MAX_SPAWNS = 4  # of one group's mutants, when each costs a run of the whole suite


class Group(Struct):
    """Mutants to try until one is killed."""

    mutants: Sequence[Mutant]
    tests: Collection[str] | None = None  # the only tests that may kill them


class Saboteur:
    def __init__(self, lab: Lab, tree: Tree, probed: Run, avoid: Iterable[str], likely: Collection[str] = ()) -> None:
        """`probed` is a run of `tree` that recorded which tests reach each mutant."""
        self._lab = lab
        self._tree = tree
        self._run = probed
        self._likely = set(likely)
        self._avoid = {*avoid, *Results(probed.results).having("failed")}
        self._seconds: dict[str, float] = {}
        for result in probed.results:
            self._seconds[result.test] = self._seconds.get(result.test, 0.0) + result.seconds
        self._shared = set(probed.shared or ())
        self._switched = {*probed.switched, *probed.reach_by_file()}
        self._settled: set[str] = set()  # survived the whole suite from disk
        self._steady: set[str] = set()  # see `Run.steady`
        self.unusable: set[str] = set()  # tests that fail their control, as when they write outside the checkout

    def reaching(self, mutant: Mutant) -> set[str]:
        return {self._run.results[at].test for at in self._reach(mutant) if at != AT_LOAD}

    def is_loaded_early(self, mutant: Mutant) -> bool:
        return AT_LOAD in self._reach(mutant)

    def attack(self, groups: Sequence[Group]) -> list[dict[str, Fate]]:
        """Each group's fates by mutant id, up to its first kill."""
        fates = self._fast(groups)
        idle = set(self._run.idle)
        for group, known in zip(groups, fates, strict=True):
            spawns = 0
            for mutant in group.mutants:
                if is_killed(known):
                    break
                if mutant.id in known:
                    continue
                if mutant.id in idle:
                    known[mutant.id] = Fate("discarded")
                elif self._run.reach is not None and not self.is_loaded_early(mutant):
                    tests = self._tests(mutant, group)
                    known[mutant.id] = self._spawn_one(mutant, tests, group) if tests else Fate("unreached")
                elif group.tests is not None:
                    known[mutant.id] = self._spawn_one(mutant, sorted(group.tests), group)
                elif (spawns := spawns + 1) <= MAX_SPAWNS:
                    guess = self._guess(mutant, groups)
                    quick = self._spawn_one(mutant, guess, group) if guess else Fate("survived")
                    known[mutant.id] = quick if quick.outcome == "killed" else self._spawn_one(mutant, None, group)
        return fates

    def confirm(self, survivors: Iterable[Mutant], *, nearby_only: bool = False) -> dict[str, Fate]:
        """Try survivors from disk in a fresh process, since caches and shared fixtures hide which tests depend on
        them. They go in together, and are taken apart only if a test fails."""
        batches: list[list[Mutant]] = []
        for mutant in dict.fromkeys(filter(self.is_in_doubt, survivors)):
            room = next((batch for batch in batches if not any(map(mutant.overlaps, batch))), None)
            batches.append([mutant]) if room is None else room.append(mutant)
        fates: dict[str, Fate] = {}
        for batch in batches:  # grows as it is read
            files = sorted({path_of(test) for mutant in batch for test in self.reaching(mutant)})
            found = self._spawn(batch, files) if nearby_only else self._spawn_dependents(batch, files)
            if len(batch) == 1 or all(fate.outcome in ("survived", "unreached") for fate in found.values()):
                # One mutant can keep another from running. What the probes saw of that one stands.
                masked = [m for m in batch if len(batch) > 1 and found[m.id].outcome == "unreached" and self._reach(m)]
                fates |= found
                batches += [masked] if 0 < len(masked) < len(batch) else [[mutant] for mutant in masked]
            else:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        return fates

    def _spawn_dependents(self, mutants: Sequence[Mutant], files: list[str]) -> dict[str, Fate]:
        """Every test that could notice them. That is the whole suite, unless a run of the `files` that reach them
        shows that nothing keeps their results for other tests."""
        reached = {mutant.id for mutant in mutants if self._reach(mutant)}
        again = sorted({test for mutant in mutants for test in self.reaching(mutant)} - self._avoid)
        # A process that a test starts may have loaded the file without switches.
        scope = {*self._shared, *(test for test in self._seconds if path_of(test) in files)}
        is_known = self._run.shared is not None and all(
            mutant.path in self._switched and not self.is_loaded_early(mutant) for mutant in mutants
        )
        saves = sum(self._seconds[test] for test in (*scope, *again)) < 0.8 * sum(self._seconds.values())
        if is_known and saves and (self._lab.runner.repeats or not reached):
            fates = self._spawn(mutants, sorted(scope), again=again)
            if is_killed(fates) or reached <= self._steady:
                return fates
        return self._spawn(mutants, None)

    def _guess(self, mutant: Mutant, groups: Sequence[Group]) -> list[str]:
        """Code that runs on import is most likely noticed by the tests of the code just below it."""
        below = (m for group in groups for m in group.mutants if m.path == mutant.path and m.line >= mutant.line)
        lists = (self._tests(other, Group([])) for other in sorted(below, key=lambda m: m.line))
        return list(dict.fromkeys(test for tests in lists for test in tests))[:20]

    def _spawn_one(self, mutant: Mutant, tests: list[str] | None, group: Group) -> Fate:
        return self._spawn([mutant], tests, widen=group.tests is None)[mutant.id]

    def is_in_doubt(self, mutant: Mutant) -> bool:
        """Code that no switch saw run can still have run in a process that loaded the file some other way."""
        unreached = mutant.path in self._switched and not self._reach(mutant) and self._run.shared == []
        return not (unreached or mutant.id in self._settled)

    def _reach(self, mutant: Mutant) -> list[int]:
        return (self._run.reach or {}).get(mutant.id, [])

    def _tests(self, mutant: Mutant, group: Group) -> list[str]:
        found = self.reaching(mutant) - self._avoid
        stem = os.path.splitext(os.path.basename(mutant.path))[0].strip("_")
        allowed = found if group.tests is None else found.intersection(group.tests)
        return sorted(allowed, key=lambda test: (test not in self._likely, stem not in test, self._seconds[test], test))

    def _fast(self, groups: Sequence[Group]) -> list[dict[str, Fate]]:
        fates: list[dict[str, Fate]] = [{} for _ in groups]
        if os.environ.get("REDFIRST_SABOTAGE") == "spawn":
            return fates
        queue = {}
        for number, group in enumerate(groups):
            if trials := [
                self._trial(mutant, tests) for mutant in group.mutants if (tests := self._tests(mutant, group))
            ]:
                queue[number] = trials
        if queue:
            alone = all(any(trial.alone for trial in trials) for trials in queue.values())
            for number, found in zip(
                queue, self._lab.sabotage(self._tree, [*queue.values()], alone=alone), strict=True
            ):
                fates[number] = dict(found)
        return fates

    def _trial(self, mutant: Mutant, tests: list[str]) -> Trial:
        rows: dict[str, list[str]] = {}
        for result in (self._run.results[at] for at in self._reach(mutant) if at != AT_LOAD):
            rows.setdefault(result.test, []).append(result.row)
        alone = self._run.shared is None or not self._shared.isdisjoint(tests)
        return Trial(mutant, tests, [self._seconds[test] for test in tests], rows, alone)

    def _spawn(
        self, mutants: Sequence[Mutant], tests: list[str] | None, *, widen: bool = True, again: Sequence[str] = ()
    ) -> dict[str, Fate]:
        overlay = {}
        for path in {mutant.path for mutant in mutants}:
            language = language_of(path)
            assert language
            overlay[path] = language.mutate(self._tree.read(path) or b"", [m for m in mutants if m.path == path])

        def attempt(scope: list[str] | None) -> Run:
            options = {"planted": mutants, "avoid": sorted(self._avoid), "fail_fast": True, "again": again}
            return self._lab.run(self._tree, scope, attempt=0, overlay=overlay, confined=True, **options)

        while True:
            run = attempt(tests)
            failed = (at for at, r in enumerate(run.results) if r.outcome == "failed" and r.test not in self._avoid)
            at = next(failed, None)
            killer = None if at is None else run.results[at]
            if not killer or (killer.cause == "load" and not run.reach):
                break
            if not self._passes_control(killer.test, tests):
                if tests is not None and widen:  # it may need the tests before it
                    tests = None
                    continue
                self.unusable.add(killer.test)
            elif _has_run(run, at) or attempt([killer.test]).reach:  # alone, it finds no cached result
                break
            self._avoid.add(killer.test)  # it fails without running the mutant, as a test that reads the source does
        if not run.results:
            self._require_results()
        self._steady.update(run.steady)
        if tests is None and len(mutants) == 1:
            self._settled.add(mutants[0].id)
        return {mutant.id: _fate(mutant, run, killer) for mutant in mutants}

    def _require_results(self) -> None:
        """A run with no results says something of its mutant only if the same kind of run works without one."""
        passing = [test for test in Results(self._run.results).having("passed") if test not in self._avoid]
        if passing:
            control = self._lab.run(self._tree, [min(passing, key=self._seconds.__getitem__)], confined=True)
            if not control.results:
                said = " ".join(control.output.split())[-300:] or "it printed nothing"
                raise RunnerError(f"{self._lab.runner.name} cannot run a single test for sabotage: {said}")

    def _passes_control(self, test: str, tests: list[str] | None) -> bool:
        """The same tests without the mutant. For the whole suite, the one test's file is tried first."""
        for scope in [tests] if tests is not None else [[path_of(test)], None]:
            run = self._lab.run(self._tree, scope, confined=True, avoid=sorted(self._avoid), fail_fast=scope is None)
            control = Results(run.results)
            if control and all(control.outcome(one) in ("passed", "skipped") for one in control.within(test)):
                return True
        return False


def _has_run(run: Run, at: int | None) -> bool:
    return run.reach is None or any(at in reached or AT_LOAD in reached for reached in run.reach.values())


def _fate(mutant: Mutant, run: Run, killer: Result | None) -> Fate:
    built = bool(run.results) and not (killer and killer.cause == "load")
    ran = built if run.reach is None else mutant.id in run.reach
    if mutant.id in run.idle or (killer and killer.cause == "undefined") or not (ran or built):
        return Fate("discarded")
    if not ran:
        return Fate("unreached")
    if killer or not run.results:
        return Fate("killed", killer.test if killer else "the harness, as it loads")
    return Fate("survived")
