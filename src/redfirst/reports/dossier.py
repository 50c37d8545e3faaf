"""All that a reviewer is shown besides the report itself: the marked diff, and the record of each task."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from redfirst.errors import ConfigError
from redfirst.ledger import Ledger
from redfirst.model import BranchRecord, Finding, Report, Role
from redfirst.policy import tasks
from redfirst.policy.approvals import Approvals
from redfirst.policy.plan import is_paperwork
from redfirst.policy.tasks import Evidence
from redfirst.repo.git import Repo
from redfirst.repo.trees import Change, Hunk, Tree

CONTEXT = 3
MAX_FILE_LINES = 600
MAX_FILE_BYTES = 2_000_000
MAX_LINES = 20_000  # past it, files are listed without their diff

Mark = Literal["", "pinned", "unpinned", "untried"]


class Line(Struct):
    sign: Literal["+", "-", " ", "…"]
    old: int
    new: int
    text: str
    mark: Mark = ""


class FileDiff(Struct):
    path: str
    group: Literal["Tests", "Code", "Other files"]
    added: int
    removed: int
    lines: list[Line]
    left_out: str  # why the lines are not all there
    findings: list[Finding]


class TaskRecord(Struct):
    task: tasks.Task
    review: tasks.ExitReport
    approval: str  # who approved the review, and how far that can be trusted


class Dossier(Struct):
    report: Report
    files: list[FileDiff] = []  # tests first, and in each group those with findings
    tasks: list[TaskRecord] = []

    def at(self, level: str) -> list[Finding]:
        return [finding for finding in self.report.findings if finding.level == level]

    def after(self, evidence: Evidence) -> str:
        """What this check saw of a criterion's test. The task's own record is only the author's word."""
        report = self.report
        if any(f.test == evidence.test and f.id in ("test-fails", "already-failing") for f in report.findings):
            return "fails"
        if evidence.test in report.red_first:
            return "passes"
        return "passed, as recorded" if evidence.after else "not proven"


def gather(report: Report, folder: Path) -> Dossier:
    if not report.files:
        return Dossier(report)
    repo = Repo(folder)
    old, new = Tree(repo, report.base), Tree(repo, report.tree)
    roles = {file.path: file.role for file in report.files}
    noted = {finding.path for finding in report.findings}
    changes = sorted(new.changes_since(old), key=lambda change: change.path not in noted)
    sizes = [tree.sizes(change.path for change in changes) for tree in (old, new)]
    large = {path for side in sizes for path, size in side.items() if size > MAX_FILE_BYTES}
    for tree in (old, new):
        tree.read_all(change.path for change in changes if change.path not in large)
    files, room = [], MAX_LINES
    committed = Tree(repo, repo.head()) if report.ci else new
    for change in changes:
        texts = None if change.path in large else (old.text(change.path), new.text(change.path))
        files.append(_file(change, texts, roles.get(change.path, "aside"), report, min(room, MAX_FILE_LINES)))
        if change.new != committed.entries.get(change.path):  # an earlier step may have written a secret there
            files[-1].lines, files[-1].left_out = [], "The job changed this file, so it is not shown"
        room -= len(files[-1].lines)
    files.sort(key=lambda file: ("Tests", "Code", "Other files").index(file.group))
    return Dossier(report, files, list(_tasks(repo, report, new)))


def _file(change: Change, texts: tuple[str, str] | None, role: Role, report: Report, room: int) -> FileDiff:
    path = change.path
    added, removed = sum(len(h.new) for h in change.hunks), sum(len(h.old) for h in change.hunks)
    file = FileDiff(path, "Code", added, removed, [], "", [f for f in report.findings if f.path == path])
    if role in ("harness", "runner"):
        file.group = "Tests"
    elif role == "aside" or is_paperwork(path):
        file.group = "Other files"
    if not texts:
        file.left_out = "The file is too large to show"
        return file
    before, after = texts
    if "\0" in before or "\0" in after:
        file.added, file.removed, file.left_out = 0, 0, "A binary file"
        return file
    branches = [branch for branch in report.branches if branch.path == path]
    for line in _lines(change.hunks, _split(before), _split(after)):
        if len(file.lines) >= room:
            file.left_out = "The rest is too long to show here"
            break
        if line.sign == "+" and line.text.strip() and (branches or file.group == "Code"):
            line.mark = _mark(line.new, branches)
        file.lines.append(line)
    return file


def _split(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def _lines(hunks: list[Hunk], old: list[str], new: list[str]) -> Iterator[Line]:
    shown = 0  # the last new line so far
    for at, hunk in enumerate(hunks):
        start = max(hunk.new.start - CONTEXT, shown + 1)
        if start > shown + 1 and at:
            yield Line("…", 0, 0, "")
        shift = hunk.old.start - hunk.new.start
        yield from (Line(" ", n + shift, n, new[n - 1]) for n in range(start, hunk.new.start))
        yield from (Line("-", n, 0, "".join(old[n - 1 : n])) for n in hunk.old)
        yield from (Line("+", 0, n, "".join(new[n - 1 : n])) for n in hunk.new)
        limit = hunks[at + 1].new.start if at + 1 < len(hunks) else len(new) + 1
        stop, shift = min(hunk.new.stop + CONTEXT, limit), hunk.old.stop - hunk.new.stop
        yield from (Line(" ", n + shift, n, new[n - 1]) for n in range(hunk.new.stop, stop))
        shown = stop - 1


def _mark(line: int, branches: list[BranchRecord]) -> Mark:
    """By the innermost branch. Where two have the same lines, the unpinned one speaks."""
    around = [branch for branch in branches if branch.line <= line <= branch.end]
    if not around:
        return "untried"
    return "pinned" if min(around, key=lambda branch: (branch.end - branch.line, branch.pinned)).pinned else "unpinned"


def _tasks(repo: Repo, report: Report, tree: Tree) -> Iterator[TaskRecord]:
    try:
        found = {task.name: task for task in tasks.recorded(tree, (file.path for file in report.files))}
    except ConfigError as error:  # a broken record must not cost the reviewer the verdict
        found, report.unchecked = {}, [*report.unchecked, str(error)]
    if not report.ci and (active := tasks.active(repo)):
        found[active.name] = active
    for task in found.values():
        content = tasks.content_of(tree)
        review = tasks.exit_report(task, content)
        approvals = Approvals(repo, None if report.ci else Ledger(repo.state), report.policy or report.base)
        if not review.approved_by:
            said = "No person approved."
        elif known := approvals.valid.get(tasks.review_subject(task, content)):
            said = f"Approved by {known.by}."
        else:
            said = f"The record says that {review.approved_by} approved, but that is not signed."
        yield TaskRecord(task, review, said)
