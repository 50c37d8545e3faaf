"""Choose the cheapest faithful way to do each job: our launcher where it can stand in, or else the build tool."""

import contextlib
import re
from collections.abc import Container, Iterable, Sequence
from typing import cast

from msgspec.structs import replace

from redfirst.languages.base import Mutant, Unparsable
from redfirst.languages.jvm.outline import entries
from redfirst.languages.jvm.table import switch_of
from redfirst.model import MutantOutcome, digest
from redfirst.process import Done
from redfirst.runners.base import AT_LOAD, Fate, Job, Outcome, Result, Run, Trial, tail
from redfirst.runners.jvm.builds import Build, Builder, laid_over
from redfirst.runners.jvm.heard import Heard
from redfirst.runners.jvm.launcher import contained, engine_of, injected, launch
from redfirst.runners.jvm.recipe import Recipe
from redfirst.runners.jvm.results import SUFFIXES, TestClasses, read_events
from redfirst.runners.jvm.tool import BuildTool, Fork

_ODD_START = re.compile(r"InaccessibleObjectException|IllegalAccessError|UnsupportedClassVersionError")


class JvmRunner(BuildTool):
    def environment(self, job: Job) -> dict[str, str]:
        planted = ",".join(str(switch_of(mutant)) for mutant in job.planted)
        return job.environment() | {"REDFIRST_EVENTS": str(job.checkout.out / "events"), "REDFIRST_ON": planted}

    def tool_environment(self, job: Job) -> dict[str, str]:
        env = self.environment(job)
        options = [] if job.writable is None else contained(job, Recipe.of(job).forks)
        # No setting of the build can keep the probe from a JVM, even one that a test starts.
        if job.planted or (job.probes and job.tests):
            options.append(f"-Xbootclasspath/a:{injected(job, None)}")
        if options:
            env["JAVA_TOOL_OPTIONS"] = " ".join([*(f'"{one}"' for one in options), env.get("JAVA_TOOL_OPTIONS", "")])
        return env

    def in_play(self, job: Job) -> set[str]:
        """The files whose tests must run, even if they are of a slow kind that the usual command leaves out."""
        tests = job.tests or (*self.changed, *Recipe.of(job).tests)
        return {test.partition("::")[0] for test in tests}

    def run(self, job: Job) -> Run:
        if job.tests is None and not job.fail_fast:
            return self._whole(job)
        recipe = Recipe.of(job)
        if job.trace:
            return self._trace(job, recipe)
        return self._narrow(job, recipe)

    def _narrow(self, job: Job, recipe: Recipe) -> Run:
        """The launcher goes first. The build tool then runs the tests that need it, if they can add anything."""
        tests = recipe.tests if job.tests is None else job.tests
        unlike = _among(recipe.unlike, tests)
        if unlike:  # the recipe lists the other tests of their files, but only for the sources that it was made from
            known = digest(self._builder(job, recipe).sources) == recipe.sources
            tests = [test for test in _among(recipe.tests, tests) if known and test not in unlike]
        heard = Heard()
        run = self._direct(job, recipe, tests, heard) if tests or not unlike else None
        if not run or any(_ODD_START.search(result.message) for result in run.results):
            return self._by_tool(job, Heard())
        is_beyond = job.planted and set(map(switch_of, job.planted)).issubset(recipe.beyond_unlike)
        if unlike and not is_beyond and not (job.fail_fast and _fails(job, run)):
            rest = self._by_tool(replace(job, tests=unlike), heard)
            results, finished = [*run.results, *rest.results], run.finished and rest.finished
            run = replace(rest, results=results, code=run.code or rest.code, finished=finished)
        return run

    def sabotage(self, job: Job, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
        """One JVM for each module tries all the mutants, and is started again only if one brings it down."""
        recipe, classes = Recipe.of(job), self.test_classes(job)
        fates: list[dict[str, Fate]] = [{} for _ in groups]
        build = self._build(job, recipe, job.tests or [])
        for fork in recipe.forks if build else ():
            assert build
            waiting = {}
            for number, group in enumerate(groups):
                killed = any(fate.outcome == "killed" for fate in fates[number].values())
                for trial in () if killed else group:
                    tests = [t for t in trial.tests if "::" in t and self._fork_of(recipe, t) is fork]
                    if tests and switch_of(trial.mutant) in build.switches:
                        waiting[str(number), str(switch_of(trial.mutant))] = replace(trial, tests=tests)
            while waiting:
                orders = (
                    (
                        "trial",
                        *key,
                        *(word for test in trial.tests for word in (classes.selectors(test) or [("", "")])[0]),
                    )
                    for key, trial in waiting.items()
                )
                self._launch(job, fork, build, orders)
                events = list(read_events(job.checkout.out / "events"))
                for _, group_number, switch, outcome, at in (event for event in events if event[0] == "fate"):
                    trial, known = waiting[group_number, switch], fates[int(group_number)]
                    if outcome != "discarded" or trial.mutant.id not in known:
                        killer = trial.tests[int(at)] if outcome == "killed" else ""
                        known[trial.mutant.id] = Fate(cast(MutantOutcome, outcome), killer)
                tried = {(event[1], event[2]) for event in events if event[0] == "trying"}
                over = {event[1] for event in events if event[0] == "fate" and event[3] == "killed"}
                waiting = {key: t for key, t in waiting.items() if tried and key not in tried and key[0] not in over}
        return fates

    def _whole(self, job: Job) -> Run:
        """The build tool sees the source as it is, since its linters would reject switches. Then we find the reach."""
        run, forks = self.build_and_test(job)
        tests = list(dict.fromkeys(result.test for result in run.results if "::" in result.test))
        recipe = Recipe(self.settings(self.sources(job)), forks, tests)
        can_probe = job.probes and tests and self.built(job).complete
        probed = self._direct(job, recipe, tests, Heard()) if can_probe else None
        if probed and probed.finished and probed.reach is not None:
            passing = {result.test for result in probed.results if result.outcome == "passed"}
            failing = {result.test for result in run.results if result.outcome == "failed"}
            passing -= {result.test for result in probed.results if result.outcome == "failed"}
            recipe.unlike = sorted({r.test for r in run.results if r.outcome == "passed"} - passing - failing)
            recipe.sources = digest(self.sources(job))
            places: dict[str, list[int]] = {}
            for at, result in enumerate(run.results):
                places.setdefault(result.test, []).append(at)
            places[""] = [AT_LOAD]
            run.reach = {}
            for key, reached in probed.reach.items():
                reaching = dict.fromkeys("" if at == AT_LOAD else probed.results[at].test for at in reached)
                run.reach[key] = [at for test in reaching for at in places.get(test, ())] or [AT_LOAD]
            for key in self._reached_by_unlike(job, recipe, run.reach):
                run.reach[key] = [at for test in recipe.unlike for at in places[test]]
        elif job.probes:
            recipe.unlike = tests
        if run.finished and self.built(job).complete:
            silent = self.test_classes(job).without_results(run.results)
            run.left_out = [path for path in silent if self.covers(self.module_of(path))]
        run.recipe = recipe.stored(job)
        return run

    def _reached_by_unlike(self, job: Job, recipe: Recipe, reached: Container[str]) -> list[str]:
        """The probes that run only in tests which need the build tool. It cannot say in which of them.

        The recipe learns from the same run which probes those tests do not reach.
        """
        build = self._build(job, recipe, []) if recipe.unlike else None
        built = [mutant for mutant in job.probes if build and switch_of(mutant) in build.switches]
        if all(mutant.id in reached for mutant in built):
            return []
        heard = Heard()
        with laid_over(job.checkout.root, self._builder(job, recipe).weave(built)):
            run = self._by_tool(replace(job, tests=recipe.unlike), heard)
        if not _fails(job, run) and {result.test for result in run.results}.issuperset(recipe.unlike):
            recipe.beyond_unlike = sorted(set(map(switch_of, built)) - heard.hits.keys())
        return [mutant.id for mutant in built if mutant.id not in reached and switch_of(mutant) in heard.hits]

    def _by_tool(self, job: Job, heard: Heard) -> Run:
        classes = self.test_classes(job)
        names = {name.partition("$")[0] for test in job.tests or () for name, _ in classes.selectors(test)}
        if job.tests is not None and not names:
            return Run([])
        events = job.checkout.out / "events"
        events.write_bytes(b"")
        run, _ = self.build_and_test(job, sorted(names) or None)
        if job.tests is not None:
            wanted = set(_among((result.test for result in run.results), job.tests))
            run.results = [r for r in run.results if r.test in wanted or "::" not in r.test]
        heard.add(read_events(events), by_tool=True)
        if job.planted:
            heard.note(job, run)
        return run

    def _builder(self, job: Job, recipe: Recipe) -> Builder:
        """A planted mutant is a switch that is on from the start, so a build that has the switch will do."""
        return Builder(self, job, recipe.forks, self.workspace.new.read_all(mutant.path for mutant in job.planted))

    def _build(self, job: Job, recipe: Recipe, tests: Sequence[str]) -> Build | None:
        """None if our launcher cannot run these tests."""
        able = [fork for fork in recipe.forks if engine_of(fork) and injected(job, fork)]
        if not able or not all(self._fork_of(recipe, test) in able for test in tests):
            return None
        builder = self._builder(job, recipe)
        if self.settings(builder.sources) != recipe.settings:
            return None
        return builder.build([*job.probes, *job.planted], {test.partition("::")[0] for test in tests})

    def _fork_of(self, recipe: Recipe, test: str) -> Fork | None:
        module = self.module_of(test)
        own = (
            f
            for f in recipe.forks
            if f.module == module and (not f.suite or test.startswith(f"{module}src/{f.suite}/"))
        )
        return max(own, key=lambda fork: fork.suite, default=None)

    def _direct(self, job: Job, recipe: Recipe, tests: Sequence[str], heard: Heard) -> Run | None:
        build = self._build(job, recipe, tests)
        if not build:
            return None
        if job.planted and not build.switches.issuperset(map(switch_of, job.planted)):
            return Run([Result(job.planted[0].path, "", "failed", "load", "the mutant does not compile")], 1, reach={})
        classes = self.test_classes(job)
        files = {test.partition("::")[0] for test in tests}
        run = Run([error for error in build.broken if error.test in files])
        events: list[list[str]] = []
        for fork in recipe.forks:
            own = [test for test in tests if self._fork_of(recipe, test) is fork and test not in job.avoid]
            own = [test for test in own if all(test.partition("::")[0] != error.test for error in build.broken)]
            orders: list[tuple[str, ...]] = [("test", *one) for test in own for one in classes.selectors(test)]
            if not orders or not (build.switches or not job.probes):
                continue
            stops = job.fail_fast and not any(test.startswith(tuple(own)) for test in job.avoid)
            done = self._launch(job, fork, build, orders + [("fail-fast",)] * stops)
            new = list(read_events(job.checkout.out / "events"))
            if not new:
                return None  # it did not start
            events += new
            _read_results(run, heard.hits, new, classes, fork.module, job.timeout if done.timed_out else 0)
            run.output = tail(done.output, job)
            if stops and any(result.outcome == "failed" for result in run.results):
                break
        run.code = int(any(result.outcome == "failed" for result in run.results))
        if job.probes or job.planted:
            heard.add(events)
            heard.note(job, run)
        return run

    def _launch(self, job: Job, fork: Fork, build: Build, orders: Iterable[Sequence[object]]) -> Done:
        class_path = [str(injected(job, fork)), *build.class_path(job, fork.class_path)]
        return launch(job, fork, class_path, orders, self.environment(job))

    def _trace(self, job: Job, recipe: Recipe) -> Run:
        probes: list[Mutant] = []
        for path in self.sources(job):
            if path.endswith(SUFFIXES) and self.role(path) in ("code", None):
                with contextlib.suppress(Unparsable):
                    probes += entries(path, (job.checkout.root / path).read_bytes())
        run = self._direct(replace(job, probes=probes), recipe, job.tests or [], Heard()) if probes else None
        if not run or run.code:  # a test that fails here has not shown all that it runs
            return Run([])
        calls: dict[str, list[tuple[str, int]]] = {}
        for probe in probes:
            for at in (at for at in (run.reach or {}).get(probe.id, ()) if at != AT_LOAD):
                calls.setdefault(run.results[at].test, []).append((probe.path, probe.line))
        return Run(run.results, run.code, calls=calls)


def _among(tests: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """`wanted` has tests or whole files."""
    starts = tuple(f"{one}::" for one in wanted)
    return [test for test in tests if f"{test}::".startswith(starts)]


def _fails(job: Job, run: Run) -> bool:
    return not run.finished or any(r.outcome == "failed" and r.test not in job.avoid for r in run.results)


def _read_results(
    run: Run, hits: dict[int, list[int]], events: list[list[str]], classes: TestClasses, module: str, timeout: float
) -> None:
    running = None
    for kind, *fields in events:
        if kind == "start":
            running = classes.result(module, fields[0], fields[1], "failed")
        elif kind == "result":
            owner, name, outcome, seconds, error, message, trace, switches = fields
            for switch in re.findall(r"\d+", switches):
                hits.setdefault(int(switch), []).append(len(run.results))
            said = f"{error}: {message}" if error else ""
            run.results.append(classes.result(module, owner, name, cast(Outcome, outcome), said, trace))
            run.results[-1].seconds, running = float(seconds), None
    run.finished &= ["done"] in events
    if running:
        running.cause = "timeout" if timeout else "exception"
        running.message = f"no end after {timeout:g} s" if timeout else "the process ended during this test"
        run.results.append(running)
