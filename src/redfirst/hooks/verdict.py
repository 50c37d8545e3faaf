"""Judge a chat's work: `check` from its base, and the tree check for writes that got past the tool hook."""

from msgspec.structs import replace

from redfirst.hooks import drafts
from redfirst.hooks.session import Chat
from redfirst.hosts import HOOK_FILES
from redfirst.ledger import Ledger
from redfirst.model import ChangedFile, Report, worst_first
from redfirst.policy import tasks
from redfirst.policy.approvals import FOLDER, Approvals
from redfirst.policy.plan import PROGRESS, TASKS
from redfirst.policy.scope import is_memory
from redfirst.policy.strays import strays
from redfirst.proof.check import Options, check
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree
from redfirst.repo.upstream import arrivals, take_in


def judge(chat: Chat, snapshot: Snapshot, budget: float | None = None) -> Report | None:
    """None if the work tree holds nothing of the agent's."""
    repo, session = chat.repo, chat.session
    chat.own_submodule_edits(snapshot)
    if chat.new or not session.base:  # no hook saw the agent begin
        session.base = repo.base(None)
    if arrived := arrivals(repo, session.head, session.since):
        session.base, session.head = take_in(repo, session.base, *arrived), arrived[1]
    saved = drafts.saved(chat.place)
    old, new = Tree(repo, session.base), Tree(repo, snapshot.tree)
    changed = sorted(change.path for change in new.differences(old) if not is_memory(change.path))
    if not (changed or session.own_submodules):
        return None
    if task := tasks.active(repo):
        from redfirst.tasks.cycle import Cycle
        from redfirst.tasks.verify import verify

        report = verify(Cycle(repo, task), budget=budget)
    elif all(path == PROGRESS for path in changed) and not session.own_submodules:
        return None
    else:
        report = check(repo.root, Options(session.base, budget=budget, drafts=saved))
    if report.tree and report.tree != new.name:
        report.error = "the files changed while they were being checked"
    approvals = Approvals(repo, Ledger(repo.state), session.base)
    answers = {f"{FOLDER}/{subject}.json" for subject in approvals.valid}
    reported = {finding.path for finding in report.findings if finding.id == "policy-changed"}
    papers = {path for path in changed if path == PROGRESS or (path.startswith(f"{TASKS}/") and path in new.entries)}
    suspects = [path for path in changed if path not in answers | reported | papers]
    found = strays(old, suspects, chat.place.granted(), HOOK_FILES)
    files = report.files or [ChangedFile(path, "code") for path in (*changed, *session.own_submodules)]
    return approvals.applied(
        replace(report, base=session.base, tree=new.name, files=files, findings=worst_first([*report.findings, *found]))
    )
