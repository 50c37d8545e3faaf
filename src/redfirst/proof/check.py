"""The two ways in: `check` proves a change, and `audit` only reads it.

A check that has been made before is answered before the heavy modules are imported.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from redfirst.errors import OutOfTime, RedfirstError, RunnerError
from redfirst.ledger import Ledger
from redfirst.model import CiRun, Report, digest, worst_first
from redfirst.policy import tasks
from redfirst.policy.approvals import Approvals
from redfirst.proof.freshness import stamps, surroundings
from redfirst.repo.carried import Carried, submodule_files, survey
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree
from redfirst.threads import beside

if TYPE_CHECKING:
    from redfirst.proof.lab import Bench
    from redfirst.proof.shards import Shards
    from redfirst.proof.split import Split


class Options(Struct):
    base: str | None = None  # a commit, or the tree of an earlier snapshot
    everything: bool = False  # try every mutant of the changed lines
    fresh: bool = False  # reuse no stored result
    budget: float | None = None  # in seconds; the config's if that is less
    drafts: list[tuple[str, bytes]] = []  # earlier versions of test files, as (path, content), the earliest first
    ci: bool = False  # trust nothing local: no stored result, no task, no unsigned approval
    shards: Shards | None = None  # for a single shard, the report holds no verdict


class Stored(Struct):
    report: Report
    toolchain: dict[str, int]
    copy: list[str]
    carried: str


def check(folder: Path, options: Options, progress: Callable[[str], None] = lambda step: None) -> Report:
    def work(report: Report) -> Report:
        repo = Repo(folder)
        task = None if options.base or options.ci else tasks.active(repo)
        if not (task and "tests" in task.approved):
            return _check(repo, options, progress, report)
        from redfirst.proof.locked import held_to

        tasks.take_in_upstream(repo, task)
        report = held_to(task, _check(repo, replace(options, base=task.work.red), progress, report))
        return Approvals(repo, Ledger(repo.state), report.base).applied(report)

    return guarded(Report("check"), work)


def audit(folder: Path, base: str | None) -> Report:
    def work(report: Report) -> Report:
        from redfirst.proof.examine import Examination
        from redfirst.proof.split import Split

        repo = Repo(folder)
        report.base, report.tree = repo.base(base), Snapshot(repo).tree
        Examination(Split(repo, report.base, report.tree), report)
        if any(finding.id == "team-rule" for finding in report.findings):
            Ledger(repo.state).record_rules(report)
        return report

    return guarded(Report("audit"), work)


def guarded(report: Report, work: Callable[[Report], Report]) -> Report:
    started = time.monotonic()
    try:
        report = work(report)
    except OutOfTime:
        report.error = (
            f"out of time after {time.monotonic() - started:.0f} s. Finished runs are kept: check again to resume"
        )
    except RedfirstError as error:
        report.error = str(error)
    except OSError as error:
        report.error = f"{error.strerror or error}: {error.filename}" if error.filename else str(error)
    report.findings = worst_first(report.findings)
    report.seconds = round(time.monotonic() - started, 2)
    return report


def _check(repo: Repo, options: Options, progress: Callable[[str], None], report: Report) -> Report:
    started = time.monotonic()
    shards = options.shards
    taken = beside(lambda: Snapshot(repo))
    if options.ci:
        from redfirst.repo import pipeline

        report.base, report.policy = pipeline.find_target(repo, options.base)
        report.ci, options = CiRun(pipeline.change_name(repo), time.time()), replace(options, fresh=True)
    else:
        report.base = repo.base(options.base)
    ledger = Ledger(repo.state)
    approvals = Approvals(repo, None if options.ci else ledger, report.policy or report.base)
    asked = report.base, surroundings(), options.everything, ascii(options.drafts), sorted(approvals.valid)
    snapshot = taken()
    key = digest(asked, snapshot.fingerprint)
    stored = None if options.fresh or shards else ledger.recall(key, Stored)
    if (
        stored
        and stamps(stored.toolchain) == stored.toolchain
        and survey(repo.root, snapshot.ignored, stored.copy).fingerprint() == stored.carried
    ):
        stored.report.cached = True
        return approvals.applied(stored.report)

    from redfirst.proof import withheld
    from redfirst.proof.authority import unsigned_approvals
    from redfirst.proof.carried import unreplayed
    from redfirst.proof.drafts import bent_drafts
    from redfirst.proof.examine import Examination
    from redfirst.proof.lab import Lab
    from redfirst.proof.prove import Proof
    from redfirst.proof.split import Split
    from redfirst.repo.store import sweep

    if sweep(repo):
        ledger.forget_results()  # a stored report may name a tree that went
    ledger.trim()
    progress("Reading the change")
    report.tree = shards.without_files(Tree(repo, snapshot.tree)).name if shards else snapshot.tree
    if shards and not shards.count:
        shards.load(report.base, report.tree)
    split = Split(repo, report.base, report.tree, report.policy)
    examination = Examination(split, report)
    report.findings += unsigned_approvals(split) if options.ci else ()
    report.findings += unreplayed(split, snapshot.edited_submodules)
    ledger.record_rules(report)
    examination.require_runners(report)
    bench, ignored = set_up(split, snapshot, ledger, options, started, progress)
    bench.approved, bench.shards = approvals.applied, shards
    for runner in split.affected():
        try:
            with Lab(bench, runner) as lab:
                Proof(lab, split, examination.code, examination.harness, report).run(everything=options.everything)
                if options.drafts and approvals.applied(report).verdict != "refused":
                    report.findings += bent_drafts(lab, split, examination.harness, options.drafts)
        except RunnerError as error:  # the other projects may still have something to refuse
            report.error = report.error or f"{runner.folder}: {error}".removeprefix(": ")
    withheld.explain(report, snapshot.ignored, split.config.copy)
    if shards and shards.count:
        shards.save(report.base, report.tree)
    if report.error or options.ci or shards:
        return approvals.applied(report)
    toolchain = stamps([repo.root / ".venv", *(path for runner in split.affected() for path in runner.watched())])
    ledger.remember(key, Stored(report, toolchain, split.config.copy, ignored.fingerprint()))
    return approvals.applied(report)


def set_up(
    split: Split,
    snapshot: Snapshot,
    ledger: Ledger,
    options: Options,
    started: float,
    progress: Callable[[str], None],
) -> tuple[Bench, Carried]:
    """What the runs need, and all the ignored files that were looked at for it."""
    from redfirst.proof.lab import Bench

    repo, around = split.repo, surroundings()
    config = split.config
    ignored = survey(repo.root, snapshot.ignored, config.copy)
    # An ignored conftest.py would be in the old harness and the new alike, so no such file travels.
    carried = ignored.without(split.could_steer)
    carried.copies |= submodule_files(repo, config.copy)
    deadline = started + min(config.budget, options.budget or config.budget)
    bench = Bench(
        repo, ledger, config, carried, digest(around, carried.fingerprint()), deadline, options.fresh, progress
    )
    return bench, ignored
