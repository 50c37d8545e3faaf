"""What the active task lets an agent change. The before-tool hook loads this: keep imports light."""

from redfirst.policy.patterns import Patterns
from redfirst.policy.scope import is_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from redfirst.policy.scope import Kind

TASKS = ".redfirst/tasks"
PROGRESS = "PROGRESS.md"
_PAPERS = (f"{TASKS}/", ".redfirst/approvals/")
_TEST_WORDS = ("test", "spec", "fixture", "mock", "snap", "golden", "expected", "cassette")


def is_paperwork(path: str) -> bool:
    """Records about the work, which no proof or review depends on."""
    return path == PROGRESS or path.startswith(_PAPERS) or is_memory(path)


def is_beside_spec(path: str, folder: str) -> bool:
    return bool(folder) and path.startswith(f"{folder}/") and path.endswith(".md")


def stored_task(read: Callable[[str], str], git_dir: str, common_dir: str) -> str:
    """The JSON of a work tree's task, or "". On a branch that lacks the task's folder, the task is paused.

    `read` takes a path that is absolute, or from the top of the work tree.
    """
    name = read(f"{git_dir}/redfirst/task")
    if not (name and read(f"{TASKS}/{name}/task.json")):
        return ""
    # A file that is lost or empty must fail to parse, or the task's lock would be gone without a word.
    return read(f"{common_dir}/redfirst/tasks/{name}.json") or " "


def off_plan(path: str, touch: list[str], avoid: list[str], *, is_test: bool) -> str:
    """How the spec's file lists bind the path, as the end of a sentence, or "". A new test is always welcome."""
    if pattern := Patterns(avoid).match(path):
        return f"matches `{pattern}` in the spec's files not to touch"
    if touch and not is_test and not Patterns(touch).match(path):
        return "is outside the spec's files to touch"
    return ""


def live_task(read: Callable[[str], str], git_dir: str, common_dir: str) -> TaskLimits | None:
    import json  # the hooks have it anyway, and a repeated check does without it

    task = json.loads(stored_task(read, git_dir, common_dir) or "null")
    return TaskLimits(task, read) if task and not task["done"] else None


class TaskLimits:
    """A hook cannot ask a runner what is a test, so it goes by the name. The stop knows better."""

    def __init__(self, task: dict[str, Any], read: Callable[[str], str]) -> None:
        self._task = task
        self._work = self._task["work"]
        agreed = self._work["agreed"]
        self._agreed = self._task["kind"] != "feature" or (
            bool(agreed) and all(read(path).replace("\r\n", "\n") == text for path, text in agreed.items())
        )

    def narrow(self, path: str, limit: tuple[Kind, str] | None) -> tuple[Kind, str] | None:
        """The edit scope's limit on a file, with the task's on top. The task alone rules its own folder."""
        why = self._why(path)
        if path.startswith(f"{TASKS}/"):
            return ("denied", why) if why else None
        # "outside" has the hook ask git whether the file is ignored. That is slow, and a locked file never is.
        kind: Kind = "denied" if path in self._work["locked"] else "outside"
        return (kind, why) if why and (not limit or limit[0] == "ask") else limit

    def _why(self, path: str) -> str:
        task, work = self._task, self._work
        if path in task["specs"] or (path.startswith(f"{TASKS}/{task['name']}/") and path.endswith(".md")):
            return "is approved, and only the person may reopen it" * (self._agreed and path in work["agreed"])
        if path.startswith(f"{TASKS}/"):
            return "is a record that redfirst keeps"
        if is_paperwork(path) or is_beside_spec(path, task["papers"]):
            return ""
        if not self._agreed:
            return "must wait until the person has approved the spec"
        if path in work["locked"]:
            return "is locked with the approved tests (further tests go in a new file)"
        return off_plan(path, task["touch"], task["avoid"], is_test=any(w in path.lower() for w in _TEST_WORDS))
