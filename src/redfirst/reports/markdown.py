"""The report for a pull request or a job summary. Text from the change goes only into code spans and fences."""

import re
from collections.abc import Iterator, Sequence

from redfirst.model import Cell, Finding
from redfirst.reports.catalog import CATALOG
from redfirst.reports.dossier import Dossier, FileDiff, TaskRecord
from redfirst.reports.terminal import headline, plain

MAX_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
SHOWN = 10  # of any one list
MAX_ROWS = 40

_SIGNS = {"proven": "✅", "clean": "✅", "refused": "❌", "needs-human": "❓", "error": "⚠️"}
_MARKS = {"pinned": "✓", "unpinned": "✗", "untried": "·", "": " "}


def render(dossier: Dossier) -> str:
    report = dossier.report
    top = [f"## {_SIGNS[report.verdict]} redfirst: {report.verdict}", headline(report)]
    top += [_fence(report.error)] * bool(report.error)
    top += _findings("Questions for you", dossier.at("needs-human"))
    top += _findings("To fix", dossier.at("refused"))
    top += [*_criteria(dossier), *_grid(dossier)]
    end = [block for record in dossier.tasks for block in _review(record)]
    end += _findings("Notes", dossier.at("note"))
    if report.unchecked:
        end += ["### Not checked", _list([_code(text) for text in report.unchecked])]
    room = MAX_CHARACTERS - sum(len(block) + 2 for block in (*top, *end))
    return "\n\n".join([*top, *_diffs(dossier.files, room), *end])


def _code(text: str, *, in_table: bool = False) -> str:
    text = " ".join(plain(text).split())[:300]
    ticks = _ticks(text, 1)
    # In a table, a pipe ends the cell even inside a code span, and escaping it depends on the backslashes before it.
    return f"{ticks} {text.replace('|', '¦') if in_table else text} {ticks}"


def _fence(text: str, language: str = "text") -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{plain(text)}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _list(items: Sequence[str]) -> str:
    more = [f"and {len(items) - SHOWN} more"] * (len(items) > SHOWN)
    return "\n".join(f"- {item}" for item in (*items[:SHOWN], *more))


def _findings(title: str, findings: list[Finding]) -> Iterator[str]:
    if findings:
        yield f"### {title}"
    for finding in findings[:SHOWN]:
        yield f"**{finding.id}**" + f" at {_code(f'{finding.path}:{finding.line}')}" * bool(finding.path)
        yield _fence("\n".join([f"{finding.fact}.", *(f"{label}: {text}" for label, text in finding.evidence)])[:600])
        if finding.level != "note":
            yield CATALOG[finding.id].advice
    if len(findings) > SHOWN:
        yield f"And {len(findings) - SHOWN} more, which the HTML and JSON reports list."


def _criteria(dossier: Dossier) -> Iterator[str]:
    for record in dossier.tasks:
        rows = ["| Criterion | Test | Before | After |", "| --- | --- | --- | --- |"]
        for criterion in record.task.criteria:
            name = _code(f"{criterion.id} {criterion.text}", in_table=True)
            rows += [f"| {name} | no test | | |"] * (not criterion.tests)
            for evidence in criterion.tests:
                before = f"🔴 {_code(evidence.before, in_table=True)}" if evidence.before else "passed"
                rows.append(
                    f"| {name} | {_code(evidence.test, in_table=True)} | {before} | {dossier.after(evidence)} |"
                )
        if record.task.criteria:
            yield from (f"### Criteria of {_code(record.task.name)}", "\n".join(rows[: MAX_ROWS + 2]))
            yield from ["The HTML report has the other rows."] * (len(rows) > MAX_ROWS + 2)
    if red := dossier.report.red_first:
        yield from ("### Red before, green after", _list([_code(test) for test in red]))


def _grid(dossier: Dossier) -> Iterator[str]:
    def cell(name: Cell) -> str:
        run = dossier.report.cell(name)
        if not run:
            return "not needed"
        counts = ((run.failed, "failed"), (run.passed, "passed"), (run.skipped, "skipped"))
        return ("🔴 " if run.failed else "🟢 ") + ", ".join(f"{count} {word}" for count, word in counts if count)

    if dossier.report.runs:
        yield "### The four runs"
        yield (
            "| | old tests | new tests |\n| --- | --- | --- |\n"
            f"| **old code** | {cell('baseline')} | {cell('red')} |\n"
            f"| **new code** | {cell('replay')} | {cell('green')} |"
        )
    if branches := dossier.report.branches:
        yield f"Tests noticed {sum(branch.pinned for branch in branches)} of {len(branches)} knocked-out branches."


def _diffs(files: list[FileDiff], room: int) -> Iterator[str]:
    if files:
        yield "### The change"
        yield "Tests come first. ✓ a test notices when this line's branch is broken, ✗ none does, · not sabotaged."
    left = 0
    for group in dict.fromkeys(file.group for file in files):
        blocks = []
        # The tests must leave room for the code.
        share = room // 2 if group == "Tests" else room
        for file in (file for file in files if file.group == group):
            lines = [f"{line.sign}{_MARKS[line.mark]} {line.text[:200]}" for line in file.lines]
            block = f"{_code(file.path)}\n\n" + _fence("\n".join([*lines, file.left_out]).rstrip("\n"), "diff")
            if len(block) + 500 < share:
                blocks.append(block)
                room, share = room - len(block) - 2, share - len(block) - 2
            else:
                left += 1
        if blocks:
            yield from (f"<details><summary>{group}</summary>", *blocks, "</details>")
    if left:
        yield f"{left} more changed files do not fit here. The HTML report has them."


def _review(record: TaskRecord) -> Iterator[str]:
    review = record.review
    yield f"### Review of {_code(record.task.name)}"
    yield _list([f"Rounds: {review.rounds}", *(f"Reviewer: {_code(name)}" for name in review.reviewers)])
    for title, gaps in (("Still open:", review.open), ("Fixed:", review.fixed)):
        if gaps:
            yield from (title, _list([f"{gap.kind}: {_code(f'{gap.path} {gap.text}')}" for gap in gaps]))
    yield _fence(f"{review.why} {record.approval}".strip())
