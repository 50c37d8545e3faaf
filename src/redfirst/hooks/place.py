"""Where a hook is: the work tree, and the small files that tool events share with the stop. It never runs git."""

import os


class Place:
    """A chat's folder holds `session.json`, `drafts/`, and these notes.

    idle: the agent has stopped, so what changes now is the person's. escalation: why the agent gave up.
    mend: protected paths that it was told to put back. undelivered: a send-back that the host could not give.
    asked: paths that the host is putting to the person. drafted: the test files that the agent has saved.
    unbriefed: a prompt came that could not carry the task's brief.
    """

    def __init__(self, root: str, git_dir: str, session: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = os.path.realpath(os.path.join(git_dir, read_text(f"{git_dir}/commondir").strip()))
        self.state = f"{git_dir}/redfirst"
        self.session = "".join(char if char.isalnum() else "-" for char in session[:100]) or "unnamed"
        self.folder = f"{self.state}/sessions/{self.session}"
        self.escalation = f"{self.state}/escalation"  # one that no hook could tie to a chat
        self._granted = f"{self.state}/granted"

    def has_session(self) -> bool:
        return os.path.exists(f"{self.folder}/session.json")

    def chats(self) -> list[Place]:
        """Each chat in this work tree, the latest first."""
        top = os.path.dirname(self.folder)
        found = [Place(self.root, self.git_dir, name) for name in (os.listdir(top) if os.path.isdir(top) else ())]
        return sorted(found, key=lambda place: -os.stat(place.folder).st_mtime)

    def heartbeat(self, host: str, kind: str) -> str:
        return f"{self.common_dir}/redfirst/heartbeat/{host}-{kind}"

    def note(self, name: str) -> str:
        return read_text(f"{self.folder}/{name}")

    def leave(self, name: str, text: str) -> None:
        write_text(f"{self.folder}/{name}", text)

    def take(self, name: str) -> str:
        return take_text(f"{self.folder}/{name}")

    def granted(self) -> set[str]:
        """The ask-first paths that the person has opened. Each closes again when its change is proven."""
        return set(read_text(self._granted).split("\0")) - {""}

    def set_granted(self, paths: set[str]) -> None:
        write_text(self._granted, "\0".join(sorted(paths)))

    def spellings(self, path: str) -> list[str]:
        """An absolute path as named from the top, and again with its links followed. None if it lies outside."""
        folder, name = os.path.split(path)
        forms = [os.path.normpath(os.path.join(os.path.realpath(folder), name)), os.path.realpath(path)]
        if "/../" not in path:
            forms.append(os.path.normpath(path))
        inside = (form for form in dict.fromkeys(forms) if f"{form}/".startswith(f"{self.root}/"))
        return [form[len(self.root) + 1 :] for form in inside]


def find_place(folder: str, session: str = "") -> Place | None:
    folder = os.path.realpath(folder)
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker):
            marker = os.path.join(folder, read_text(marker).removeprefix("gitdir:").strip())
        if os.path.exists(f"{marker}/HEAD"):
            return Place(folder, os.path.realpath(marker), session)
        if folder == (folder := os.path.dirname(folder)):
            return None


def find_places(cwd: str, project: str, session: str) -> list[Place]:
    """The work tree that the agent is in, then the one where it began. A `cd` out of the repository changes nothing."""
    here = find_place(cwd, session)
    home = find_place(project, session) if project and project != cwd else None
    if not (here and home):
        return [place for place in (here, home) if place]
    return [here, home] if here.common_dir == home.common_dir and here.root != home.root else [home]


def read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).removeprefix("\ufeff")
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return ""


def write_text(path: str, text: str) -> None:
    """Whole or not at all, since hooks run side by side."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(draft := f"{path}.{os.getpid()}.tmp", "wb") as file:
        file.write(os.fsencode(text))
    os.replace(draft, path)


def take_text(path: str) -> str:
    try:
        if text := read_text(path):
            os.unlink(path)
    except FileNotFoundError:  # another hook took it
        return ""
    return text
