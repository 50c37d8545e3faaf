"""What the person is shown at each checkpoint, what a yes changes, and how a task ends."""

from pathlib import Path, PurePosixPath

from redfirst.errors import RedfirstError, Refused
from redfirst.model import digest
from redfirst.policy import tasks
from redfirst.policy.approvals import Approvals
from redfirst.policy.tasks import Answer, Checkpoint, Criterion, Task
from redfirst.repo.git import join_z
from redfirst.repo.snapshot import temporary_index
from redfirst.repo.trees import Tree
from redfirst.tasks import handoff
from redfirst.tasks.begin import now
from redfirst.tasks.cycle import PROVEN_STEPS, STEPS, Cycle
from redfirst.tasks.spec import Spec
from redfirst.tasks.wording import closing_lines, criteria_lines, tests_first


def waiting(cycle: Cycle) -> Checkpoint | None:
    """Once the change is proven the person may end the review at any round."""
    step = cycle.step
    if step in PROVEN_STEPS:
        return None if step == "finish" else "review"
    return "spec" if step == "approve-spec" else "tests" if step == "approve-tests" else None


def subject(cycle: Cycle) -> str:
    task, checkpoint = cycle.task, waiting(cycle)
    if checkpoint == "review":
        return tasks.review_subject(task, cycle.content)
    return digest(checkpoint, task.name, cycle.tests_digest if checkpoint == "tests" else cycle.spec.texts)


def evidence(cycle: Cycle) -> str:
    from redfirst.proof.split import Split

    task, checkpoint = cycle.task, waiting(cycle)
    if checkpoint == "spec":
        texts = [f"── {path}\n\n{text}" for path, text in cycle.spec.texts.items()]
        if task.papers:  # a criterion in a form that we do not know would otherwise be dropped unseen
            texts += ["── These will need tests", *(f"{one.id}  {one.text}" for one in cycle.spec.criteria)]
        return "\n".join(texts)
    diff = tests_first(
        Split(cycle.repo, task.work.frozen if checkpoint == "tests" else task.work.start, cycle.tree.name)
    )
    if checkpoint == "tests":
        doubts = (f"? {f.path}:{f.line} {f.id}: {f.fact}." for f in task.work.doubts)
        return "\n".join([diff, "", *criteria_lines(task), *doubts])
    return "\n".join([diff, "", *closing_lines(cycle)[:-1]])


def approve(cycle: Cycle, *, person: bool, key: Path | None = None) -> None:
    """Without a person no approval file is written, and the record says so."""
    repo, task, work = cycle.repo, cycle.task, cycle.task.work
    checkpoint = waiting(cycle)
    assert checkpoint
    answer = Answer(subject(cycle), "")
    if person:
        fact = f"The {checkpoint} of {task.name}"
        answer.by = Approvals(repo, cycle.ledger, work.start).give(answer.subject, checkpoint, "", fact, key).by
    if checkpoint == "spec":
        unlock(cycle)
        _adopt(task, cycle.spec)
    elif checkpoint == "tests":
        work.red, work.locked, work.harness = work.shown_tree, work.harness, []
        entries = Tree(repo, work.red).entries
        relied = {one.test.partition("::")[0] for criterion in task.criteria for one in criterion.tests}
        written = set(cycle.changed_since(work.start)).intersection(work.locked)
        task.lock = {path: entries[path].id for path in sorted(relied | written) if path in entries}
    task.approved[checkpoint] = answer
    work.attempts = {}
    if checkpoint == "spec" and cycle.spec.parts:
        _split(cycle, answer)
    tasks.publish(repo, task)
    cycle.ledger.record_task(task.name, "approved", {"step": checkpoint, "by": answer.by})


def unlock(cycle: Cycle) -> None:
    """Back to the red tests. Code that was written meanwhile stays, and must again be proven against them."""
    task, work = cycle.task, cycle.task.work
    if task.approved.pop("tests", None):
        work.frozen = cycle.tree.name
    task.approved.pop("review", None)
    task.lock, work.locked, work.shown, work.proven = {}, [], "", ""


def restore(cycle: Cycle) -> list[str]:
    """Put the locked files back as they were approved."""
    work = cycle.task.work
    edited = sorted(set(cycle.changed_since(work.red)).intersection(work.locked)) if work.locked else []
    if edited:
        with temporary_index(cycle.repo) as env:
            cycle.repo.git("read-tree", work.red, env=env)
            cycle.repo.git("checkout-index", "--force", "-z", "--stdin", stdin=join_z(edited), env=env)
    return edited


def finish(cycle: Cycle) -> None:
    if cycle.step != "finish":
        fact = "has no proof for the files as they are" if cycle.step not in PROVEN_STEPS else "is not approved"
        raise Refused(f"{cycle.task.name} {fact}. It is at step {STEPS[cycle.step][0]}. Next: {STEPS[cycle.step][2]}")
    handoff.clear(cycle.repo, cycle.task.name)
    cycle.task.done, cycle.task.ending = now(), "done"
    tasks.publish(cycle.repo, cycle.task)
    cycle.ledger.record_task(cycle.task.name, "done")


def _adopt(task: Task, spec: Spec) -> None:
    task.work.agreed, task.touch, task.avoid = spec.texts, spec.touch, spec.avoid
    task.criteria = [Criterion(one.id, one.text, one.keep) for one in spec.criteria]


def _split(cycle: Cycle, answer: Answer) -> None:
    """The approval of a plan covers each of its specs, so its parts begin at the red tests."""
    plan = cycle.task
    taken = {task.name for task in tasks.everything(cycle.repo) if task.work.root}
    for path, spec in cycle.spec.parts.items():
        name, *needs = (f"{plan.name}{one[4:]}" for one in (PurePosixPath(path).stem, *spec.needs))
        if name in taken:
            raise RedfirstError(f"there is already a task {name}. Renumber {path}")
        title = spec.texts[path].strip().partition("\n")[0].lstrip("# ")
        part = Task(1, name, title, "feature", now(), [path], needs=needs, approved={"spec": answer})
        _adopt(part, spec)
        tasks.save(cycle.repo, part)
    plan.done, plan.ending = now(), "split"
