"""Reading the memory bank. Hooks load this: keep imports light. Nothing here writes into the work tree."""

import os
import re
import time

from redfirst.context import pages
from redfirst.context.pages import TEAM
from redfirst.errors import ConfigError

INDEX = "MEMORY.md"
TYPES = ("user", "feedback", "project", "reference")
SWITCHES: dict[str, object] = {"enabled": True, "extraction": False, "consolidation": False, "notifications": True}
MAX_BRIEFING = 6000  # characters. Claude Code and Codex cut a hook's text at about 10,000


class Entry:
    def __init__(self, bank: Bank, path: str) -> None:
        self.bank, self.path, self.page = bank, path, pages.load(path)
        self.file = os.path.basename(path)
        self.name = self.page.text("name") or self.file[:-3]
        self.description = self.page.text("description") or self.page.body.partition("\n")[0].lstrip("# ")[:150]
        self.type = self.page.word("type") or "project"
        self.body = self.page.body

    def line(self) -> str:
        return f"- [{self.name}]({self.file}) — {self.description}"

    def summary(self) -> str:
        return f"{self.name} ({self.type}): {self.description}"

    def last_used(self) -> float:
        """A checkout resets file times, so they count only for an entry that gives no date."""
        from datetime import datetime

        times = [os.stat(stamp).st_mtime] if os.path.exists(stamp := self.bank.stamp(self.file)) else []
        for key in ("lastUpdated", "lastRecall"):
            try:
                times.append(datetime.fromisoformat(self.page.text(key)).timestamp())
            except ValueError, OverflowError:
                times += [os.stat(self.path).st_mtime] * (key == "lastUpdated")
        return max(times)


class Bank:
    def __init__(self, folder: str, state: str, top: str) -> None:
        self.folder = folder
        self.state = state  # untracked: when each entry was last opened, and those that were dropped
        self.top = top  # "" for the person's own
        self.problems: list[str] = []

    def entries(self) -> list[Entry]:
        found, self.problems = [], []
        for path in pages.listing(self.folder, self.top):
            if os.path.dirname(path) == self.folder and os.path.basename(path).lower() != INDEX.lower():
                try:
                    found.append(Entry(self, path))
                except ConfigError as error:
                    self.problems.append(str(error))
        return [entry for entry in found if entry.description]

    def index(self, entries: list[Entry], fresh: str = "") -> list[str]:
        """The index, mended: one line an entry. Lines that a person wrote stay, but for that of the `fresh` file."""
        missing, lines = {entry.file: entry for entry in entries}, []
        path = f"{self.folder}/{INDEX}"
        for line in pages.read(path).splitlines() if not self.top or pages.is_within(path, self.top) else ():
            file = _linked(line)
            if entry := missing.pop(file, None):
                lines.append(entry.line() if file == fresh else line)
            elif not file or (line not in lines and os.path.exists(f"{self.folder}/{file}")):
                lines.append(line)
        return [*lines, *(entry.line() for entry in missing.values())]

    def stamp(self, file: str) -> str:
        return f"{self.state}/used/{file}"

    def mark_used(self, file: str) -> None:
        try:
            os.makedirs(f"{self.state}/used", exist_ok=True)
            with open(self.stamp(file), "w") as stamp:
                stamp.write(str(time.time()))
        except OSError:  # a sandbox may forbid it; the after-tool hook then does it
            pass


def banks(root: str, common_dir: str) -> list[Bank]:
    """The team's, the person's, and Explyt's where it lies."""
    state, personal = f"{common_dir}/redfirst/memory", pages.personal_folder()
    return [
        Bank(f"{root}/{TEAM}/memory", state, root),
        Bank(f"{personal}/memory", f"{personal}/memory-state", ""),
        Bank(f"{root}/.explyt/memory", f"{state}-explyt", root),
    ]


def _linked(line: str) -> str:
    found = re.match(r"\s*[-*] \[.*?\]\((?:\./)?([^/]+?\.md)\)", line, re.IGNORECASE)
    return found[1] if found else ""


def news_path(common_dir: str) -> str:
    """Changes that the person has not been told of."""
    return f"{common_dir}/redfirst/memory/news"


def switches_path() -> str:
    return f"{pages.personal_folder()}/memory.json"


def switches() -> dict[str, object]:
    return pages.settings(switches_path(), SWITCHES)


def briefing(root: str, common_dir: str) -> str:
    """The index for an agent, the latest used first. It is made from the entries, so an edit by hand holds at once."""
    if not switches()["enabled"]:
        return ""
    entries = [entry for bank in banks(root, common_dir) for entry in bank.entries()]
    lines = [f"- {e.name}: {e.description}"[:300] for e in sorted(entries, key=Entry.last_used, reverse=True)]
    shown, room = [], MAX_BRIEFING
    for line in lines:
        if (room := room - len(line) - 1) > 0:
            shown.append(line)
    more = [f"And {len(lines) - len(shown)} more: `redfirst memory search WORDS`."] * (len(shown) < len(lines))
    head = 'Notes from earlier chats. They may be out of date. Open one with `redfirst memory show "NAME"`.'
    save = "To keep a lesson that code and git do not tell, see `redfirst memory remember --help`."
    return "\n".join([*[head] * bool(shown), *shown, *more, save])
