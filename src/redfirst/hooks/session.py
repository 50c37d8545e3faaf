"""What the gate remembers of one chat: above all the base, a snapshot of the work tree when the agent began."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from redfirst.errors import GitError
from redfirst.hooks.place import Place
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot

KEPT_DAYS = 60


class Session(Struct):
    version: Literal[1]
    base: str  # moves on only after a proven or approved stop, or to take in what others did
    head: str  # the commit whose content the base has taken in
    since: int  # when that was
    tree: str = ""  # the work tree when the agent last handed it over, or got it
    fingerprint: str = ""  # of the same
    open: str = ""  # the verdict on work since the base, while that is not proven
    escalated: str = ""  # what the agent said about that work
    logged: int = 0  # the size of HEAD's reflog when the agent got the turn
    sent: int = 0  # send-backs in this turn
    ended: bool = True  # the last stop was let through
    said: str = ""  # a digest of the findings last sent
    nudged: list[str] = []  # failures from before that have had their one send-back
    relayed: bool = False  # the agent was asked to pass the verdict on, in this turn
    judged: str = ""  # the fingerprint at the last stop
    last: tuple[str, float, str, str] = ("", 0, "", "")  # the last stop's payload digest, time, block and notice
    submodules: dict[str, str] = {}  # the uncommitted edits in each, when last seen: no tree holds them
    own_submodules: list[str] = []  # those in which the agent's edits are not proven


class Chat:
    """A session, held under its lock."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.repo = Repo(Path(place.root))
        stored = place.note("session.json")
        self.new = not stored
        head = "" if stored else self.repo.resolve("HEAD^{commit}")
        self.session = msgspec.json.decode(stored, type=Session) if stored else Session(1, head, head, int(time.time()))

    def hand_over(self, snapshot: Snapshot) -> None:
        self.session.tree, self.session.fingerprint = snapshot.tree, snapshot.fingerprint
        self.session.submodules = snapshot.edited_submodules

    def is_untouched(self, snapshot: Snapshot) -> bool:
        session = self.session
        if snapshot.fingerprint == session.fingerprint:
            return True
        return snapshot.tree == session.tree and snapshot.edited_submodules == session.submodules

    def own_submodule_edits(self, snapshot: Snapshot) -> None:
        """What has changed in submodules since they were last seen is the agent's."""
        session, now = self.session, snapshot.edited_submodules
        changed = [path for path, content in now.items() if content != session.submodules.get(path)]
        session.own_submodules = [path for path in now if path in changed or path in session.own_submodules]
        session.submodules = now

    def rebase(self, tree: str) -> None:
        session = self.session
        session.base, session.head = tree, self.repo.resolve("HEAD^{commit}")
        if not session.open:  # unproven commits must stay known as the agent's
            session.since = int(time.time())

    def accept(self, tree: str, changed: list[str]) -> None:
        """The work is proven, so the next change is measured from here."""
        self.session.open = self.session.escalated = ""
        self.session.own_submodules = []
        self.rebase(tree)
        _remove(f"{self.place.folder}/drafts")
        for note in ("drafted", "mend", "asked", "undelivered"):
            self.place.take(note)
        if granted := self.place.granted():
            self.place.set_granted(granted.difference(changed))


def place_of(repo: Repo) -> Place:
    """The work tree's own, of no chat."""
    return Place(str(repo.root), str(repo.git_dir.resolve()), "")


@contextmanager
def open_chat(place: Place) -> Iterator[Chat]:
    Path(place.folder).mkdir(parents=True, exist_ok=True)
    with open(f"{place.folder}/lock", "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        chat = Chat(place)
        yield chat
        place.leave("session.json", msgspec.json.encode(chat.session).decode())


def begin_turn(place: Place, *, working: bool) -> None:
    """On start and on each prompt. Hosts send both in mid-turn too, so only an idle chat takes edits in."""
    if place.has_session() and not place.note("idle"):
        return
    with open_chat(place) as chat:
        if not (chat.new or place.note("idle")):
            return
        chat.session.logged = chat.repo.log_size()
        try:
            snapshot = Snapshot(chat.repo)
            if chat.new:
                chat.rebase(snapshot.tree)
            elif not chat.session.tree:  # the last stop could not look
                chat.own_submodule_edits(snapshot)
            elif not chat.is_untouched(snapshot):
                from redfirst.repo.upstream import take_in

                chat.rebase(take_in(chat.repo, chat.session.base, chat.session.tree, snapshot.tree))
            if chat.new or snapshot.fingerprint != chat.session.fingerprint:
                chat.hand_over(snapshot)
        except GitError:  # such as a merge conflict, which the agent may be here to resolve; the base stays
            pass
        if working:
            place.take("idle")
        else:
            place.leave("idle", "yes")
    for old in place.chats() if chat.new else ():
        if time.time() - Path(old.folder).stat().st_mtime > KEPT_DAYS * 86400:
            _remove(old.folder)


def _remove(folder: str) -> None:
    import shutil  # slow to import, and most turns remove nothing

    shutil.rmtree(folder, ignore_errors=True)
