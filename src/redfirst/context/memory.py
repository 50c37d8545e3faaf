"""Changing the memory bank. Each change holds the bank's lock, and mends its index."""

import fcntl
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from redfirst.context import pages, secrets
from redfirst.context.bank import INDEX, TYPES, Bank, Entry, banks, news_path, switches
from redfirst.context.pages import Page
from redfirst.errors import RedfirstError
from redfirst.policy.stored import write_whole
from redfirst.repo.git import clean_environment

MAX_ENTRIES = 200
STALE_DAYS = 30
LIMITS = {"name": 80, "description": 200, "body": 10_000}  # characters


class Note(Struct):
    name: str
    type: str
    fact: str
    why: str
    how: str

    def admitted(self) -> tuple[dict[str, object], str, str]:
        """Its frontmatter, body and file name."""
        self.name, self.fact = " ".join(self.name.split()), " ".join(self.fact.split())
        if self.type not in TYPES:
            raise RedfirstError(f"the type is {self.type!r}. Use one of {', '.join(TYPES)}")
        if not (_slug(self.name) and self.fact and self.why.strip() and self.how.strip()):
            raise RedfirstError("a memory needs a name, the fact, why it holds and how to apply it")
        body = f"{self.fact}\n\n**Why:** {self.why.strip()}\n\n**How to apply:** {self.how.strip()}"
        admit(name=self.name, description=self.fact, body=body)
        slug = _slug(self.name).encode()[:200].decode(errors="ignore")
        file = f"{slug}{'-note' * (slug == 'memory')}.md"
        return {"name": self.name, "description": self.fact, "type": self.type}, body, file


class Memory:
    def __init__(self, root: str, common_dir: str) -> None:
        if not switches()["enabled"]:
            raise RedfirstError("the memory bank is off. The person can run `redfirst memory switch enabled on`")
        self.root = root
        self.banks = banks(root, common_dir)
        self._news = Path(news_path(common_dir))

    def announce(self, change: str) -> None:
        """For the person, at the next stop."""
        with suppress(OSError):  # a sandbox may forbid it
            self._news.parent.mkdir(parents=True, exist_ok=True)
            with self._news.open("a", encoding="utf-8") as news:
                print(change, file=news)

    def entries(self) -> list[Entry]:
        return [entry for bank in self.banks for entry in bank.entries()]

    def find(self, name: str) -> Entry:
        entries = self.entries()
        found = [e for e in entries if name == e.file] or [e for e in entries if _slug(name) == _slug(e.name)]
        if len(found) > 1:
            raise RedfirstError(f"{len(found)} memories have that name. Give one of {', '.join(e.file for e in found)}")
        if not found:
            unread = "".join(f" {problem}." for bank in self.banks for problem in bank.problems)
            raise RedfirstError(f"no memory is named {name!r}.{unread} See `redfirst memory list`")
        return found[0]

    def show(self, name: str) -> str:
        entry = self.find(name)
        entry.bank.mark_used(entry.file)
        return f"{entry.summary()}\n\n{entry.body}"

    def search(self, query: str) -> list[Entry]:
        """The best first. A word counts for more in the name or description."""
        words = _slug(query).split("-")

        def score(entry: Entry) -> int:
            head, body = f"{entry.name} {entry.description}".casefold(), entry.body.casefold()
            return sum(3 * (word in head) + (word in body) for word in words if word)

        return sorted(filter(score, self.entries()), key=score, reverse=True)

    def remember(self, note: Note) -> str:
        fields, body, file = note.admitted()
        self._refuse_known(note.fact)
        bank = self.banks[note.type == "user"]  # what is about the person stays out of the repository
        with locked(bank):
            for entry in self.entries():
                if _slug(entry.name) == _slug(note.name) or _slug(entry.description) == _slug(note.fact):
                    raise RedfirstError(f"the memory {entry.name!r} has that name or fact. Update it instead")
            if os.path.lexists(f"{bank.folder}/{file}"):
                raise RedfirstError(f"{bank.folder}/{file} is there already. Choose another name")
            dropped = _make_room(bank)
            save(bank, file, Page(""), fields, body)
        room = "".join(f" To make room, {old!r} was dropped: `redfirst memory restore` has it." for old in dropped)
        return f"Remembered {note.name!r} in {bank.folder.removeprefix(self.root + '/')}/{file}.{room}"

    def update(self, name: str, fact: str = "", why: str = "", how: str = "") -> str:
        if not (fact := " ".join(fact.split())) and not (why.strip() or how.strip()):
            raise RedfirstError("give a new fact, why or how")
        admit(description=fact, body=f"{why}\n{how}")
        self._refuse_known(fact)
        with locked(self.find(name).bank):
            entry = self.find(name)
            body = entry.body
            if fact:
                known = entry.description in body
                body = body.replace(entry.description, fact, 1) if known else f"{fact}\n\n{body}"
            for label, text in (("Why", why.strip()), ("How to apply", how.strip())):
                old = re.search(rf"^\**{label}\**:.*?(?=\n\n|\n\**(Why|How to apply)\**:|\Z)", body, re.M | re.S | re.I)
                new = f"**{label}:** {text}"
                if text:
                    body = body[: old.start()] + new + body[old.end() :] if old else f"{body}\n\n{new}"
            save(entry.bank, entry.file, entry.page, {"description": fact} if fact else {}, body)
        return f"Updated {entry.name!r}."

    def forget(self, name: str, detail: str | None = None) -> str:
        """No copy is kept: this is also how a secret is taken out."""
        with locked(self.find(name).bank):
            entry = self.find(name)
            if detail is None:
                os.unlink(entry.path)
                mend(entry.bank)
                return f"Forgot {entry.name!r}."
            if not detail.strip() or detail not in f"{entry.description}\0{entry.body}":
                raise RedfirstError(f"{entry.name!r} does not hold that text. Quote it exactly")
            body = re.sub(r"\n{3,}", "\n\n", entry.body.replace(detail, "")).strip()
            if not _slug(description := " ".join(entry.description.replace(detail, "").split())):
                raise RedfirstError(f"that is the whole fact of {entry.name!r}. Forget the entry, or update it")
            save(entry.bank, entry.file, entry.page, {"description": description}, body)
        return f"Forgot that detail of {entry.name!r}."

    def tidy(self, bank: Bank) -> list[str]:
        """Drop exact duplicates, the less recently used of each pair, and mend the index."""
        if not os.path.isdir(bank.folder):
            return []
        done, seen = [], set()
        with locked(bank):
            for entry in sorted(bank.entries(), key=Entry.last_used, reverse=True):
                if (content := tuple(f"{entry.description} {entry.body}".split())) in seen:
                    drop(entry)
                    done.append(f"Dropped the duplicate {entry.name!r}.")
                seen.add(content)
            mend(bank)
        return done

    def merge(self, bank: Bank, entries: list[Entry], note: Note) -> str:
        fields, body, file = note.admitted()
        with locked(bank):
            now = {entry.file: (entry.description, entry.body) for entry in bank.entries()}
            if any(now.get(entry.file) != (entry.description, entry.body) for entry in entries):
                raise RedfirstError("an entry changed meanwhile")
            if file not in [entry.file for entry in entries] and os.path.lexists(f"{bank.folder}/{file}"):
                raise RedfirstError("another entry has that name")
            for entry in entries:
                drop(entry)
            save(bank, file, Page(""), fields, body)
        return f"Merged {', '.join(repr(entry.name) for entry in entries)} into {note.name!r}."

    def dropped(self) -> list[Entry]:
        """Those that eviction or consolidation took out, the latest first."""
        found = [Entry(bank, path) for bank in self.banks for path in pages.listing(f"{bank.state}/dropped")]
        return sorted(found, key=lambda entry: os.path.basename(os.path.dirname(entry.path)), reverse=True)

    def restore(self, name: str) -> str:
        if not (entry := next((e for e in self.dropped() if _slug(e.name) == _slug(name)), None)):
            raise RedfirstError(f"no dropped memory is named {name!r}. `redfirst memory restore` lists them")
        with locked(bank := entry.bank):
            if os.path.exists(target := f"{bank.folder}/{entry.file}"):
                drop(Entry(bank, target))
            _make_room(bank)
            write_whole(Path(target), Path(entry.path).read_bytes())
            os.unlink(entry.path)
            bank.mark_used(entry.file)
            mend(bank, entry.file)
        return f"Restored {entry.name!r}."

    def _refuse_known(self, fact: str) -> None:
        """Only what can be shown: the same words in a tracked file or a commit message."""
        if len(fact := fact.rstrip(".")) < 25:
            return
        asked = {
            "grep": ["-IilF", "-e", fact, "--", ":!.redfirst/memory", ":!.explyt/memory"],
            "log": ["-1", "-i", "-F", "--format=commit %h", f"--grep={fact}"],
        }
        for verb, words in asked.items():
            done = subprocess.run(["git", verb, *words], cwd=self.root, env=clean_environment(), capture_output=True)
            if where := os.fsdecode(done.stdout).partition("\n")[0]:
                raise RedfirstError(f"not remembered: {where} already says that")


def open_memory() -> Memory:
    """Not through `Repo`, which writes into .git."""
    asked = ["git", "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]
    done = subprocess.run(asked, env=clean_environment(), capture_output=True)
    if done.returncode:
        raise RedfirstError(f"{Path.cwd()} is not in a git repository")
    return Memory(*os.fsdecode(done.stdout).splitlines())


def admit(**texts: str) -> None:
    for key, text in texts.items():
        if len(text) > LIMITS[key] or re.search(r"[\0-\x08\x0e-\x1f\ud800-\udfff]", text):
            raise RedfirstError(f"not remembered: the {key} must be plain text of at most {LIMITS[key]:,} characters")
        if kind := secrets.find(text, secrets.SECRETS | secrets.PERSONAL):
            raise RedfirstError(f"not remembered: it holds {kind}. Say where to find that instead")


@contextmanager
def locked(bank: Bank) -> Iterator[None]:
    """On the folder itself, since a host's sandbox may keep an agent's command out of .git."""
    if bank.top and not pages.is_within(bank.folder, bank.top):
        raise RedfirstError(f"{bank.folder} leads outside this repository, so it is left alone")
    try:
        os.makedirs(bank.folder, exist_ok=True)
        folder = os.open(bank.folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            pages.read(f"{bank.folder}/{INDEX}")  # an index that cannot be mended stops the change before it begins
            yield
        finally:
            os.close(folder)
    except OSError as error:
        raise RedfirstError(f"cannot write {error.filename}: {error.strerror}") from error


def save(bank: Bank, file: str, page: Page, fields: dict[str, object], body: str) -> None:
    fields = fields | {"lastUpdated": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M")}
    _write(f"{bank.folder}/{file}", page.written(fields | ({} if page.keys else {"version": 1}), body))
    mend(bank, file if "description" in fields else "")


def mend(bank: Bank, fresh: str = "") -> None:
    _write(f"{bank.folder}/{INDEX}", "".join(f"{line}\n" for line in bank.index(bank.entries(), fresh)))


def drop(entry: Entry) -> None:
    """Take it out, and keep a copy for `restore`."""
    kept = Path(entry.bank.state, "dropped", str(time.time_ns()), entry.file)
    write_whole(kept, Path(entry.path).read_bytes())
    os.unlink(entry.path)


def _make_room(bank: Bank) -> list[str]:
    entries = sorted(bank.entries(), key=Entry.last_used)
    going = entries[: max(len(entries) - MAX_ENTRIES + 1, 0)]
    if going and time.time() - going[-1].last_used() <= STALE_DAYS * 86400:
        raise RedfirstError(
            f"the bank is full at {MAX_ENTRIES} entries, and too few have gone unused for {STALE_DAYS} days."
            " Forget one, or run `redfirst memory consolidate`"
        )
    for entry in going:
        drop(entry)
    return [entry.name for entry in going]


def _write(path: str, text: str) -> None:
    old = pages.read(path)
    if old.splitlines() != text.splitlines():
        write_whole(Path(path), text.replace("\n", "\r\n" if "\r\n" in old else "\n").encode())


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+[+#]*", text.casefold())).replace("#", "sharp")
