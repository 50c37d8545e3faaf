"""The owner's answers. Each is one file under `.redfirst/approvals/`, named after the content that it covers."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from redfirst.errors import ConfigError
from redfirst.ledger import Ledger
from redfirst.model import Finding, Report, digest, worst_first
from redfirst.policy import signatures
from redfirst.policy.stored import write_json
from redfirst.policy.tasks import content_of
from redfirst.repo.git import Repo, split_z
from redfirst.repo.trees import Tree

FOLDER = ".redfirst/approvals"
# Refusals that rest on what the owner wants. The others are plain failures, which no answer mends.
_OWNERS_CALL = (
    "code-untested",
    "code-unpinned",
    "bent-to-green",
    "out-of-scope",
    "team-rule",
    "outside-plan",
    "not-a-stub",
)
_UNSTEADY = ("fails", "output", "now missed")  # evidence that can differ between two runs on one tree


class Approval(Struct):
    version: Literal[1]
    subject: str  # the digest of what was approved
    finding: str
    path: str
    fact: str
    by: str
    time: str
    signature: str = ""  # covers all the other fields

    def message(self) -> bytes:
        return msgspec.json.encode(replace(self, signature=""))


def signed_by(approval: Approval, base: Tree) -> str:
    """The signer's name if the signature holds and the base lists their key, else ""."""
    return approval.signature and signatures.signer(
        approval.message(), approval.signature, base.text(signatures.SIGNERS)
    )


def can_approve(finding: Finding) -> bool:
    if finding.level == "refused":
        return finding.id in _OWNERS_CALL
    return finding.level == "needs-human" and finding.id not in ("escalated", "awaits-approval")


def subject(finding: Finding, tree: Tree) -> str:
    """An edit to the file in question, or with none to any, voids an approval. A test's known failure lasts."""
    if finding.id == "already-failing" and finding.test:
        return digest(finding.id, finding.test)
    evidence = [item for item in finding.evidence if item[0] not in _UNSTEADY]
    paths = [finding.path, *(text.rpartition(":")[0] for label, text in evidence if label == "edited")]
    contents = [tree.entries.get(path) for path in paths] if finding.path else content_of(tree)
    return digest(ascii((finding.id, finding.path, finding.line, finding.test, finding.fact, evidence)), contents)


class Approvals:
    """Those that count: given at a terminal in this clone, signed by a key that the base lists, or already in the base.

    A change cannot bring its own. Without a ledger, as in CI, this clone's word counts for nothing.
    """

    def __init__(self, repo: Repo, ledger: Ledger | None, base: str) -> None:
        self._repo = repo
        self._ledger = ledger
        self.valid: dict[str, Approval] = {}
        self.unsigned: list[Approval] = []  # those that count only in this clone
        if files := sorted((repo.root / FOLDER).glob("*.json")):
            trusted = {name for (name,) in ledger.query("SELECT subject FROM approvals")} if ledger else set()
            inherited = split_z(repo.git("ls-tree", "-z", "--name-only", base, f"{FOLDER}/"))
            old = Tree(repo, base)
            for file in files:
                in_base = f"{FOLDER}/{file.name}" in inherited
                known = in_base or file.stem in trusted
                try:
                    approval = msgspec.json.decode(file.read_text("utf-8-sig"), type=Approval)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    if known:
                        raise ConfigError(f"cannot read {FOLDER}/{file.name}: {error}. Delete it") from error
                    continue
                if known:
                    self.valid[file.stem] = approval
                    self.unsigned += [approval] * (not (in_base or approval.signature))
                elif name := signed_by(approval, old):
                    self.valid[approval.subject] = replace(approval, by=name)

    def applied(self, report: Report) -> Report:
        """The report with each approved finding turned into a note."""
        if not (self.valid and report.tree):
            return report
        tree = Tree(self._repo, report.tree)

        def answered(finding: Finding) -> Finding:
            approval = self.valid.get(subject(finding, tree)) if can_approve(finding) else None
            if approval and approval.finding == finding.id:
                said = ("approved", f"by {approval.by}, {approval.time}")
                return replace(finding, level="note", evidence=(*finding.evidence, said))
            return finding

        return replace(report, findings=worst_first(map(answered, report.findings)))

    def grant(self, finding: Finding, tree: Tree, key: Path | None = None) -> None:
        self.give(subject(finding, tree), finding.id, finding.path, finding.fact, key)

    def give(self, what: str, kind: str, path: str, fact: str, key: Path | None = None) -> Approval:
        """Record a yes to the subject `what`, signed if there is a key."""
        by = self._repo.text("config", "user.name", check=False) or "the owner"
        approval = Approval(1, what, kind, path, fact, by, datetime.now(UTC).isoformat(timespec="seconds"))
        if key:
            approval.signature = signatures.sign(approval.message(), key)
        write_json(self._repo.root / FOLDER / f"{what}.json", approval)
        if self._ledger:
            self._ledger.query("REPLACE INTO approvals VALUES (?)", what)
        self.valid[what] = approval
        return approval
