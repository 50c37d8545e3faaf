from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from redfirst.cli.output import say
from redfirst.cli.person import Terminal, not_for_agents, show_status
from redfirst.hooks.place import take_text
from redfirst.hooks.session import place_of
from redfirst.tasks.cycle import current
from redfirst.tasks.driver import Driver


@click.command("run")
@click.option("--agent", metavar="HOST|COMMAND", help="Who writes. Default: the first host that is installed.")
@click.option("--reviewer", default="", metavar="HOST|COMMAND", help="Default: an installed host other than that.")
@click.option(
    "--autonomy",
    type=click.Choice(["each", "checkpoints", "output"]),
    help="Ask before each step; at the spec, the tests and the result (default); or never.",
)
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="The time limit. Default: 60.")
@click.option("--attempts", type=click.IntRange(1), help="The limit for each step. Default: 6.")
def command(reviewer: str, **given: Any) -> int:
    """Drive agents through the active task, from wherever it stands.

    Exits 0 when it is done, 1 when a step keeps failing, 2 on an error, and 3 when it waits for the person.
    """
    not_for_agents("run")
    cycle = current(Path.cwd())
    settings = replace(cycle.config.run, **{key: value for key, value in given.items() if value})
    place = place_of(cycle.repo)

    def escalation() -> str:
        return " ".join(filter(None, [take_text(place.escalation), *(c.take("escalation") for c in place.chats())]))

    try:
        return Driver(settings, reviewer, Terminal(), escalation).run(cycle)
    finally:
        [(runs, counted, taken, made)] = cycle.ledger.query(
            "SELECT count(*), count(tokens_in), total(tokens_in), total(tokens_out) FROM task_events"
            " WHERE task = ? AND event = 'agent'",
            cycle.task.name,
        )
        tokens = f"{taken:,.0f} tokens in and {made:,.0f} out" if counted else "no token counts"
        say(f"Agent runs for this task: {runs}, with {tokens}{f' from {counted} of them' * (0 < counted < runs)}.")
        show_status(cycle.repo.root)
