"""A task beside the work tree as it is now. Its step follows from the two, so no kill or edit can leave it stale."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from redfirst.errors import RedfirstError
from redfirst.ledger import Ledger
from redfirst.model import digest
from redfirst.policy import tasks
from redfirst.policy.config import CONFIG_PATH, Config, parse_config
from redfirst.policy.tasks import MAX_ROUNDS, Task
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree
from redfirst.tasks.spec import Spec, read_spec

Step = Literal["spec", "approve-spec", "red", "approve-tests", "green", "review", "mend", "approve-review", "finish"]
PROVEN_STEPS = ("review", "mend", "approve-review", "finish")
_APPROVE = "redfirst approve"
# What it is called, whether it waits on the person, and the next command.
STEPS: dict[Step, tuple[str, bool, str]] = {
    "spec": ("2, write the spec", False, "redfirst task check"),
    "approve-spec": ("3, approve the spec", True, _APPROVE),
    "red": ("4, write the red tests", False, "redfirst task check"),
    "approve-tests": ("4, approve the red tests", True, _APPROVE),
    "green": ("5, write the code and prove it", False, "redfirst task check"),
    "review": ("6, review", True, "redfirst review"),
    "mend": ("6, close the review's gaps", False, "redfirst task check"),
    "approve-review": ("6, approve the change", True, _APPROVE),
    "finish": ("6, approved", True, "redfirst task done"),
}


class Cycle:
    def __init__(self, repo: Repo, task: Task, *, glance: bool = False) -> None:
        """A `glance` reads the work tree only if the step depends on it. It must not be used to judge or approve."""
        self.repo = repo
        self.task = task
        tasks.take_in_upstream(repo, task)
        if not glance:
            _ = self.tree
        self.spec = read_spec(repo.root, task) if task.kind == "feature" else Spec()
        self.map_path = f"{task.folder}/tests.md"
        file = repo.root / self.map_path
        self.map_text = file.read_text("utf-8-sig", errors="replace") if file.exists() else ""

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.repo)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.repo, self.snapshot.tree)

    @cached_property
    def content(self) -> str:
        return tasks.content_of(self.tree)

    @property
    def step(self) -> Step:
        task, work = self.task, self.task.work
        if task.kind == "feature" and (self.spec.texts != work.agreed or not work.agreed):
            return "spec" if self.spec.problems or self.early else "approve-spec"
        if task.kind != "small" and "tests" not in task.approved:
            return "approve-tests" if work.shown and work.shown == self.tests_digest else "red"
        if not work.proven or work.proven != self.content:
            return "green"
        if (answer := task.approved.get("review")) and answer.subject == tasks.review_subject(task, self.content):
            return "finish"
        last = task.rounds[-1] if task.rounds else None
        if len(task.rounds) >= MAX_ROUNDS:
            return "approve-review"
        if not last or last.content != self.content:
            return "review"
        return "mend" if last.gaps and not last.answer else "approve-review"

    @property
    def tests_digest(self) -> str:
        return digest(self.content, self.map_text, self.task.work.agreed)

    @cached_property
    def early(self) -> list[str]:
        """What changed although no spec has been approved yet."""
        return [] if self.task.work.agreed else self.changed_since(self.task.work.frozen)

    @cached_property
    def config(self) -> Config:
        """As the task began, so that its author cannot choose its reviewer."""
        return parse_config(Tree(self.repo, self.task.work.start).read(CONFIG_PATH))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repo.state)

    def changed_since(self, tree: str) -> list[str]:
        paths = (change.path for change in self.tree.differences(Tree(self.repo, tree)))
        return sorted(path for path in paths if not self.task.is_paper(path))

    def save(self) -> None:
        tasks.save(self.repo, self.task)

    def again(self) -> Cycle:
        return current(self.repo.root)


def current(folder: Path, *, glance: bool = False) -> Cycle:
    repo = Repo(folder)
    if not (task := tasks.active(repo)):
        raise RedfirstError('no task is active here. Begin one with `redfirst task new "what to do"`')
    return Cycle(repo, task, glance=glance)
