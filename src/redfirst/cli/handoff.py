from pathlib import Path

import click

from redfirst.cli.output import say
from redfirst.policy import tasks
from redfirst.policy.plan import PROGRESS
from redfirst.repo.git import Repo
from redfirst.tasks import handoff
from redfirst.tasks.cycle import STEPS, Cycle


@click.command("handoff")
@click.option("--done", multiple=True, metavar="TEXT", help="Something that is finished. Repeat for more.")
@click.option("--next", "todo", multiple=True, metavar="TEXT", help="Something that is left.")
@click.option("--gotcha", multiple=True, metavar="TEXT", help="Something that the next agent would trip over.")
def command(done: tuple[str, ...], todo: tuple[str, ...], gotcha: tuple[str, ...]) -> None:
    """Write Done, Next and Gotchas to PROGRESS.md. The next agent is given them as it starts."""
    repo = Repo(Path.cwd())
    if task := tasks.active(repo):
        cycle = Cycle(repo, task)
        changed = cycle.changed_since(task.work.start)
        facts = [f"Approved: {', '.join(task.approved)}"] * bool(task.approved)
        facts += [f"Changed: {', '.join(changed[:20])}{', ...' * (len(changed) > 20)}"] * bool(changed)
        done, todo = (*done, *facts), (*todo, f"Step {STEPS[cycle.step][0]}: `{STEPS[cycle.step][2]}`")
    elif not (done or todo or gotcha):
        raise click.UsageError("no task is active, so say what to hand over with --done, --next or --gotcha")
    handoff.write(repo, task.name if task else "", done, todo, gotcha)
    say(f"Wrote {PROGRESS}.")
