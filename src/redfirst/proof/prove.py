"""The order of one project's experiments: the runs, the judge, and then whatever can still change the verdict."""

from msgspec.structs import replace

from redfirst.errors import RunnerError
from redfirst.languages.base import Mutant
from redfirst.model import Finding, Report, digest
from redfirst.proof import expected_values, gates, tally
from redfirst.proof.carried import allowing_for_carried
from redfirst.proof.code_change import CodeChange
from redfirst.proof.harness_change import HarnessChange
from redfirst.proof.judge import Observed, judge, maybe_slow, red_first
from redfirst.proof.lab import Lab
from redfirst.proof.merge import merge
from redfirst.proof.observe import Observer
from redfirst.proof.removals import removals, try_removals
from redfirst.proof.results import name_of, path_of
from redfirst.proof.sabotage import strength
from redfirst.proof.sabotage.branches import Sabotage
from redfirst.proof.sabotage.reverts import unnoticed_reverts
from redfirst.proof.sabotage.saboteur import Saboteur
from redfirst.proof.shards import Shards
from redfirst.proof.split import Split

_CLEARABLE = ("test-weakened", "test-removed")


class Proof:
    """Adds to `report` as it goes, so that what was found survives running out of time."""

    def __init__(self, lab: Lab, split: Split, code: CodeChange, harness: HarnessChange, report: Report) -> None:
        self._lab = lab
        self._split = split
        self._code = code
        self._harness = harness
        self._report = report
        self._observer = Observer(lab, split, harness, code.moves)
        removed = (one for one in removals(split, code) if one.path.lower().endswith(lab.runner.suffixes or ""))
        self._removed = [one for one in removed if self._owns(one.path)]

    def run(self, *, everything: bool) -> None:
        lab, split, report = self._lab, self._split, self._report
        targets = [target for target in self._code.branches if self._owns(target[0])]
        # A script in a web project, say, whose runner would never report reaching it.
        foreign = {
            path: branch.line
            for path, _, branch in reversed(targets)
            if not path.lower().endswith(lab.runner.suffixes or "")
        }
        for path in sorted(path for path in foreign if split.role(path) != "aside"):
            fact = "No test runner was found for this file's language"
            report.findings.append(Finding("not-checked-here", "needs-human", path, foreign[path], fact))
        targets = [target for target in targets if target[0] not in foreign]
        fine = [m for m in self._code.fine_mutants if self._owns(m.path) and m.path.endswith(lab.runner.suffixes or "")]
        sabotage = Sabotage(targets, fine, {change.path for change in split.changed("aside")}, everything=everything)
        if lab.bench.shards and lab.bench.shards.count:
            self._run_share(lab.bench.shards, sabotage)
            return
        seen = self._observer.start(self._probes(sabotage))
        unreached = {path for path, _, _ in targets} - seen.green_run.reach_by_file().keys()
        elsewhere, loose = (set(filter(test, unreached)) for test in (lab.runner.is_elsewhere, lab.runner.is_loose))
        for path, _, branch in targets:
            branch.elsewhere |= path in elsewhere
            branch.loose = path in loose and not split.has_configured_role(path)
        self._experiment(seen, sabotage, everything=everything)
        self._follow_up(seen)

    def _experiment(self, seen: Observed, sabotage: Sabotage, *, everything: bool) -> None:
        """With no refusal in sight, sabotage comes before the judge: the checkout still holds the green run's build."""
        lab, green, weakened = self._lab, seen.green_run, self._doubted()

        def ask_old_code() -> None:
            lab.bench.progress("Running the tests in question on the old code")
            self._observer.ask_old_code(seen, weakened)

        def knock_out() -> None:
            if sabotage.targets or sabotage.probes:
                lab.bench.progress("Sabotaging the changed code")
                saboteur = Saboteur(lab, self._split.new, green, seen.excused, seen.lineage.fresh)
                sabotage.carry_out(saboteur, seen, self._code, self._split.new, self._report)

        passing = not seen.green.having("failed") and not seen.replay.having("failed")
        if passing and green.shared == []:  # no two tests can collide
            asking = lab.beside(ask_old_code)
            knock_out()
            asking.result()
            self._judge(seen)
        elif passing and green.finished and not green.code and not self._is_refused():
            knock_out()
            ask_old_code()
            self._judge(seen)
        else:
            ask_old_code()
            self._judge(seen)
            if everything or not self._is_refused():
                knock_out()
            elif sabotage.targets or sabotage.probes:
                self._report.unchecked.append("Sabotage, which waits until the refusals are mended")

    def _run_share(self, shards: Shards, sabotage: Sabotage) -> None:
        """Every shard with mutants makes the green run, which says which tests reach each of them."""
        lab, project = self._lab, self._split.runners.index(self._lab.runner)
        if shards.leads(project):
            seen = self._observer.start(self._probes(sabotage))
            self._observer.ask_old_code(seen, self._doubted())
            self._judge(seen)
            self._follow_up(seen)
        if sabotage.probes:
            lab.bench.progress("Sabotaging this shard's part of the changed code")
            green = lab.run(self._split.new, probes=self._probes(sabotage))
            lab.recipe = green.recipe
            saboteur = Saboteur(lab, self._split.new, green, (), self._harness.fresh)
            sabotage.try_some(saboteur, green, lambda groups: shards.share(groups, project))

    def _probes(self, sabotage: Sabotage) -> list[Mutant]:
        watched = (*sabotage.probes, *sabotage.watched, *(probe for one in self._removed for probe in one.probes))
        return list({mutant.id: mutant for mutant in watched}.values())

    def _doubted(self) -> set[str]:
        return {finding.test for finding in self._report.findings if finding.id in _CLEARABLE}

    def _follow_up(self, seen: Observed) -> None:
        steps = self._try_gates, self._clear_weakened, self._try_new_tests, self._try_values, self._try_reverts
        for step in (*steps, self._try_removals):
            if not self._is_refused():
                step(seen)

    def _owns(self, path: str) -> bool:
        return self._lab.runner in self._split.owners(path)

    def _is_refused(self) -> bool:
        """An approved refusal must not put off the later steps, or they would never run."""
        return self._lab.bench.approved(self._report).verdict == "refused"

    def _judge(self, seen: Observed) -> None:
        report, split, lab = self._report, self._split, self._lab
        findings = (allowing_for_carried(finding, split, lab.bench.carried) for finding in judge(seen))
        report.findings = merge(findings, report.findings, self._harness)
        report.red_first += red_first(seen)
        report.runs += tally.summaries(seen, self._observer.is_whole)
        report.unchecked += (note for note in self._unreported(seen) if note not in report.unchecked)
        run = digest(report.base, report.tree, lab.runner.name, lab.runner.folder)
        lab.bench.ledger.record_tests(run, tally.failures(seen))
        if test := maybe_slow(seen, split.config.timeout):
            never_ran = ("test-not-run", "test-removed")  # the tests after it
            report.findings = [
                f for f in report.findings if f.test != seen.green.source(test) and f.id not in never_ran
            ]
            limit = split.config.timeout
            raise RunnerError(f"{name_of(test)} did not end within {limit:g} s. If it is just slow, raise `timeout`")

    def _unreported(self, seen: Observed) -> list[str]:
        """Tests that are left out of the verify command, or that it gives to a runner which we do not follow."""
        ran = {path_of(results.source(test)) for results in (seen.green, seen.replay) for test in results}
        changed = {path_of(key) for key in (*self._harness.fresh, *self._harness.successors)} - ran
        ours = (path for path in changed if self._owns(path) or not self._split.owners(path))
        silent = (path for path in ours if not (seen.green.rows(path) or seen.replay.rows(path)))
        notes = [f"{path}: its changed tests gave no results" for path in sorted(silent)]
        if others := [path for path in seen.green_run.left_out if path not in changed]:
            more = f" and {len(others) - 1} more" * (len(others) > 1)
            notes.append(f"{others[0]}{more}: tests that the verify command does not run. See `commands.test`")
        return notes

    def _try_gates(self, seen: Observed) -> None:
        lab, split, report = self._lab, self._split, self._report
        if any(map(self._owns, seen.lineage.steering)):
            report.findings += gates.blind_verify(lab, split, seen)
            report.findings += gates.dropped_steps(lab, split, seen)
        if lab.runner is split.affected()[-1]:
            report.findings += gates.failing_commands(lab, split)
        if suppressions := [f for f in report.findings if f.id == "check-suppressed" and self._owns(f.path)]:
            hiding = {(f.path, f.line): f for f in gates.hiding_suppressions(lab, split, suppressions)}
            report.findings = [hiding.get((f.path, f.line), f) if f in suppressions else f for f in report.findings]

    def _clear_weakened(self, seen: Observed) -> None:
        """Only runs can clear a test that looks weaker, and one that was only rewritten must be cleared too."""
        report = self._report
        doubted = self._doubted()
        old = [test for test in seen.replay.having("passed") if seen.replay.source(test) in doubted]
        if not old:
            return
        self._lab.bench.progress("Comparing the edited tests with their old selves")
        replay = self._split.trees["replay"].edited(self._observer.replay_overlay)
        answers = strength.lost_kills(self._lab, self._split, seen, old, replay)
        by_source: dict[str, list[str | None]] = {}
        for test in old:
            by_source.setdefault(seen.replay.source(test), []).append(answers.get(test))
        kept: list[Finding] = []
        for finding in report.findings:
            said = by_source.get(finding.test, [None]) if finding.id in _CLEARABLE else [None]
            if lost := next(filter(None, said), None):
                kept.append(replace(finding, level="needs-human", evidence=(*finding.evidence, ("now missed", lost))))
            elif None in said:
                kept.append(finding)
        report.findings = kept

    def _try_new_tests(self, seen: Observed) -> None:
        split = self._split
        changed = [*(path for path, _, _ in self._code.branches), *(change.path for change in self._code.unread)]
        if split.trees["red"].name != split.new.name and any(split.concerns(self._lab.runner, p) for p in changed):
            return  # sabotage of the changed code has measured the tests
        heirs = {heir for heirs in seen.lineage.successors.values() for heir in heirs[:1]}
        tests = [
            t
            for t in seen.lineage.fresh
            if t not in heirs and seen.green.outcome(t) == "passed" and not seen.red.failure(t)
        ]
        tests = [test for test in tests if seen.green.source(test) in self._harness.fresh]
        if tests:
            self._lab.bench.progress("Sabotaging the code that the new tests run")
            self._report.findings += strength.idle_tests(self._lab, self._split, seen, tests)

    def _try_values(self, seen: Observed) -> None:
        self._report.findings += expected_values.redefined(self._lab, self._split, self._code, seen)
        self._report.findings += expected_values.rewritten_files(self._lab, self._split, seen)

    def _try_removals(self, seen: Observed) -> None:
        try_removals(self._lab, self._split, self._removed, seen.green_run, self._report)

    def _try_reverts(self, seen: Observed) -> None:
        suffixes = self._lab.runner.suffixes
        unread = [c for c in self._code.unread if self._split.roles[c.path] == "code" and self._owns(c.path)]
        if unread := [change for change in unread if change.path.endswith(suffixes or "")]:
            self._lab.bench.progress("Undoing the changed hunks one at a time")
            self._report.findings += unnoticed_reverts(self._lab, self._split, seen, unread)
