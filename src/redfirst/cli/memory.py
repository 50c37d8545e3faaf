import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from redfirst.cli.output import say
from redfirst.context import bank
from redfirst.context.memory import Note, open_memory
from redfirst.errors import ConfigError
from redfirst.policy.stored import write_whole
from redfirst.reports.terminal import plain


@click.group("memory")
def command() -> None:
    """The memory bank: what later chats should know."""


@command.command()
@click.argument("name")
@click.argument("fact")
@click.option("--why", required=True, help="The reason, or what went wrong without it.")
@click.option("--how", required=True, help="When and how to apply it.")
@click.option(
    "--type", "kind", type=click.Choice(bank.TYPES, case_sensitive=False), default="project", show_default=True
)
def remember(name: str, fact: str, why: str, how: str, kind: str) -> None:
    """Keep a FACT, in one sentence, under a short NAME.

    Types: user (who the person is; kept out of the repository), feedback (a correction or a confirmed approach),
    project (a decision, goal or deadline), reference (where to look outside the code).

    Keep no secrets, no personal data, and nothing that the code or git history tells.
    """
    _tell(open_memory().remember(Note(name, kind, fact, why, how)))


@command.command("list")
def list_all() -> None:
    """Each entry's name, type and fact."""
    memory = open_memory()
    _list(memory.entries())
    if problems := [problem for one in memory.banks for problem in one.problems]:
        raise ConfigError("\n".join(problems))


@command.command()
@click.argument("words", nargs=-1, required=True)
def search(words: tuple[str, ...]) -> None:
    """The entries that hold any of the WORDS, the best first."""
    _list(open_memory().search(" ".join(words))[:20])


@command.command()
@click.argument("name")
def show(name: str) -> None:
    """Open an entry."""
    say(plain(open_memory().show(name)))


@command.command()
@click.argument("name")
@click.argument("fact", default="")
@click.option("--why", default="", help="The new reason.")
@click.option("--how", default="", help="The new way to apply it.")
def update(name: str, fact: str, why: str, how: str) -> None:
    """Replace an entry's FACT, why or how. The rest stays."""
    _tell(open_memory().update(name, fact, why, how))


@command.command()
@click.argument("name")
@click.option("--detail", metavar="TEXT", help="Take out only this text.")
def forget(name: str, detail: str | None) -> None:
    """Delete an entry, or one detail of it. No copy is kept."""
    _tell(open_memory().forget(name, detail))


@command.command()
def consolidate() -> None:
    """Mend the index and drop duplicates. With the consolidation switch on, an agent also merges related entries."""
    from redfirst.repo.git import Repo
    from redfirst.tasks.upkeep import Upkeep

    for done in Upkeep(Repo(Path.cwd()), open_memory(), "").consolidate(merge=bool(bank.switches()["consolidation"])):
        say(plain(done))
    say("The index is mended. `redfirst memory restore` has whatever was taken out.")


@command.command()
@click.argument("name", required=False)
def restore(name: str | None) -> None:
    """Bring back an entry that was dropped or merged. With no NAME, list those."""
    if name:
        say(plain(open_memory().restore(name)))
    else:
        _list(open_memory().dropped())


@command.command()
@click.argument("name", type=click.Choice(list(bank.SWITCHES)), required=False)
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
def switch(name: str | None, state: str | None) -> None:
    """Show or set your switches. Extraction and consolidation spend tokens."""
    now = bank.switches()
    if name and state:
        now[name] = state == "on"
        text = json.dumps({"version": 1} | now, indent=2) + os.linesep
        write_whole(Path(bank.switches_path()), text.encode())
    say("\n".join(f"{key}: {'on' if value else 'off'}" for key, value in now.items()))


def _tell(change: str) -> None:
    say(plain(change))
    if not sys.stdout.isatty():  # an agent made it, so the person has not seen this
        open_memory().announce(change)


def _list(entries: Iterable[bank.Entry]) -> None:
    say(plain("\n".join(entry.summary() for entry in entries)) or "None.")
