"""The questions that `init` asks at a terminal, and the list of proposals to untick."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import click
import msgspec

from redfirst.cli.output import say
from redfirst.context import instructions
from redfirst.context.pages import TEAM, personal_folder
from redfirst.context.parts import Part
from redfirst.context.sync import Sources
from redfirst.policy.stored import write_whole
from redfirst.reports.terminal import plain

AUTONOMY = {
    "each": "Show your plan and wait for my approval before each step.",
    "checkpoints": "",
    "output": "Work to the end without asking, unless you are blocked. Then report what you decided.",
}
BREVITY = {"brief": "Answer briefly: the result first, and no recap.", "normal": "", "full": "Explain your reasoning."}
TASKS = {
    "features": ["skill:write-spec", "skill:write-red-tests", "agent:test-author", "agent:searcher"],
    "bugs": ["skill:write-red-tests", "agent:test-author", "agent:searcher"],
    "reviews": ["skill:review-diff", "agent:reviewer"],
}
OURS, PREFERENCES = "our server", "preferences"


class Answers(msgspec.Struct):
    parts: list[Part]  # for the project
    preferences: str  # a personal rule, or ""
    our_server: bool


def interview(sources: Sources, our_server: bool) -> Answers:
    """What is unticked goes into the site's choices."""
    site = sources.site
    say("\nSix questions. Enter takes the default.")
    autonomy = _choose("When should an agent wait for you?", list(AUTONOMY), "checkpoints")
    language = _ask("Which language should it answer in? (default: the one you write in)")
    brevity = _choose("How long should answers be?", list(BREVITY), "normal")
    role = _ask("What is your role? (such as: backend developer, new to Go)")
    tasks = _ask(f"What do you do most? ({', '.join(TASKS)}; default: all)").lower()
    note = _ask("What would a newcomer get wrong here, that the code does not tell?")
    lines = [AUTONOMY[autonomy], language and f"Answer in {language}.", BREVITY[brevity], role and f"My role: {role}."]
    preferences = "".join(f"- {line}\n" for line in lines if line)

    offered = {instructions.FILE: "AGENTS.md: commands, and what done means"}
    offered |= {f"rule:{r.name}": f"rule {site.short(r.path)}" for r in sources.rules if not r.personal}
    offered |= {f"skill:{s.name}": f"skill {s.name}: {s.description[:70]}" for s in sources.skills}
    offered |= {f"agent:{a.name}": f"subagent {a.name} ({', '.join(a.tools)})" for a in sources.agents}
    offered |= {f"mcp:{s.name}": f"MCP server {s.name}, from {s.source}" for s in sources.servers}
    extra = "" if find_spec("mcp") else ". It needs the `mcp` extra"
    offered |= (
        {OURS: f"MCP server redfirst, for chats where no hooks run{extra}"} if "mcp:redfirst" not in offered else {}
    )
    if preferences and os.path.exists(preferences_path()):
        say(f"{preferences_path()} stays as it is. These lines are yours to add:\n{preferences}")
    elif preferences:
        offered[PREFERENCES] = f"your answers, as a personal rule in {preferences_path()}"
    fitting = [items for task, items in TASKS.items() if task[:-1] in tasks] or list(TASKS.values())
    off = {item for items in TASKS.values() for item in items}.difference(*fitting)
    off |= {item for item in offered if not site.wants(item) or (item == OURS and not our_server)}
    off = _untick(offered, off)

    before = {key: list(values) for key, values in site.choices.items()}
    skip = [item for item in site.choices["skip"] if item not in offered]
    site.choices["skip"] = sorted([*skip, *(off & offered.keys()) - {OURS, PREFERENCES}])
    site.choices["notes"] += [note] * (bool(note) and note not in site.choices["notes"])
    text = json.dumps({"version": 1} | site.choices, indent=2, ensure_ascii=False) + "\n"
    parts = [Part(f"{TEAM}/context.json", "choices", lambda _: text, lambda old: old)] * (site.choices != before)
    chosen = offered.keys() - off
    return Answers(parts, preferences * (PREFERENCES in chosen), OURS in chosen)


def preferences_path() -> str:
    return f"{personal_folder()}/rules/preferences.md"


def save_preferences(text: str) -> None:
    write_whole(Path(preferences_path()), text.encode())


def _untick(offered: dict[str, str], off: set[str]) -> set[str]:
    items = list(offered)
    while True:
        say()
        for number, item in enumerate(items, 1):
            say(f"  {number:2} [{' ' if item in off else 'x'}] {plain(offered[item])}")
        if not (typed := _ask("Numbers to tick or untick, or Enter to go on").replace(",", " ").split()):
            return off
        by_number = {str(number): item for number, item in enumerate(items, 1)}
        if unknown := [word for word in typed if word not in by_number]:
            say(f"{plain(unknown[0])} is not on the list.")
        else:
            off = off ^ {by_number[word] for word in typed}


def _ask(question: str) -> str:
    return " ".join(click.prompt(question, default="", show_default=False).split())


def _choose(question: str, options: list[str], default: str) -> str:
    return str(click.prompt(question, type=click.Choice(options, case_sensitive=False), default=default))
