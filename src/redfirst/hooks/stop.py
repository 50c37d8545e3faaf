"""The stop gate: let the agent stop, or send it back."""

import contextlib
import signal
import time

from redfirst.errors import OutOfTime, RedfirstError
from redfirst.hooks.place import Place, take_text
from redfirst.hooks.session import Chat, open_chat
from redfirst.hosts.base import SECONDS, Event, Reply
from redfirst.model import Finding, Report, digest
from redfirst.repo.snapshot import Snapshot

MAX_SEND_BACKS = 3
_TO_PUT_BACK = ("out-of-scope", "outside-plan", "locked-test-edited", "code-before-approval")
MARGIN = 45  # seconds of the host's timeout that are kept for answering: past it, the host lets the agent through


def on_stop(event: Event, place: Place, started: float) -> Reply:
    deadline = started + SECONDS["stop"] - MARGIN
    signal.signal(signal.SIGALRM, _out_of_time)
    signal.alarm(max(int(deadline + MARGIN / 2 - time.time()), 1))
    with open_chat(place) as chat:
        session, payload = chat.session, digest(ascii(event.payload))
        seen, when, block, notice = session.last
        # One stop can fire twice: side by side, or in turn, where only a first stop can be told from the next.
        if seen == payload and (started < when or (block and not event.again and started < when + 2)):
            session.last = ("", 0, "", "")
            with contextlib.suppress(RedfirstError):
                if Snapshot(chat.repo).fingerprint == session.judged:
                    return Reply(block=block, notice=notice)
        if session.ended and not event.again:
            session.sent, session.said, session.relayed = 0, "", False
        reply = _decide(chat, event, deadline)
        if not (reply.block or chat.new) and chat.repo.log_size() > session.logged:
            reply.notice = "\n".join(filter(None, [reply.notice, _parked(chat)]))
        session.ended = not reply.block
        session.last = (payload, time.time(), reply.block, reply.notice)
        if session.ended and not event.waiting:
            place.leave("idle", "yes")
        else:
            place.take("idle")
    signal.alarm(0)
    return reply


def _decide(chat: Chat, event: Event, deadline: float) -> Reply:
    session, place = chat.session, chat.place
    why = place.take("escalation") or take_text(place.escalation)
    snapshot = None
    try:
        snapshot = Snapshot(chat.repo)
        session.judged = snapshot.fingerprint
        if chat.is_untouched(snapshot) and not why and (session.ended or session.relayed or not session.open):
            session.fingerprint = snapshot.fingerprint
            still = f"redfirst: earlier work in this chat is still not proven ({session.open}). See `redfirst approve`."
            return Reply(notice=still * bool(session.open))
        if event.waiting and not why:
            session.open = "not checked"
            return Reply(notice="redfirst: not proven yet. The check waits for the agents that are still at work.")
        from redfirst.hooks.verdict import judge

        report = judge(chat, snapshot, max(deadline - time.time(), 1))
    except RedfirstError as error:
        report = Report(error=str(error))
    if report is None and not why and snapshot:
        chat.accept(snapshot.tree, [])
        chat.hand_over(snapshot)
        return Reply(notice="redfirst: the change was undone, so nothing is proven." * bool(session.sent))
    reply = _answer(chat, event, report or Report(), why)
    if not reply.block or session.relayed:
        session.tree = session.fingerprint = ""
        if snapshot:
            chat.hand_over(snapshot)
    return reply


def _answer(chat: Chat, event: Event, report: Report, why: str) -> Reply:
    from redfirst.hooks import wording
    from redfirst.ledger import Ledger

    session, place = chat.session, chat.place
    if why:
        session.escalated = why
        report.findings.insert(0, Finding("escalated", "needs-human", "", 0, "The agent asks for you", (("why", why),)))
    verdict = "needs-human" if why else report.verdict
    old = [f for f in report.findings if f.id == "already-failing" and f.level != "note"]
    unsent = [finding for finding in old if (finding.test or finding.fact) not in session.nudged]
    faults = [finding for finding in report.findings if finding.level == "refused"] + unsent
    wanted = bool(faults) and not why and session.sent < MAX_SEND_BACKS and not session.relayed
    attempt, reply = session.sent + 1, Reply()
    if wanted:
        said = digest(ascii([(f.id, f.path, f.fact) for f in faults]))
        repeated = said == session.said
        text = wording.send_back(faults, attempt if event.host.blocks else 0, MAX_SEND_BACKS, repeated=repeated)
        session.nudged += [finding.test or finding.fact for finding in unsent]
        if event.host.blocks:
            session.sent, session.said, reply.block = attempt, said, text
        else:
            place.leave("undelivered", text)
    Ledger(chat.repo.state).record_stop(
        event.twin or event.host.name, place.session, report, verdict, attempt, sent_back=bool(reply.block)
    )
    if verdict == "proven":
        chat.accept(report.tree, [file.path for file in report.files])
    else:
        session.open = verdict if report.files or report.error else session.open
        place.leave("mend", "\0".join(f.path for f in report.findings if f.id in _TO_PUT_BACK))
    if not reply.block:
        reply.notice = wording.notice(report, verdict, session.sent)
        if verdict != "proven" and not event.host.tells and not session.relayed:
            session.relayed, reply.block = True, wording.relay(reply.notice)
    return reply


def _parked(chat: Chat) -> str:
    from redfirst.repo.upstream import parked

    branches = ", ".join(parked(chat.repo, chat.session.logged))
    chat.session.logged = chat.repo.log_size()
    return branches and f"redfirst: not proven: the agent's commits on {branches}. Only the work tree is checked."


def _out_of_time(*_: object) -> None:
    raise OutOfTime("out of time. Run `redfirst approve` to finish the check")
