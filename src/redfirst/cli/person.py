"""Questions, put to the person at the terminal."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from redfirst.cli.output import progress, say, show
from redfirst.errors import RedfirstError
from redfirst.hooks.session import open_chat, place_of
from redfirst.hosts.base import ROLE
from redfirst.ledger import Ledger
from redfirst.model import Report
from redfirst.policy.approvals import FOLDER, Approvals, can_approve
from redfirst.repo.git import Repo
from redfirst.repo.trees import Tree
from redfirst.reports.terminal import plain
from redfirst.tasks import checkpoints
from redfirst.tasks.cycle import Cycle
from redfirst.tasks.status import describe, status
from redfirst.tasks.verify import verify

_QUESTIONS = {"spec": "Approve this spec?", "tests": "Approve and lock these tests?", "review": "Approve this change?"}


def not_for_agents(command: str) -> None:
    if os.environ.get(ROLE):
        raise RedfirstError(f"only the person may run `redfirst {command}`")


def verified(cycle: Cycle) -> Report:
    with progress() as step:
        return verify(cycle, step)


def show_status(folder: Path) -> None:
    say(describe(status(folder)))


def ask(repo: Repo, report: Report, again: Callable[[], Report], key: Path | None) -> Report:
    """A yes can let the check go on to steps that it had put off, and those can raise questions of their own."""
    declined = set()
    while questions := [f for f in report.findings if can_approve(f) and f not in declined]:
        approvals, tree = Approvals(repo, Ledger(repo.state), report.base), Tree(repo, report.tree)
        for finding in questions:
            place = plain(f"{finding.path}:{finding.line}") if finding.path else ""
            say(f"{click.style(place, bold=True)}  {click.style(finding.id, fg='yellow')}\n  {plain(finding.fact)}.")
            for label, text in finding.evidence:
                say(f"  {label:>10} │ {plain(text)}".replace("\n", f"\n  {'':10} │ "))
            if finding.id in ("policy-changed", "ask-first", "out-of-scope", "outside-plan", "not-a-stub"):
                diff = ("diff-tree", "-p", "--no-ext-diff", report.base, report.tree, "--", f":(literal){finding.path}")
                say(plain(repo.text(*diff).replace("\r\n", "\n")))
            if click.confirm("  Accept this?", default=False):
                approvals.grant(finding, tree, key)
                say(f"  Recorded in {FOLDER}/. Commit it with the change.\n")
            else:
                declined.add(finding)
        if declined.issuperset(questions):
            break
        report = again()
    return report


class Terminal:
    def __init__(self, key: Path | None = None) -> None:
        self._key = key
        self._present = sys.stdin.isatty() and sys.stdout.isatty()

    def tell(self, text: str) -> None:
        say(plain(text))

    def show(self, report: Report) -> None:
        show(report, "terminal")

    def allows(self, question: str) -> bool:
        return self._present and click.confirm(question, default=False)

    def approves(self, cycle: Cycle) -> bool:
        checkpoint = checkpoints.waiting(cycle)
        if not (checkpoint and self._present):
            return False
        self.tell(f"{checkpoints.evidence(cycle)}\n")
        if not self.allows(_QUESTIONS[checkpoint]):
            return False
        if checkpoints.subject(now := cycle.again()) != checkpoints.subject(cycle):
            raise RedfirstError("it changed while you were reading, so nothing was approved. Look again")
        checkpoints.approve(now, person=True, key=self._key)
        if checkpoint != "review":  # the question that the agent's last stop left open is answered
            for held in place_of(cycle.repo).chats()[:1]:
                if held.has_session():
                    with open_chat(held) as chat:
                        chat.session.open = chat.session.escalated = ""
        return True

    def answers(self, cycle: Cycle, report: Report) -> bool:
        """Put the report's questions. Whether that took the task to its next step."""
        step = cycle.step
        if self._present:
            report = ask(cycle.repo, report, lambda: verified(cycle.again()), self._key)
        if not (moved := cycle.again().step != step):
            self.show(report)
        return moved

    def owns_early_edits(self, cycle: Cycle) -> None:
        self.tell("\n".join(["These changed before the spec was approved:", *(f"  {path}" for path in cycle.early)]))
        if self.allows("Are they your own edits, and no part of this task?"):
            cycle.task.work.start = cycle.task.work.frozen = cycle.tree.name
            cycle.save()
