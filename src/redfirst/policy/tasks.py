"""A task's stored form. The clone keeps the working copy; `.redfirst/tasks/NAME/task.json` is the team's record."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from redfirst.errors import ConfigError
from redfirst.model import Finding, digest
from redfirst.policy.plan import TASKS, is_beside_spec, is_paperwork, stored_task
from redfirst.policy.stored import write_json
from redfirst.repo.git import Repo
from redfirst.repo.trees import Tree

Kind = Literal["feature", "fix", "small"]  # a fix starts at the red tests, and a small change at the code
Checkpoint = Literal["spec", "tests", "review"]
GapKind = Literal["missing-requirement", "weak-test", "risky-code", "outside-plan"]
MAX_ROUNDS = 3


class Evidence(Struct):
    test: str
    before: str  # how it failed on the old code; "" if it passed there
    after: bool = False  # it passed when the change was last proven


class Criterion(Struct):
    id: str
    text: str
    keep: bool = False  # "must not change": its tests pass before and after
    tests: list[Evidence] = []


class Gap(Struct):
    kind: GapKind
    text: str
    path: str = ""
    line: int = 0
    reviewer: str = ""


class Round(Struct):
    content: str  # what was reviewed; see `content_of`
    reviewers: list[str]
    gaps: list[Gap]
    answer: str = ""  # what the author said afterwards


class Answer(Struct):
    subject: str  # the name of its file in `.redfirst/approvals/`
    by: str  # "" where `run` passed the checkpoint with no person


class Work(Struct):
    """What means something only in the clone. The trees are snapshots in redfirst's own object store."""

    root: str = ""  # the work tree; "" for a part of a plan that has not been started
    branch: str = ""  # of a worktree that redfirst made
    start: str = ""  # the tree as the task began
    frozen: str = ""  # the tree whose code stays as it is until the tests are approved
    red: str = ""  # the old code with the stubs and the tests; once approved, the base of `check`
    head: str = ""  # the commit that those have taken in, and when
    since: int = 0
    agreed: dict[str, str] = {}  # the approved text of each spec file
    shown: str = ""  # a digest of the tests that were seen to be red, and wait for approval
    shown_tree: str = ""  # what `red` becomes with that approval
    doubts: list[Finding] = []  # what the person should weigh with them
    harness: list[str] = []  # the files that approving them will lock
    locked: list[str] = []
    proven: str = ""  # the content that was last proven
    attempts: dict[str, int] = {}  # of `run`, for the step that it is at
    writer: str = ""  # the agent that `run` last used


class Task(Struct):
    version: Literal[1]
    name: str
    request: str
    kind: Kind
    created: str
    specs: list[str] = []
    papers: str = ""  # the folder of another tool's spec, whose Markdown files the task may edit
    needs: list[str] = []  # tasks that must be done first
    touch: list[str] = []  # gitignore patterns
    avoid: list[str] = []
    criteria: list[Criterion] = []
    lock: dict[str, str] = {}  # the blob of each test file that the task wrote or relies on, as approved
    rounds: list[Round] = []
    approved: dict[Checkpoint, Answer] = {}
    done: str = ""  # when
    ending: Literal["", "done", "split", "dropped"] = ""
    work: Work = msgspec.field(default_factory=Work)

    @property
    def folder(self) -> str:
        return f"{TASKS}/{self.name}"

    def is_paper(self, path: str) -> bool:
        return is_paperwork(path) or path in self.specs or is_beside_spec(path, self.papers)


class ExitReport(Struct):
    rounds: int
    reviewers: list[str]
    fixed: list[Gap]  # raised, and not raised by the last round
    open: list[Gap]
    why: str  # why those are open, or why the review does not cover the change as it is
    approved_by: str  # "" if no person approved


def content_of(tree: Tree) -> str:
    """Names a tree's files without the paperwork, so that recording a proof does not outdate it."""
    return digest(ascii([(path, e.mode, e.id) for path, e in tree.entries.items() if not is_paperwork(path)]))


def review_subject(task: Task, content: str) -> str:
    """What the last approval covers: the change, the criteria with their tests, and every round."""
    return digest("review", task.name, content, task.criteria, task.lock, task.rounds)


def exit_report(task: Task, content: str) -> ExitReport:
    rounds = task.rounds
    # Asking again about the same files fixes nothing, whatever the second answer is.
    left = [gap for past in rounds if past.content == rounds[-1].content for gap in past.gaps]
    left = [gap for at, gap in enumerate(left) if gap not in left[:at]]
    still = {(gap.kind, gap.path) for gap in left}
    fixed = [gap for past in rounds[:-1] for gap in past.gaps if (gap.kind, gap.path) not in still]
    why = []
    if not rounds:
        why.append("No agent has reviewed it.")
    elif rounds[-1].content != content:
        why.append("The change was edited after the last round, so no reviewer has seen it as it is.")
    if left:
        why += ["Nothing was changed for the open gaps."] * (rounds[-1].content == content)
        why += [f"All {MAX_ROUNDS} rounds are used."] * (len(rounds) >= MAX_ROUNDS)
        why += [f"The author says: {past.answer}" for past in reversed(rounds) if past.answer][:1]
    answer = task.approved.get("review")
    by = answer.by if answer and answer.subject == review_subject(task, content) else ""
    reviewers = list(dict.fromkeys(name for past in rounds for name in past.reviewers))
    return ExitReport(len(rounds), reviewers, fixed, left, " ".join(why), by)


def recorded(tree: Tree, paths: Iterable[str]) -> list[Task]:
    """The team's records among `paths`, such as the files of a change. Unsigned, they are the author's own word."""
    found = tree.read_all(path for path in paths if path.startswith(f"{TASKS}/") and path.endswith("/task.json"))
    return [_decode(content.decode("utf-8-sig", errors="replace"), path) for path, content in found.items()]


def active(repo: Repo) -> Task | None:
    stored = stored_task(lambda path: _read(str(repo.root / path)), str(repo.git_dir), str(repo.common_dir))
    place = f"the active task in {repo.state / 'tasks'} (to go on without it, remove {repo.git_dir}/redfirst/task)"
    task = _decode(stored, place) if stored else None
    return task if task and not task.done else None


def everything(repo: Repo) -> list[Task]:
    """The tasks of every work tree, the oldest first."""
    tasks = (_decode(_read(str(file)), str(file)) for file in (repo.state / "tasks").glob("*.json"))
    return sorted(tasks, key=lambda task: (task.created, task.name))


def save(repo: Repo, task: Task) -> None:
    write_json(repo.state / "tasks" / f"{task.name}.json", task)


def publish(repo: Repo, task: Task) -> None:
    """Only at checkpoints, since each write to the work tree makes `check` run again."""
    record = msgspec.structs.asdict(task)
    del record["work"]
    write_json(repo.root / task.folder / "task.json", record)
    save(repo, task)


def take_in_upstream(repo: Repo, task: Task) -> None:
    """What a pull, merge or rebase has brought in is not the task's doing."""
    from redfirst.repo.upstream import arrivals, take_in

    work = task.work
    if arrived := arrivals(repo, work.head, work.since):
        work.start, work.frozen, work.red = (
            tree and take_in(repo, tree, *arrived) for tree in (work.start, work.frozen, work.red)
        )
        work.head = arrived[1]


def _read(path: str) -> str:
    return Path(path).read_text("utf-8-sig", errors="replace") if os.path.isfile(path) else ""


def _decode(text: str, place: str) -> Task:
    try:
        return msgspec.json.decode(text, type=Task)
    except msgspec.DecodeError as error:
        raise ConfigError(f"cannot read {place}: {error}") from error
