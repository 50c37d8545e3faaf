"""Every task of the clone, where it stands, and the next command. It runs no test."""

from pathlib import Path

from msgspec import Struct

from redfirst.errors import RedfirstError
from redfirst.policy import tasks
from redfirst.policy.tasks import Task
from redfirst.repo.git import Repo
from redfirst.tasks.begin import title
from redfirst.tasks.cycle import STEPS, Cycle

MAX_AT_ONCE = 3


class Standing(Struct):
    name: str
    title: str
    step: str  # a `Step`, or else queued, paused, unreadable or ended
    says: str
    next: str
    waits_on_person: bool = False
    folder: str = ""
    here: bool = False


class Status(Struct):
    version: int
    tasks: list[Standing]
    next: str
    warnings: list[str]


def status(folder: Path) -> Status:
    repo = Repo(folder)
    known = tasks.everything(repo)
    done = {task.name for task in known if task.ending == "done"}
    listed = [_standing(repo, task, done) for task in known if not task.done or _has_worktree(task)]
    busy = sum(one.step in STEPS for one in listed)
    warnings = [f"{busy} tasks are under way. Past {MAX_AT_ONCE}, review falls behind: finish one first."]
    first = next((one for one in listed if one.here), None) or next((one for one in listed if one.next), None)
    command = first.next if first else 'redfirst task new "what to do"'
    return Status(1, listed, command, warnings * (busy > MAX_AT_ONCE))


def describe(status: Status) -> str:
    from redfirst.reports.terminal import plain  # it brings click, which a hook does without

    lines = [] if status.tasks else ["No task is under way."]
    for one in status.tasks:
        lines.append(f"{'*' if one.here else ' '} {one.name}: {one.says}{' (waits on you)' * one.waits_on_person}")
        lines += [f"    {one.next}"] * bool(one.next and one.next != status.next)
    if any(one.here and not one.waits_on_person for one in status.tasks):
        lines.append("`redfirst task brief` says how to do this step, and `redfirst run` has an agent do it.")
    return plain("\n".join([*lines, *(f"Warning: {text}" for text in status.warnings), f"Next: {status.next}"]))


def _has_worktree(task: Task) -> bool:
    return bool(task.work.branch) and Path(task.work.root).is_dir()


def _standing(repo: Repo, task: Task, done: set[str]) -> Standing:
    from shlex import quote

    root = task.work.root
    go = f"cd {quote(root)} && " * (root != str(repo.root))

    def standing(step: str, says: str, command: str, waits: bool = False) -> Standing:
        return Standing(task.name, title(task), step, says, command, waits, root, step in STEPS and not go)

    if task.done:
        return standing("ended", f"{task.ending}; merge {task.work.branch}", "redfirst task clean", True)
    if not root:
        waiting = ", ".join(name for name in task.needs if name not in done)
        command = f"redfirst task start {task.name}" * (not waiting)
        return standing("queued", f"waits for {waiting}" if waiting else "ready to start", command)
    if not Path(root).is_dir():
        return standing("paused", f"its work tree {root} is gone", f"redfirst task drop {task.name}", True)
    try:
        there = Repo(Path(root)) if go else repo
        if not ((active := tasks.active(there)) and active.name == task.name):
            return standing("paused", "paused; go back to its branch", f"{go}redfirst task start {task.name}")
        step = Cycle(there, task, glance=True).step
    except RedfirstError as error:
        return standing("unreadable", str(error), f"{go}git status", True)
    says, waits, command = STEPS[step]
    return standing(step, f"step {says}", go + command, waits)
