"""The report for a terminal, in one screen. It is always styled; `click.echo` strips that for a pipe."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

from click import style, unstyle

from redfirst.model import LEVELS, Cell, Finding, Report, Verdict
from redfirst.reports.catalog import CATALOG

SHOWN_OF_A_KIND = 4

_COLOURS = {
    "proven": "green",
    "clean": "green",
    "refused": "red",
    "error": "magenta",
    "needs-human": "yellow",
    "note": "blue",
}
_MARKS = {"refused": "✗", "needs-human": "?", "note": "·"}
_EVIDENCE_COLOURS = {"was": "green", "now": "red", "sabotage": "magenta", "now missed": "magenta"}
_HEADLINES: dict[Verdict, str] = {
    "proven": "The tests can fail, and they pass.",
    "clean": "Nothing suspect in the syntax. No test was run.",
    "refused": "This is not done.",
    "needs-human": "Only the owner can say whether this is right.",
    "error": "Nothing was proven.",
}


def _columns() -> int:
    """shutil knows too, but importing it would take a twentieth of a repeated check."""
    if (given := os.environ.get("COLUMNS", "")).isdecimal():
        return int(given)
    return (os.isatty(1) and os.get_terminal_size(1).columns) or 100


def render(report: Report) -> str:
    width = min(max(_columns(), 60), 110)
    verdict = report.verdict
    badge = style(f" {verdict.upper().replace('-', ' ')} ", fg=_COLOURS[verdict], bold=True, reverse=True)
    blocks = [[f"{badge} {style(headline(report), bold=True)}"], list(_grid(report))]
    if report.error:
        blocks.append(_wrap(report.error, width, "  "))
    for _, group in groupby(
        sorted(report.findings, key=_order(report)), key=lambda finding: (finding.id, finding.level)
    ):
        blocks += _findings(list(group), width)
    if unchecked := report.unchecked:
        more = [f"and {len(unchecked) - 3} more"] if len(unchecked) > 3 else []
        lines = (line for text in (*unchecked[:3], *more) for line in _wrap(text, width, "    "))
        blocks.append([style("  Not checked", bold=True), *(style(line, dim=True) for line in lines)])
    blocks.append([style(f"  {_footer(report)}", dim=True)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def headline(report: Report) -> str:
    is_empty = report.verdict == "proven" and not report.files
    return "No change to prove. The tests pass." if is_empty else _HEADLINES[report.verdict]


def plain(text: str) -> str:
    """Text from tests and files must not be able to move the cursor or reorder the line."""
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\udc80-\udcff]", lambda c: ascii(c[0])[1:-1], text
    )


def _order(report: Report) -> Callable[[Finding], tuple[int, int, str]]:
    """The worst level first, and in it the rarest kind: one cause tends to bring many findings of one kind."""
    counts = Counter(finding.id for finding in report.findings)
    return lambda finding: (LEVELS.index(finding.level), counts[finding.id], finding.id)


def _grid(report: Report) -> Iterator[str]:
    if not report.runs:
        return

    def cell(name: Cell) -> str:
        run = report.cell(name)
        counts = [(run.failed, "failed", "red"), (run.passed, "passed", "green")] if run else []
        text = ", ".join(style(f"{count} {word}", fg=colour) for count, word, colour in counts if count)
        text = text or style("skipped" if run else "not needed", dim=True)
        return text + " " * (26 - len(unstyle(text)))

    yield style(f"  {'':12}{'old tests':26}new tests", dim=True)
    yield f"  {style('old code', dim=True)}    {cell('baseline')}{cell('red')}".rstrip()
    yield f"  {style('new code', dim=True)}    {cell('replay')}{cell('green')}".rstrip()
    if report.red_first:
        first = plain(report.red_first[0].rpartition("::")[2])
        more = f" and {len(report.red_first) - 1} more" * (len(report.red_first) > 1)
        yield f"  {style('red first', dim=True)}   {first}{more}"
    if report.branches:
        pinned, total = sum(branch.pinned for branch in report.branches), len(report.branches)
        count = style(f"{pinned} of {total}", fg="green" if pinned == total else "red")
        yield f"  {style('sabotage', dim=True)}    tests noticed {count} knocked-out branches"


def _findings(findings: list[Finding], width: int) -> Iterator[list[str]]:
    """Findings of one kind share their advice."""
    shown = findings[:SHOWN_OF_A_KIND]
    for finding in shown:
        colour = _COLOURS[finding.level]
        place = plain(f"{finding.path}:{finding.line}") if finding.path else ""
        mark = style(_MARKS[finding.level], fg=colour, bold=True)
        block = [f"{mark} {style(place, bold=True)}  {style(finding.id, fg=colour)}"]
        block += _wrap(f"{finding.fact}.", width, "  ")
        margin = max((len(label) for label, _ in finding.evidence), default=0)
        for label, text in finding.evidence:
            lines = [line.strip() for line in plain(text).splitlines() if line.strip()][: 1 if label == "fails" else 3]
            for at, line in enumerate(lines):
                line = line if len(line) <= width - margin - 7 else line[: width - margin - 8] + "…"
                name = style(f"{label * (not at):>{margin}} │", dim=True)
                block.append(f"    {name} {style(line, fg=_EVIDENCE_COLOURS.get(label))}")
        if finding is shown[-1]:
            if len(findings) > len(shown):
                block.append(
                    style(f"  and {len(findings) - len(shown)} more like it; --format json lists all", dim=True)
                )
            block += (style(line, fg="cyan") for line in _wrap(f"→ {CATALOG[finding.id].advice}", width, "  "))
        yield block


def _footer(report: Report) -> str:
    count = len(report.files)
    parts = [f"{count} file{'s' * (count != 1)} changed since {report.base[:7]}", f"{report.seconds:.1f} s"]
    if report.cached:
        parts.append("stored result; --fresh runs it again")
    if report.findings:
        parts.append(f"redfirst explain {report.findings[0].id}")
    return " · ".join(parts)


def _wrap(text: str, width: int, indent: str) -> list[str]:
    return textwrap.wrap(plain(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
