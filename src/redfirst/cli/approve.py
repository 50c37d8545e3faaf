import os
import sys
from pathlib import Path

import click

from redfirst.cli.output import base_option, progress, say, show
from redfirst.cli.person import Terminal, ask, not_for_agents, show_status, verified
from redfirst.errors import RedfirstError
from redfirst.hooks.place import Place
from redfirst.hooks.session import Chat, open_chat, place_of
from redfirst.hooks.verdict import judge
from redfirst.ledger import Ledger
from redfirst.model import EXIT_CODES, Report
from redfirst.policy import tasks
from redfirst.policy.approvals import Approvals
from redfirst.policy.signatures import default_key
from redfirst.proof.check import Options, check
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.reports.terminal import plain
from redfirst.tasks import checkpoints
from redfirst.tasks.cycle import PROVEN_STEPS, Cycle, current


@click.command("approve")
@base_option
@click.option("--edit", "paths", metavar="PATH", multiple=True, help="Let the agent change this ask-first file.")
@click.option("--sign", is_flag=True, help="Sign each approval with git's SSH signing key, so that CI accepts it.")
@click.option("--key", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Sign with this SSH key.")
def command(base: str | None, paths: tuple[str, ...], sign: bool, key: Path | None) -> int:
    """Answer the questions that only the owner can.

    Shows what the task waits for, what the agent's last stop left open, or else what `check` finds, and records each
    yes. An approval holds only for the content that you saw. Exits as `check` does.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise RedfirstError("`approve` is for a person at a terminal, and this is not one")
    not_for_agents("approve")
    repo = Repo(Path.cwd())
    place = place_of(repo)
    if paths:
        return _open(place, paths)
    if key := key or (default_key(repo) if sign else None):
        _sign_earlier(repo, base, key)
    task = None if base else tasks.active(repo)
    held = [] if base else [one for one in place.chats() if one.has_session() and Chat(one).session.open]
    # Before the code, a chat has nothing to ask that the task does not.
    if task and (not held or Cycle(repo, task).step not in ("green", *PROVEN_STEPS)):
        return _review_task(Cycle(repo, task), key)
    for one in held:
        with open_chat(one) as chat:
            code = _review_chat(chat, key)
        if code is not None and (code or not task):
            return code
    if task:
        return _review_task(current(repo.root), key)

    def checked() -> Report:
        with progress() as step:
            return check(repo.root, Options(base), step)

    return show(ask(repo, checked(), checked, key), "terminal")


def _open(place: Place, paths: tuple[str, ...]) -> int:
    names = {name for path in paths for name in place.spellings(os.path.abspath(path))}
    if not names:
        raise RedfirstError(f"{paths[0]} is outside this repository")
    place.set_granted(place.granted() | names)
    say(f"The agent may change {', '.join(sorted(names))} until that change is proven.")
    return 0


def _sign_earlier(repo: Repo, base: str | None, key: Path) -> None:
    approvals = Approvals(repo, Ledger(repo.state), repo.base(base))
    for old in approvals.unsigned:
        if click.confirm(plain(f"Sign your approval of {old.time}? {old.path} {old.finding}: {old.fact}.")):
            approvals.give(old.subject, old.finding, old.path, old.fact, key)


def _review_task(cycle: Cycle, key: Path | None) -> int:
    person = Terminal(key)
    if cycle.step == "spec" and cycle.early:
        person.owns_early_edits(cycle)
    if (cycle := cycle.again()).step in ("spec", "red", "green"):
        report = verified(cycle)
        if not (checkpoints.waiting(cycle) or person.answers(cycle, report)):
            return EXIT_CODES[report.verdict]
    approved = (cycle := cycle.again()).step == "finish" or person.approves(cycle)
    show_status(cycle.repo.root)
    return 0 if approved else EXIT_CODES["needs-human"]


def _review_chat(chat: Chat, key: Path | None) -> int | None:
    def judged() -> Report | None:
        with progress() as step:
            step("Checking the agent's change")
            return judge(chat, Snapshot(chat.repo))

    if chat.session.escalated:
        say(f"The agent says: {plain(chat.session.escalated)}\n")
    if not (first := judged()):
        chat.accept(chat.session.base, [])
        return None
    report = ask(chat.repo, first, lambda: judged() or first, key)
    chat.session.open = report.verdict
    if report.verdict == "proven":
        chat.accept(report.tree, [file.path for file in report.files])
        chat.session.tree, chat.session.fingerprint = report.tree, ""
    return show(report, "terminal")
