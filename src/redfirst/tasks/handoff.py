"""Done, Next and Gotchas in PROGRESS.md, for an agent that starts with an empty context."""

import re
from collections.abc import Sequence

from redfirst.context.managed import Plan
from redfirst.context.parts import Part, block
from redfirst.policy.plan import PROGRESS
from redfirst.repo.git import Repo

MAX_GIVEN = 6000  # characters


def read(root: str) -> str:
    """Our block alone: the rest of the file is the person's."""
    try:
        with open(f"{root}/{PROGRESS}", encoding="utf-8-sig", errors="replace") as file:
            found = re.search(r"(?s)<!-- begin redfirst handoff -->\n(.*?)<!-- end redfirst handoff -->", file.read())
    except OSError:
        return ""
    return found[1].strip() if found else ""


def briefing(root: str) -> str:
    text = read(root)
    return text and f"The last agent left this in {PROGRESS}:\n\n{text[:MAX_GIVEN]}"


def write(repo: Repo, name: str, done: Sequence[str], todo: Sequence[str], gotchas: Sequence[str]) -> None:
    """Earlier gotchas are kept, since they stay true."""
    earlier = re.findall(r"(?m)^- (.*)", read(str(repo.root)).partition("## Gotchas")[2])
    parts = {"Done": done, "Next": todo, "Gotchas": [*(text for text in earlier if text != "None"), *gotchas]}
    lines = [_heading(name)]
    for heading, items in parts.items():
        flat = dict.fromkeys(" ".join(item.replace("<!--", "&lt;!--").split()) for item in items or ["None"])
        lines += ["", f"## {heading}", "", *(f"- {item}" for item in flat)]
    plan = Plan(repo)
    plan.add([_part("\n".join(lines))])
    plan.write()


def clear(repo: Repo, name: str) -> None:
    """A finished task's notes would mislead the next agent."""
    if read(str(repo.root)).partition("\n")[0] == _heading(name):
        plan = Plan(repo)
        plan.remove([_part("")])
        plan.write()


def _heading(name: str) -> str:
    return f"# Handoff{f': {name}' * bool(name)}"


def _part(body: str) -> Part:
    return block(PROGRESS, "handoff", body, comment="<!-- {} -->")
