"""Writes the reference pages of the manual from the source. `make docs` runs it."""

import sys
from pathlib import Path

import click

from redfirst.cli import redfirst
from redfirst.reports.catalog import CATALOG

NOTICE = "<!-- Written by `make docs`. -->"


def findings():
    rows = (f"| `{name}` | {entry.meaning} | {entry.advice} |" for name, entry in sorted(CATALOG.items()))
    lead = "`redfirst explain ID` prints the same. The level can depend on [the runs](design.md#the-runs)."
    return "\n".join([NOTICE, "# Findings", "", lead, "", "| Id | Meaning | Next |", "| --- | --- | --- |", *rows, ""])


def helps(command, name, parent=None):
    context = click.Context(
        command, parent, name, terminal_width=110, max_content_width=110, **command.context_settings
    )
    yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        if not (found := command.get_command(context, child)).hidden:
            yield from helps(found, child, context)


if __name__ == "__main__":
    Path(sys.argv[1], "findings.md").write_text(findings())
    Path(sys.argv[1], "commands.md").write_text("\n".join([NOTICE, "# Commands", "", *helps(redfirst, "redfirst")]))
