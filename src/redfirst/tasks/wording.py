"""A task's criteria, diff and review as text, for the person and the agents alike."""

from collections.abc import Iterator
from itertools import batched
from typing import TYPE_CHECKING

from redfirst.policy import tasks
from redfirst.policy.patterns import Patterns
from redfirst.policy.plan import is_paperwork
from redfirst.policy.tasks import MAX_ROUNDS, ExitReport, Gap, Task
from redfirst.tasks.cycle import Cycle

if TYPE_CHECKING:  # hooks load this
    from redfirst.proof.split import Split


def tests_first(split: Split, hidden: Patterns | None = None) -> str:
    """The diff, with the harness before the code."""
    options = ("-r", "-p", "--no-renames", "--no-ext-diff", "--no-textconv")
    paths = [path for path in split.roles if not is_paperwork(path) and not (hidden and hidden.match(path))]
    parts = []
    for is_test in (True, False):
        names = [f":(literal){path}" for path in paths if (split.roles[path] in ("harness", "runner")) == is_test]
        for some in batched(names, 500, strict=False):
            patch = split.repo.git("diff-tree", *options, split.old.name, split.new.name, "--", *some)
            parts.append(patch.decode(errors="replace").replace("\r\n", "\n"))
    return "".join(parts).rstrip("\n")


def criteria_lines(task: Task) -> Iterator[str]:
    for criterion in task.criteria:
        yield f"{criterion.id}  {criterion.text}"
        for one in criterion.tests:
            before = f"red: {one.before.strip().splitlines()[0]}" if one.before else "passes, and can fail"
            yield f"     {one.test}  {before}{'; now green' * one.after}"


def gap_line(gap: Gap) -> str:
    place = f"{gap.path}{f':{gap.line}' * bool(gap.line)} " * bool(gap.path)
    return f"- {place}{gap.kind} ({gap.reviewer}): {gap.text}"


def exit_lines(report: ExitReport) -> list[str]:
    lines = [f"Review: {report.rounds} of {MAX_ROUNDS} rounds, by {', '.join(report.reviewers) or 'no agent'}."]
    for title, gaps in (("Fixed, or not raised again", report.fixed), ("Open", report.open)):
        lines += [f"{title}:{' nothing' * (not gaps)}", *map(gap_line, gaps)]
    return lines + [f"Why: {report.why}"] * bool(report.why)


def closing_lines(cycle: Cycle) -> list[str]:
    task = cycle.task
    said = [f"{step}: {answer.by or 'no person approved'}" for step, answer in task.approved.items()]
    review = exit_lines(tasks.exit_report(task, cycle.content))
    return [*criteria_lines(task), *review, f"Approvals: {'; '.join(said) or 'none'}."]
