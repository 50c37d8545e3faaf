"""`redfirst run`: a fresh agent for each role, and a check after each. All progress is in the task, so it resumes."""

import fcntl
import re
import time
from collections.abc import Callable
from typing import Protocol

from redfirst.errors import RedfirstError, Refused
from redfirst.hosts.headless import Said
from redfirst.model import EXIT_CODES, Report
from redfirst.policy.config import RunSettings
from redfirst.policy.stored import write_whole
from redfirst.policy.tasks import exit_report
from redfirst.reports.catalog import message
from redfirst.tasks import agents, checkpoints, handoff
from redfirst.tasks.briefs import brief
from redfirst.tasks.cycle import STEPS, Cycle
from redfirst.tasks.review import review_task
from redfirst.tasks.spec import PARTS
from redfirst.tasks.verify import verify
from redfirst.tasks.wording import closing_lines, gap_line

CORRECTIONS = 2  # in one context; after that the failed attempts only mislead it
WAITING = EXIT_CODES["needs-human"]


class Person(Protocol):
    """Each question gives False when nobody is there."""

    def tell(self, text: str) -> None: ...
    def show(self, report: Report) -> None: ...
    def allows(self, question: str) -> bool: ...
    def approves(self, cycle: Cycle) -> bool: ...
    def answers(self, cycle: Cycle, report: Report) -> bool: ...


class Driver:
    def __init__(self, settings: RunSettings, reviewer: str, person: Person, escalation: Callable[[], str]) -> None:
        """`escalation` gives, once, what an agent said to `redfirst escalate`."""
        self._settings = settings
        self._reviewer = reviewer
        self._person = person
        self._escalation = escalation
        self._deadline = time.monotonic() + settings.minutes * 60
        self._last: dict[str, Said] = {}  # by step, while its context can be resumed
        self._proof: Report | None = None

    def run(self, cycle: Cycle) -> int:
        with (cycle.repo.git_dir / "redfirst" / "run.lock").open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise RedfirstError("another `redfirst run` is at work in this work tree") from error
            while (code := self._advance(cycle)) is None:
                cycle = cycle.again()
        return code

    def _advance(self, cycle: Cycle) -> int | None:
        step = cycle.step
        if step == "finish":
            checkpoints.finish(cycle)
            self._person.tell("\n".join([*closing_lines(cycle), f"{cycle.task.name} is done."]))
            return 0
        if step.startswith("approve"):
            gaps = step == "approve-review" and exit_report(cycle.task, cycle.content).open
            if gaps:
                self._person.tell("\n".join(closing_lines(cycle)))
            if self._settings.autonomy == "output" and not gaps:  # only a person may accept an open gap
                checkpoints.approve(cycle, person=False)
            elif not self._asking(lambda: self._person.approves(cycle)):
                return WAITING
            return 0 if step == "approve-spec" and cycle.spec.parts else None
        if self._left() <= 0:
            raise RedfirstError(f"out of time after {self._settings.minutes:g} minutes. Run it again to resume")
        if step == "review":
            return self._review(cycle)
        work, report = cycle.task.work, None
        begun = work.attempts.get(step) or cycle.changed_since(
            work.red if step == "green" and work.red else work.frozen
        )
        if step != "mend" and (begun or step == "spec" or (step == "red" and cycle.map_text)):
            self._proof = report = verify(cycle, self._person.tell, self._left())
            if cycle.step != step:
                work.attempts = {}
                cycle.save()
                return None
            if report.verdict == "needs-human":
                return None if self._asking(lambda: self._person.answers(cycle, report)) else WAITING
            if report.verdict == "error" or (step == "spec" and (work.agreed or cycle.task.papers)):
                self._person.show(report)  # a spec that a person wrote or edited is theirs to mend
                return EXIT_CODES[report.verdict]
        return self._work(cycle, report)

    def _review(self, cycle: Cycle) -> int | None:
        if not self._may(cycle):
            return WAITING
        proof, self._proof = self._proof or verify(cycle, self._person.tell, self._left()), None
        if cycle.step == "review":
            self._person.tell(f"Review round {len(cycle.task.rounds) + 1}")
            gaps = review_task(cycle, proof, self._reviewer, self._deadline).gaps
            self._person.tell("\n".join(map(gap_line, gaps)) or "No gaps")
        return None

    def _work(self, cycle: Cycle, report: Report | None) -> int | None:
        task, work, step = cycle.task, cycle.task.work, cycle.step
        tried = work.attempts.get(step, 0)
        if tried >= self._settings.attempts:
            work.attempts = {}
            cycle.save()
            if report:
                self._person.show(report)
            raise Refused(f"step {STEPS[step][0]}, failed {tried} times. The work is kept; `redfirst run` tries again")
        agent = agents.pick(self._settings.agent, "--agent")
        if not tried and not self._may(cycle):
            return WAITING
        resume = self._last.get(step) if tried % (CORRECTIONS + 1) else None
        parts = [] if resume else [brief(cycle, headless=True), handoff.briefing(str(cycle.repo.root))]
        if report and (tried or step != "spec"):
            if tried and not tried % (CORRECTIONS + 1):
                parts.append("Earlier attempts failed, and their edits are still there. Take another approach.")
            faults = [finding for finding in report.findings if finding.level == "refused"][:15]
            parts.append("redfirst checked the work, and it is not done:")
            parts += (f"{f.path}:{f.line} {f.id}: {message(f)[:1500]}" for f in faults)
        work.attempts[step], work.writer = tried + 1, agent
        cycle.save()
        self._person.tell(f"Step {STEPS[step][0]}: {agent}, attempt {tried + 1} of {self._settings.attempts}")
        self._escalation()
        prompt = "\n\n".join(filter(None, parts))
        said = agents.ask(cycle.repo, task.name, agent, step, prompt, cycle.repo.root, self._deadline, resume)
        self._last = {step: said} if said.session else {}
        why = self._escalation()
        if step == "spec":
            _write_spec(cycle, said.text)
        elif step == "mend":
            task.rounds[-1].answer = (why or said.text).strip()[:1000] or "nothing"
            work.attempts = {}
            cycle.save()
        if why:
            self._person.tell(f"The agent asks for you: {why}")
        return WAITING if why else None

    def _may(self, cycle: Cycle) -> bool:
        question = f"Start step {STEPS[cycle.step][0]}?"
        return self._settings.autonomy != "each" or self._asking(lambda: self._person.allows(question))

    def _asking(self, question: Callable[[], bool]) -> bool:
        """The person's time is not the agents' time."""
        left = self._left()
        answer = question()
        self._deadline = time.monotonic() + left
        return answer

    def _left(self) -> float:
        return self._deadline - time.monotonic()


def _write_spec(cycle: Cycle, reply: str) -> None:
    """The author is read-only, so its reply is the file. The draft that this replaces is in the prompt's log."""
    if fenced := re.fullmatch(r"(?s)[^#]*?^(`{3,})\w*\n(.*)\n\1\s*", reply, re.MULTILINE):
        reply = fenced[2]
    pieces = re.split(r"(?m)^<!-- file: (Plan\.md|task-\d+\.md) -->\n", reply)
    files = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if not files and any(f"# {part}".lower() in reply.lower() for part in PARTS):
        files = {"spec.md": reply}
    for name, text in files.items():
        write_whole(cycle.repo.root / cycle.task.folder / name, f"{text.strip()}\n".encode())
