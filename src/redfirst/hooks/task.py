"""What a chat is told about its task, the last handoff, and its own size."""

import json
import os

from redfirst.hooks.place import Place, read_text
from redfirst.hosts.base import ROLE, Event, text

_TAIL = 400_000  # bytes of a transcript
_FRESH = "Tell the person, and offer to run `redfirst handoff` so that a new chat can go on."


def guidance(event: Event, place: Place) -> str:
    if os.environ.get(ROLE):  # `run` gives its agents their own brief
        return ""
    parts = [_fullness(event, place)] if event.kind == "prompt" else []
    if event.kind == "start" and os.path.exists(f"{place.root}/PROGRESS.md"):
        from redfirst.tasks.handoff import briefing

        parts.append(briefing(place.root))
    if _is_time(event, place) and read_text(f"{place.state}/task"):
        parts += _task(event, place)
    return "\n\n".join(filter(None, parts))


def _is_time(event: Event, place: Place) -> bool:
    """Whether a brief given now reaches the agent, and does not stay in its system text past the step."""
    if event.host.prompt_text == "fleeting":
        return event.kind == "prompt"
    if event.host.prompt_text == "kept" or event.kind == "start":
        return event.kind != "after"
    if event.kind == "prompt":
        place.leave("unbriefed", "yes")
    return event.kind == "after" and bool(place.take("unbriefed"))


def _task(event: Event, place: Place) -> list[str]:
    from pathlib import Path

    from redfirst.errors import RedfirstError
    from redfirst.tasks.cycle import current

    try:
        cycle = current(Path(place.root), glance=True)
    except RedfirstError:  # no task, or a state that the stop will report
        return []
    name, step = cycle.task.name, cycle.step
    had, _, was = place.note("task").partition(" ")
    place.leave("task", f"{name} {step}")
    if (had, was) == (name, step) and event.kind != "start" and event.host.prompt_text != "fleeting":
        return []
    from redfirst.tasks.briefs import brief

    if had and had != name:
        return [f"redfirst: this chat has worked on {had}, and a second task blurs both. {_FRESH}", brief(cycle)]
    if step == "green" and was in ("red", "approve-tests"):
        return [
            "redfirst: this chat wrote the tests. Tell the person that a new chat should write the code.",
            brief(cycle),
        ]
    return [brief(cycle)]


def _fullness(event: Event, place: Place) -> str:
    used, window = _context(text(event.payload, "transcript_path"))
    mark = next((mark for mark in (85, 50) if window and used * 100 >= window * mark), 0)
    told = int(place.note("fullness") or 0)
    if mark != told:
        place.leave("fullness", str(mark))  # it falls again when the chat is compacted
    if mark <= told:
        return ""
    return f"redfirst: this chat holds {used:,} tokens, over {mark}% of a {window:,}-token context. {_FRESH}"


def _context(transcript: str) -> tuple[int, int]:
    """The tokens in use and the window. Codex gives both. Claude Code gives the first, so its usual sizes stand in."""
    if not (transcript and os.path.isfile(transcript)):
        return 0, 0
    with open(transcript, "rb") as file:
        file.seek(max(os.path.getsize(transcript) - _TAIL, 0))
        lines = [line for line in file.read().split(b"\n") if b'usage"' in line]
    for line in reversed(lines):
        try:
            entry = json.loads(line)
            if "message" not in entry:
                info = entry["payload"]["info"]
                return int(info["last_token_usage"]["total_tokens"]), int(info["model_context_window"])
            usage = entry["message"]["usage"]
            if (used := sum(n for key, n in usage.items() if key.endswith("_tokens"))) and not entry.get("isSidechain"):
                return used, 200_000 if used <= 200_000 else 1_000_000
        except ValueError, LookupError, TypeError, AttributeError:  # cut short, or some other kind of line
            continue
    return 0, 0
