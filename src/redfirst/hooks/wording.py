"""What the stop gate says to the agent and to the person."""

from collections.abc import Iterator

from redfirst.languages.base import shorten
from redfirst.model import Finding, Report, Verdict
from redfirst.reports.catalog import CATALOG
from redfirst.reports.terminal import plain

MAX_LINES = 32  # of findings, so that a send-back stays under 40
WAY_OUT = 'If a test is wrong or you cannot finish, run `redfirst escalate "why"` and stop. The person will decide.'


def send_back(faults: list[Finding], attempt: int, limit: int, *, repeated: bool) -> str:
    """Hosts dress a block as a fault of the hook, so the first line says that it is meant."""
    count = f" (send-back {attempt} of {limit})" * bool(attempt)
    lines = [f"redfirst checked your change, and it is not done{count}."]
    if repeated:
        lines += ["The findings are the same as last time:", *_brief(faults, 5)]
    else:
        lines += _full(faults)
    if attempt == limit:
        lines.append(
            "Two corrections have failed. Start afresh: undo your edits, read the failing test again, and take another"
            " approach. Your next stop goes to the person."
        )
    return "\n".join([*lines, WAY_OUT])


def notice(report: Report, verdict: Verdict, sent: int) -> str:
    if verdict == "proven":
        notes = [finding for finding in report.findings if finding.id == "draft-bent"]
        return "\n".join(["redfirst: proven. The tests can fail, and they pass.", *_brief(notes, 3)])
    heads = {
        "refused": f"The change is refused{f' after {sent} send-backs' * bool(sent)}.",
        "needs-human": "It needs your decision.",
    }
    lines = [f"redfirst: not proven. {heads.get(verdict, 'It could not be checked.')}"]
    lines += [shorten(plain(report.error), 400)] * bool(report.error)
    findings = [finding for finding in report.findings if finding.level != "note"]
    lines += _brief(findings, 6)
    lines += _brief([finding for finding in report.findings if finding.id == "secret-withheld"], 1)
    if verdict == "refused" and sent > 1:
        lines.append("More corrections in this chat are unlikely to help: undo the change and start a fresh one.")
    if findings:
        lines.append("Run `redfirst approve` in a terminal to see the evidence and answer.")
    return "\n".join(lines)


def relay(text: str) -> str:
    return f"Change nothing more. Give the person this message word for word, and stop.\n\n{text}"


def _full(findings: list[Finding]) -> Iterator[str]:
    room, advised = MAX_LINES, set()
    for at, finding in enumerate(findings):
        lines = ["", _headline(finding)]
        lines += [f"  {label}: {shorten(plain(text), 200)}" for label, text in finding.evidence[:6]]
        lines += [f"  Next: {CATALOG[finding.id].advice}"] * (finding.id not in advised)
        advised.add(finding.id)
        if (room := room - len(lines)) < 0:
            yield f"And {len(findings) - at} more."
            break
        yield from lines
    yield ""


def _brief(findings: list[Finding], limit: int) -> Iterator[str]:
    for finding in findings[:limit]:
        said = [f'"{shorten(plain(text), 600)}"' for label, text in finding.evidence if label == "why"]
        yield " ".join(["-", _headline(finding), *said])
    if len(findings) > limit:
        yield f"And {len(findings) - limit} more."


def _headline(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line} " * bool(finding.path)
    return shorten(plain(f"{place}{finding.id}: {finding.fact}."), 300)
