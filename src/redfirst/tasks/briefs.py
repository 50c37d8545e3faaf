"""What an agent is told at each step, in a chat or by `run`."""

from redfirst.tasks.cycle import STEPS, Cycle
from redfirst.tasks.wording import criteria_lines, gap_line

_SPLIT = (
    "If the work is too large for one review, write Plan.md and task-01.md, task-02.md and so on in its place. Each"
    ' task file is a whole spec, and may have a line such as "Depends on: task-01".'
)
_WAY_OUT = 'If the spec or a test is wrong, or you cannot finish, run `redfirst escalate "why"` and stop.'


def brief(cycle: Cycle, *, headless: bool = False) -> str:
    task, step = cycle.task, cycle.step
    head = f"redfirst task {task.name} is at step {STEPS[step][0]}."
    if STEPS[step][1]:
        return f"{head} That is the person's step: change nothing, and ask them to run `{STEPS[step][2]}`."
    asked = f"The request:\n\n{task.request}"
    if step == "spec":
        return "\n\n".join([head, asked, *_spec(cycle, headless)])
    about = f"Read the approved spec first: {', '.join(task.specs)}." if task.specs else asked
    work = _red(cycle) if step == "red" else _green(cycle)
    ending = f"Then stop: redfirst checks the work. {_WAY_OUT}"
    return "\n\n".join(filter(None, [head, about, "\n".join(criteria_lines(task)), work, ending]))


def _spec(cycle: Cycle, headless: bool) -> list[str]:
    parts = (
        "Keep every section, and replace every TODO. Each acceptance criterion is something that a test can observe."
        ' One that starts with "Must not change" holds today, and must still hold afterwards.'
    )
    if not headless:
        return [
            f"Read the code, then complete {', '.join(cycle.task.specs)}. Change no other file. If something is"
            " unclear, interview the person before you write.",
            parts,
            _SPLIT,
        ]
    return [
        "Read the code, then reply with the whole spec in Markdown and nothing else. You cannot edit files. Nobody can"
        " answer questions, so state your assumptions in the spec.",
        parts,
        f"{_SPLIT} Start each of those files with a line such as `<!-- file: Plan.md -->`.",
        *(f"The draft of {path}:\n\n{text}" for path, text in cycle.spec.texts.items()),
    ]


def _red(cycle: Cycle) -> str:
    return (
        "Write tests for each criterion, and do not implement anything. Only tests and empty stubs may change. Each"
        " test must fail today by an assertion or by the code's behaviour: an import error, a typo or a timeout does"
        ' not count, so add a stub for what does not exist yet. Tests of a "Must not change" criterion must pass'
        f" today, and check exact values. List each criterion's tests in {cycle.map_path}, one line a criterion:\n\n"
        "- AC1: `path/to/file::test_name`, `another_test_name`"
    )


def _green(cycle: Cycle) -> str:
    task = cycle.task
    lines = ["Make the change. Each changed branch needs a test that fails without it."]
    if task.work.locked:
        lines.append("The existing tests are locked: make them pass as they are. Further tests go in new files.")
    lines += [f"Change only: {', '.join(task.touch)}."] * bool(task.touch)
    lines += [f"Never change: {', '.join(task.avoid)}."] * bool(task.avoid)
    if task.rounds and task.rounds[-1].gaps:
        lines.append("A reviewer found these gaps. Close each, or say in your last message why it is no gap:")
        lines += map(gap_line, task.rounds[-1].gaps)
    return "\n".join(lines)
