"""Rules and memory for the agent, where its host does not load them itself."""

import os
import re

from redfirst.context import rules
from redfirst.errors import ConfigError
from redfirst.hooks.effects import Effects
from redfirst.hooks.place import Place
from redfirst.hosts.base import Event

MAX_NAMED = 200  # paths taken from one prompt or tool call


def due_rules(event: Event, place: Place) -> str:
    """The files in play are those that the latest prompt or tool call named, like the file open in an editor."""
    host, problems = event.twin or event.host.name, list[str]()
    try:
        found = [rule for rule in rules.load(place.root, problems) if not rule.is_native(host, place.root)]
    except ConfigError as error:
        found, problems = [], [str(error)]
    lines = [f"Tell the person that a rule was not loaded: {text}" for text in problems * (event.kind == "start")]
    if found:
        lines += [f"Rule{_scope(rule)}:\n{rule.body}" for rule in _due(found, event, place)]
    return "\n\n".join(lines)


def memory(event: Event, place: Place) -> str:
    if event.kind == "start":
        from redfirst.context.bank import briefing

        try:
            return briefing(place.root, place.common_dir)
        except ConfigError as error:
            return f"Tell the person that the memory bank was not loaded: {error}"
    if event.kind == "prompt" and not event.automatic and not event.prompt.startswith("redfirst checked"):
        _keep_prompt(event, place)
    if event.kind == "after" and any("memory" in text for text in (event.command, *event.reads)):
        _note_use(Effects(event), place)
    return ""


def _due(found: list[rules.Rule], event: Event, place: Place) -> list[rules.Rule]:
    before = place.note("rules").split("\0")
    sent = {item for item in before if item.startswith(rules.STRICTNESS)}
    if event.kind == "prompt":
        sent = {item for item in sent if item.startswith("system")}
    elif event.kind == "start" and event.payload.get("source") in ("compact", "clear"):
        sent = set()
    in_play = _named(event, place) if any(rule.globs for rule in found) else []
    in_play = in_play or [item[5:] for item in before if item.startswith("file ")]
    fleeting = event.host.prompt_text == "fleeting" and event.kind != "after"
    due = []
    for rule in found:
        name = f"{rule.path} {event.payload.get('agent_id', '')}"  # a subagent has a context of its own
        for_chat, for_turn = f"system {name}", f"user-message {name}"
        unsent = sent.isdisjoint([for_chat, for_turn])
        if rule.strictness == "tool-call":
            wanted = event.kind == "after"
        elif event.kind == "start":
            wanted = unsent and rule.strictness == "system" and not (rule.globs or fleeting)
        else:  # what a prompt cannot carry comes after the turn's first tool call
            wanted = unsent and (event.kind, event.host.prompt_text) != ("prompt", "lost")
        if wanted and rule.covers(in_play):
            due.append(rule)
            sent.add(for_chat if rule.strictness == "system" and not fleeting else for_turn)
    if (now := [*sorted(sent), *(f"file {path}" for path in in_play)]) != before:
        place.leave("rules", "\0".join(now))
    return due


def _named(event: Event, place: Place) -> list[str]:
    if event.kind == "after":
        effects = Effects(event)
        paths = [path for path in (*effects.reads, *effects.writes)[:MAX_NAMED] if not os.path.isdir(path)]
    else:
        words = [word.rstrip(".") for word in re.findall(r"[\w./-]+", event.prompt[:100_000]) if "." in word[:-1]]
        paths = [path for word in words[:MAX_NAMED] if os.path.isfile(path := os.path.join(event.cwd, word))]
    return [name for path in paths for name in place.spellings(path)]


def _scope(rule: rules.Rule) -> str:
    return f" for {', '.join(rule.globs[:5])}" * bool(rule.globs)


def _keep_prompt(event: Event, place: Place) -> None:
    """For extraction, and only then: a prompt is not ours to store."""
    from contextlib import suppress

    from redfirst.context.bank import switches

    with suppress(ConfigError):
        if (now := switches())["enabled"] and now["extraction"]:
            place.leave("turn", event.prompt.encode(errors="replace").decode())


def _note_use(effects: Effects, place: Place) -> None:
    """A host's sandbox may keep `memory show` from noting it, and a plain read never does."""
    from redfirst.context.bank import banks

    names = {name for words in effects.ours if words[:2] == ["memory", "show"] for name in words[2:]}
    for bank in banks(place.root, place.common_dir):
        files = [os.path.basename(path) for path in effects.reads if os.path.realpath(f"{path}/..") == bank.folder]
        for file in [*files, *(entry.file for entry in (bank.entries() if names else ()) if entry.name in names)]:
            bank.mark_used(file)
