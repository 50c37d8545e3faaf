import time
from pathlib import Path

import click

from redfirst.cli.output import base_option, progress, say, show
from redfirst.cli.person import not_for_agents, show_status, verified
from redfirst.ledger import Ledger
from redfirst.model import as_json
from redfirst.policy import tasks
from redfirst.proof.check import audit
from redfirst.proof.split import Split
from redfirst.repo.git import Repo
from redfirst.reports.terminal import plain
from redfirst.tasks.cycle import Cycle
from redfirst.tasks.review import review, review_task
from redfirst.tasks.wording import exit_lines, gap_line


@click.command("review")
@base_option
@click.option("--agent", default="", metavar="HOST|COMMAND", help="Default: an installed host other than the writer.")
@click.option("--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", help="How to print it.")
def command(base: str | None, agent: str, form: str) -> int:
    """Have a fresh, read-only agent look for gaps in the task's change, or in any diff.

    Exits 0 for no gaps, 1 for gaps or a refusal, and 2 if there was no valid review.
    """
    not_for_agents("review")
    repo = Repo(Path.cwd())
    task = None if base else tasks.active(repo)
    cycle = task and Cycle(repo, task)
    proof = verified(cycle) if cycle else audit(repo.root, base)
    if proof.verdict == "error" or (cycle and cycle.step == "green"):
        return show(proof, form)
    split = Split(repo, proof.base, proof.tree)
    deadline = time.monotonic() + split.config.run.minutes * 60
    with progress() as step:
        step("Reviewing")
        found = review_task(cycle, proof, agent, deadline) if cycle else review(split, {}, proof, agent, deadline)
    if not cycle:
        Ledger(repo.state).record_task("", "review", {"round": 1, "gaps": found.gaps})
    if form == "json":
        data = {"version": 1, "reviewers": found.reviewers, "gaps": found.gaps}
        say(as_json(data))
    elif cycle:
        say(plain("\n".join(exit_lines(tasks.exit_report(cycle.task, cycle.content)))))
        show_status(repo.root)
    else:
        say(plain("\n".join(map(gap_line, found.gaps)) or f"No gaps, by {', '.join(found.reviewers)}."))
    return int(bool(found.gaps))
