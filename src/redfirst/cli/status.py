from pathlib import Path

import click

from redfirst.cli.output import say
from redfirst.model import as_json
from redfirst.tasks.status import describe, status


@click.command("status")
@click.option("--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", help="How to print it.")
def command(form: str) -> None:
    """List the tasks of all worktrees, what waits on you, and the next command."""
    found = status(Path.cwd())
    say(describe(found) if form == "terminal" else as_json(found))
