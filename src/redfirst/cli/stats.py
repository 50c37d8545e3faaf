from pathlib import Path

import click

from redfirst.cli.output import progress, say
from redfirst.errors import RedfirstError
from redfirst.ledger import Ledger
from redfirst.model import as_json
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree
from redfirst.reports.terminal import plain
from redfirst.stats import history, measures, quiet, views


@click.group("stats", invoke_without_command=True)
@click.option("--format", "form", type=click.Choice(views.FORMATS), default="terminal", help="How to print them.")
@click.option("--months", type=click.IntRange(1, 120), default=6, show_default=True, help="How far back to look.")
@click.pass_context
def command(context: click.Context, form: str, months: int) -> None:
    """Show how the work is going, month against month, and which repeated mistakes should become checks."""
    if not context.invoked_subcommand:
        say(views.render(measures.collect(*_open(), months), form))


@command.command("import")
@click.argument("places", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def import_(places: tuple[Path, ...]) -> None:
    """Read JUnit XML files and the JSON reports of CI runs, or folders of them."""
    _, ledger, tree = _open()
    new, known, passed_over = history.import_files(ledger, tree, places)
    for why in passed_over:
        say(f"Passed over: {plain(why)}")
    if not new + known:
        raise RedfirstError("no JUnit XML and no report of `check --ci` was found there")
    say(f"Imported {new} file{'s' * (new != 1)}." + f" Already known: {known}." * bool(known))


@command.command()
@click.argument("text")
@click.option("--commit", metavar="REV", help="The commit that brought it, so that a revert is not counted again.")
def bug(text: str, commit: str | None) -> None:
    """Record a bug that was found after merge."""
    repo, ledger, _ = _open()
    blamed = repo.resolve(f"{commit}^{{commit}}") if commit else ""
    if commit and not blamed:
        raise RedfirstError(f"unknown commit {commit!r}")
    ledger.record("bug", plain(text), blamed)
    say("Recorded.")


@command.command()
@click.argument("text")
def comment(text: str) -> None:
    """Record a person's review comment. When one comes twice, `stats` proposes a check."""
    _open()[1].record("comment", plain(text))
    say("Recorded.")


@command.command()
@click.argument("text", default="")
@click.option("--sabotage", is_flag=True, help="Break the code that each one runs, to tell the idle from the empty.")
@click.option(
    "--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", help="How to print them."
)
def tests(text: str, sabotage: bool, form: str) -> None:
    """List the tests that have never failed, or those of them with TEXT in their name."""
    repo, ledger, tree = _open()
    found = [one for one in quiet.never_failed(ledger, tree) if text in one.test]
    if sabotage and found:
        with progress() as step:
            quiet.sabotage(repo, ledger, found, step)
    if form == "json":
        say(as_json({"version": 1, "never_failed": found}))
    else:
        none = "No such test is on record. Results come from `check`, and from JUnit XML through `stats import`."
        say("\n".join(map(views.quiet_line, sorted(found, key=lambda one: one.sabotage))) or none)


def _open() -> tuple[Repo, Ledger, Tree]:
    repo = Repo(Path.cwd())
    return repo, Ledger(repo.state), Tree(repo, Snapshot(repo).tree)
