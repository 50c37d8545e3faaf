from pathlib import Path

import click

from redfirst.cli.output import format_option, say, show
from redfirst.cli.person import not_for_agents, show_status, verified
from redfirst.errors import RedfirstError
from redfirst.ledger import Ledger
from redfirst.model import EXIT_CODES
from redfirst.policy import tasks
from redfirst.repo import worktrees
from redfirst.repo.git import Repo
from redfirst.reports.terminal import plain
from redfirst.tasks import begin, briefs, checkpoints
from redfirst.tasks.cycle import current
from redfirst.tasks.wording import closing_lines, criteria_lines

worktree_option = click.option("--worktree", is_flag=True, help="Work in a new git worktree and branch.")


@click.group("task")
def command() -> None:
    """Take a change from ticket to merge: spec, red tests, lock, green, review."""


@command.command()
@click.argument("words", nargs=-1)
@click.option("--file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Read the request from it.")
@click.option("--issue", metavar="NUMBER|URL", help="Read the request from a GitHub issue, through `gh`.")
@click.option(
    "--spec", type=click.Path(exists=True, path_type=Path), help="Use this spec-kit, OpenSpec or Kiro spec in place."
)
@click.option("--fix", is_flag=True, help="A bug fix: no spec, begin with a red test.")
@click.option("--small", is_flag=True, help="A one-sentence change: no spec, no locked tests.")
@click.option("--name", default="", help="Default: the first words of the request.")
@worktree_option
def new(
    words: tuple[str, ...],
    file: Path | None,
    issue: str | None,
    spec: Path | None,
    fix: bool,
    small: bool,
    name: str,
    worktree: bool,
) -> None:
    """Begin a task from a sentence, a file, an issue or a spec."""
    not_for_agents("task new")
    if fix + small + bool(spec) > 1:
        raise click.UsageError("give only one of --fix, --small and --spec")
    repo = Repo(Path.cwd())
    parts = [" ".join(words), file and begin.read_request(file), issue and begin.read_issue(repo, issue)]
    kind: tasks.Kind = "fix" if fix else "small" if small else "feature"
    task = begin.new(repo, "\n\n".join(part for part in parts if isinstance(part, str) and part), kind, name, spec)
    _start(repo, task, worktree)


@command.command()
@click.argument("name")
@worktree_option
def start(name: str, worktree: bool) -> None:
    """Begin a part of an approved plan, or take up a paused task."""
    not_for_agents("task start")
    repo = Repo(Path.cwd())
    _start(repo, _named(repo, name), worktree)


@command.command()
def brief() -> None:
    """Print the instructions for the current step."""
    say(plain(briefs.brief(current(Path.cwd()))))


@command.command()
@format_option
def check(form: str) -> int:
    """Check the current step: lint the spec, run the red tests, or prove the code.

    Exits as `check` does: 3 when the spec or the tests hold, and wait for the person.
    """
    cycle = current(Path.cwd())
    report = verified(cycle)
    if form != "terminal":
        return show(report, form)
    if cycle.step == "approve-tests":
        say(plain("\n".join([*criteria_lines(cycle.task), ""])))
    if [finding.id for finding in report.findings] == ["awaits-approval"]:
        say(f"{report.findings[0].fact}.")
    else:
        show(report, form)
    say()
    if report.verdict == "needs-human" and cycle.step in ("green", "mend"):
        say("Next: redfirst approve")  # checking again would only ask again
    else:
        show_status(Path.cwd())
    return EXIT_CODES[report.verdict]


@command.command()
def restore() -> None:
    """Undo all edits to the locked tests."""
    say(plain("\n".join(f"Restored {path}" for path in checkpoints.restore(current(Path.cwd())))) or "None was edited.")


@command.command()
def reopen() -> None:
    """Unlock the tests. They must then be red, and be approved, again."""
    not_for_agents("task reopen")
    cycle = current(Path.cwd())
    if "tests" not in cycle.task.approved:
        raise RedfirstError("no tests are locked")
    checkpoints.unlock(cycle)
    tasks.publish(cycle.repo, cycle.task)
    show_status(Path.cwd())


@command.command()
def done() -> None:
    """End the task. It must be proven and approved as it is now."""
    cycle = current(Path.cwd())
    checkpoints.finish(cycle)
    say(plain("\n".join(closing_lines(cycle))))
    say(f"{cycle.task.name} is done. Commit the change together with .redfirst/.")


@command.command()
@click.argument("name", required=False)
def drop(name: str | None) -> None:
    """Give a task up. Its files and edits stay."""
    not_for_agents("task drop")
    repo = Repo(Path.cwd())
    task = _named(repo, name) if name else tasks.active(repo)
    if not task or task.done:
        raise RedfirstError(f"{name} has ended" if name else "no task is active here. Name the one to drop")
    task.done, task.ending = begin.now(), "dropped"
    tasks.save(repo, task)
    Ledger(repo.state).record_task(task.name, "dropped")
    say(f"Dropped {task.name}. No file was changed.")


@command.command()
def clean() -> None:
    """Remove the worktrees of ended tasks, unless they hold unmerged work."""
    repo = Repo(Path.cwd())
    folders = [Path(task.work.root) for task in tasks.everything(repo) if task.done and task.work.branch]
    for folder in (folders := [folder for folder in folders if folder.is_dir()]):
        why = worktrees.remove(repo, folder)
        say(plain(f"Kept {folder}: {why}." if why else f"Removed {folder}."))
    if not folders:
        say("No ended task has a worktree.")


def _named(repo: Repo, name: str) -> tasks.Task:
    if not (task := next((task for task in tasks.everything(repo) if task.name == name), None)):
        raise RedfirstError(f"there is no task {name}. See `redfirst status`")
    return task


def _start(repo: Repo, task: tasks.Task, worktree: bool) -> None:
    there = begin.start(repo, task, worktree=worktree)
    say(plain(f"{task.name} is in {there.root / task.folder if worktree else task.folder}/."))
    show_status(repo.root)
