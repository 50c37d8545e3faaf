"""The four runs, each only as far as the verdict needs, with every surprising failure run again."""

import contextlib
import math
from collections.abc import Sequence
from pathlib import PurePosixPath

from redfirst.errors import RunnerError
from redfirst.languages import language_of
from redfirst.languages.base import Harness, Moves, Mutant, Unparsable
from redfirst.model import Cell
from redfirst.proof.harness_change import HarnessChange
from redfirst.proof.judge import Lineage, Observed
from redfirst.proof.lab import Lab
from redfirst.proof.libraries import is_through_a_library
from redfirst.proof.results import Results, path_of
from redfirst.proof.split import ASIDE, Split
from redfirst.runners.base import EXPECTED_FAILURE, Result, Run

RERUNS = 2
EVIDENCE_SECONDS = 1.0  # of tests that run on the old code only to show which went from red to green


class Observer:
    def __init__(self, lab: Lab, split: Split, harness: HarnessChange, moves: Moves) -> None:
        self._lab = lab
        self._split = split
        self._harness = harness
        self._moves = moves
        self._trees = split.trees_for(lab.runner)
        self._whole: dict[str, Run] = {}  # by tree
        self._ordered: set[str] = set()  # tests that fail only after others
        self.replay_overlay: dict[str, bytes] = {}  # what replay needed to follow the renames

    def start(self, probes: Sequence[Mutant]) -> Observed:
        """Green and replay. Replay is always whole: even an added test can patch what an old one relies on."""
        lab, green_tree, replay_tree = self._lab, self._trees["green"], self._trees["replay"]
        both = replay_tree.name != green_tree.name
        lab.bench.progress("Running the tests" + (", and the old tests on the new code" if both else ""))
        replaying = lab.beside(lambda: lab.run(replay_tree)) if both else None
        green = self._whole[green_tree.name] = lab.run(green_tree, probes=probes)
        lab.recipe = green.recipe
        replay = self._whole[replay_tree.name] = replaying.result() if replaying else green
        seen = Observed(green, Results(green.results), Results(replay.results), both, replay.finished, replay.code)
        is_empty = not (green.results and replay.results)  # the base may have no tests either
        if not green.finished or is_empty or (green.code and not seen.green.having("failed")):
            seen.baseline_run = self._whole[self._split.old.name] = lab.run(self._split.old)
        self._require_tests(seen)
        self._steady_green(seen, probes)
        if both:
            self._steady_replay(seen)
        else:
            seen.replay = seen.green
        seen.lineage = self._lineage(seen)
        return seen

    def ask_old_code(self, seen: Observed, weakened: set[str]) -> None:
        """Baseline and red. `weakened` has the old tests whose successors must fail wherever they did."""
        lineage = seen.lineage
        failing = [elder for test in seen.green.having("failed") for elder in lineage.elders(test)]
        questioned = surprising = [*failing, *seen.replay.having("failed"), *seen.flaky]
        edited = [test for test in seen.replay if seen.replay.source(test) in weakened]
        heirs = [
            heir for test in (*questioned, *edited) for old in seen.replay.within(test) for heir in lineage.heirs(old)
        ]
        skipped = [
            test for test in seen.green.having("skipped") if seen.green.rows(test)[0].message != EXPECTED_FAILURE
        ]
        red = [*lineage.fresh, *heirs, *skipped]
        if not seen.crossed:
            questioned = red = [*questioned, *red, *self._reaching(seen)]
        # A new test may hang on the old code, as the test of a fix for slowness does. That is not worth waiting for.
        slowest = max((row.seconds for test in red for row in seen.green.rows(test)), default=0.0)
        seen.red = self._results("red", red, patience=10 + 20 * slowest if seen.crossed else math.inf)
        # A new test that fails half-way can leave a patch behind, and so wake a test that is always skipped.
        if woken := [test for test in skipped if seen.red.by_test.get(test) and seen.red.outcome(test) != "skipped"]:
            seen.red = seen.red.updated(self._results("red", woken, attempt=1), woken)
        seen.baseline = self._results("baseline", [*questioned, *edited] if seen.crossed else red)
        needy = self._compare_with_whole(seen, surprising)
        if needy and seen.crossed:
            seen.red = seen.red.updated(Results(self._run_whole("red").results), seen.red.having("failed"))
        # Before a failure is blamed on the change, the old code must pass more than once.
        blamed = [test for test in surprising if seen.baseline.outcome(test) == "passed"]
        blamed = [test for test in blamed if test in failing or not any(map(seen.red.failure, lineage.heirs(test)))]
        again = [self._results("baseline", blamed, attempt) for attempt in range(1, RERUNS + 1)]
        for test in blamed:
            failures = sum(one.outcome(test) == "failed" for one in again)
            if failures and (failures < RERUNS or test not in needy):
                seen.flaky_before.add(test)
        if seen.crossed:
            seen.foreign = self._failing_through_libraries(seen)

    def _compare_with_whole(self, seen: Observed, tests: list[str]) -> list[str]:
        """Run alone, a test can pass or fail for want of the tests before it. Gives those that fail only alone."""

        def in_doubt(test: str) -> bool:
            before, now = seen.baseline.failure(test), seen.green.failure(test)
            return not (now and now.message == before.message) if before else test in self._ordered

        doubted = [test for test in dict.fromkeys(tests) if test in seen.baseline.by_test and in_doubt(test)]
        if not doubted:
            return []
        whole = Results(self._run_whole("baseline").results)
        differing = [test for test in doubted if whole.outcome(test) not in (None, seen.baseline.outcome(test))]
        seen.baseline = seen.baseline.updated(whole, differing)
        return [test for test in differing if whole.outcome(test) == "passed"]

    def _run_whole(self, cell: Cell) -> Run:
        tree = self._trees[cell]
        return self._whole.get(tree.name) or self._lab.run(tree)

    def is_whole(self, cell: Cell) -> bool:
        return self._trees[cell].name in self._whole

    def _results(self, cell: Cell, tests: Sequence[str], attempt: int = 0, patience: float = math.inf) -> Results:
        tree = self._trees[cell]
        if tree.name in self._whole and not attempt:
            return Results(self._whole[tree.name].results)
        rows: list[Result] = []
        while True:
            run = self._lab.run(tree, tests, attempt=attempt, patience=patience)
            rows += run.results
            done = Results(rows)
            left = [test for test in tests if not done.rows(test)]
            if run.finished or len(left) in (0, len(tests)):
                return done
            tests = left  # one hung or crashed, and took the others with it

    def _require_tests(self, seen: Observed) -> None:
        """If neither tree can run a test, the set-up is at fault and not the change."""
        run = seen.green_run
        if any(result.cause != "load" for result in run.results):
            return
        seen.baseline_run = self._whole[self._split.old.name] = self._lab.run(self._split.old)
        if all(result.cause == "load" for result in seen.baseline_run.results):
            said = run.results[0].message if run.results else (run.output.splitlines() or ["it printed nothing"])[-1]
            if not run.finished and not run.results:
                said = f"it did not finish: {said}"
            raise RunnerError(f"{self._lab.runner.name} ran no test, before or after the change: {said.strip('= ')}")

    def _rerun(self, cell: Cell, results: Results) -> tuple[list[str], Results]:
        """The failures that a second look does not confirm, and results in which they pass."""
        tree = self._trees[cell]
        suspects = [
            t for t in results.having("failed") if all(r.cause not in ("timeout", "load") for r in results.rows(t))
        ]
        if not suspects:
            return [], results
        self._lab.bench.progress("Running the failures again")
        again = [self._results(cell, suspects, attempt) for attempt in range(1, RERUNS + 1)]
        passes = {test: [one for one in again if one.outcome(test) == "passed"] for test in suspects}
        alone = [test for test in suspects if len(passes[test]) == RERUNS]
        # It may fail only after other tests, every time. In replay, a test that really fails can be that other one.
        if alone and not (cell == "replay" and not all(passes.values())):
            whole = Results(self._lab.run(tree, attempt=1).results)
            passes |= {test: [] for test in alone if whole.outcome(test) != "passed"}
            self._ordered.update(test for test in alone if not passes[test])
        unsteady = [test for test in suspects if passes[test]]
        for test in unsteady:
            results = results.updated(passes[test][0], [test])
        return unsteady, results

    def _steady_green(self, seen: Observed, probes: Sequence[Mutant]) -> None:
        unsteady, seen.green = self._rerun("green", seen.green)
        run = seen.green_run
        if unsteady and probes:
            tries = (self._lab.run(self._split.new, unsteady, attempt=n, probes=probes) for n in range(1, RERUNS + 2))
            if all(Results(one.results).having("failed") for one in tries):
                # Some code cannot bear the switches, such as code that a JIT compiler reads.
                seen.green_run = self._lab.run(self._split.new, attempt=1)
                seen.green = Results(seen.green_run.results)
                return
        collided = seen.crossed and not self._lab.alone
        seen.flaky = {test for test in unsteady if not (collided and test in (run.shared or ()))}
        seen.excused = set(unsteady)

    def _steady_replay(self, seen: Observed) -> None:
        failed = seen.replay.having("failed")
        if failed and (overlay := self._followed()):
            self._lab.bench.progress("Replaying the old tests with the renames applied")
            renamed = Results(self._lab.run(self._trees["replay"], failed, overlay=overlay).results)
            lost = ("missing", "load", "undefined")
            better = [
                test
                for test in failed
                if renamed.within(test)
                and all(row.cause not in lost for t in renamed.within(test) for row in renamed.rows(t))
                if renamed.rows(test) or "::" not in test
            ]
            # What passed as it was written stays so: a linter among the tests would judge our rewriting.
            seen.replay = seen.replay.updated(renamed, better).updated(seen.replay, seen.replay.having("passed"))
            self.replay_overlay = overlay
            if better:
                return
        _, seen.replay = self._rerun("replay", seen.replay)

    def _followed(self) -> dict[str, bytes]:
        """The old harness files, rewritten for what the change renamed or moved."""
        moves, tree = self._moves, self._trees["replay"]
        places = [PurePosixPath(path) for path in moves.files]
        words = {
            *moves.names,
            *moves.keywords,
            *(name for _, name in moves.symbols),
            *(p.stem for p in places),
            *(p.parent.name for p in places),
        }
        paths = {path for found in tree.grep(sorted(words - {""}), words=True).values() for path in found}
        overlay = {}
        for path, content in tree.read_all(
            p for p in sorted(paths) if self._split.role(p) in ("harness", "mixed")
        ).items():
            with contextlib.suppress(Unparsable):
                if (language := language_of(path)) and (followed := language.follow(path, content, moves)) != content:
                    overlay[path] = followed
        return overlay

    def _failing_through_libraries(self, seen: Observed) -> set[str]:
        """Of the tests that fail in replay as they did at baseline."""
        failed = (test for test in seen.replay if seen.baseline.outcome(test) == "failed")
        failures = {test: failure for test in failed if (failure := seen.replay.failure(test))}
        messages = {failure.message for failure in failures.values() if failure.cause in ("missing", "load")}
        foreign = {message for message in messages if is_through_a_library(message, self._split.old, self._split.new)}
        return {test for test, failure in failures.items() if failure.message in foreign}

    def _lineage(self, seen: Observed) -> Lineage:
        harness = self._harness
        by_source: dict[str, list[str]] = {}
        for test in seen.green:
            by_source.setdefault(seen.green.source(test), []).append(test)
        lineage = Lineage(
            fresh=[t for t in seen.green if seen.green.source(t) in harness.fresh or not seen.replay.rows(t)],
            successors={
                key: [test for heir in heirs for test in by_source.get(heir, [heir])]
                for key, heirs in harness.successors.items()
            },
            sources={test: seen.replay.source(test) for test in seen.replay},
            lines={key: test.line for key, test in (harness.old.tests | harness.new.tests).items()},
            steering=[*(c.path for c in self._split.changed("runner")), *harness.steering],
        )
        lineage.steering += [path for path in self._split.mixed_with_new_harness if not language_of(path)]
        lineage.steering = [path for path in lineage.steering if self._is_ours(path)]
        lineage.support = [
            f"{change.path}:{change.hunks[-1].new.start if change.hunks else 1}"
            for change in self._split.changed("harness", "runner", "mixed")
            if change.path in lineage.steering or self._split.roles[change.path] == "harness"
            if self._is_ours(change.path) and not harness.new.files.get(change.path, Harness()).tests
        ]
        lineage.aside = set(filter(ASIDE.search, set(map(path_of, seen.replay))))
        lineage.deleted = {change.path for change in self._split.changes if not change.new}
        lineage.edited = {change.path for change in self._split.changes}
        lineage.stranded = [*self._lab.runner.stranded(), *self._dropped(seen)]
        for key, heirs in harness.successors.items():
            lost = self._split.roles[path_of(key)] == "mixed" and not seen.replay.rows(key)
            if (
                lost
                and heirs
                and seen.green.rows(heirs[0])
                and not harness.same(harness.old.tests[key], harness.new.tests[heirs[0]])
            ):
                lineage.unreplayed[key] = heirs[0]
        return lineage

    def _dropped(self, seen: Observed) -> list[str]:
        """Replay has the new dependencies, and those can silence tests, as adding JUnit 5 does to JUnit 4's."""
        silent = [path for path in seen.green_run.left_out if path in self._split.old.entries]
        silent = [path for path in silent if not seen.replay.within(path)]
        if not (silent and any(self._is_ours(change.path) for change in self._split.changed("mixed"))):
            return []
        before = self._whole[self._split.old.name] = self._lab.run(self._split.old)
        ran = Results(before.results)
        return [path for path in silent if ran.within(path)]

    def _is_ours(self, path: str) -> bool:
        owners = self._split.owners(path)
        return not owners or self._lab.runner in owners

    def _reaching(self, seen: Observed) -> list[str]:
        """The quickest of the tests that reach the changed code."""
        run = seen.green_run
        # In a file that the base lacks, a test can fail only to import it.
        known = (reached for path, reached in run.reach_by_file().items() if path in self._split.old.entries)
        indexes = {at for reached in known for at in reached if at >= 0}
        found, spent = [], 0.0
        for result in sorted((run.results[at] for at in sorted(indexes)), key=lambda result: result.seconds):
            if (spent := spent + result.seconds) <= EVIDENCE_SECONDS:
                found.append(result.test)
        return found
