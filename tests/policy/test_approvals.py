import json
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from support import need

from redfirst.errors import ConfigError, RedfirstError
from redfirst.ledger import Ledger
from redfirst.model import Finding, Report
from redfirst.policy import signatures
from redfirst.policy.approvals import FOLDER, Approvals, can_approve, subject
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree

QUESTION = Finding("expectation-changed", "needs-human", "test_shop.py", 5, "It differs", (("was", "1"),), "t::a")


@pytest.fixture
def repo(shop):
    return Repo(shop.root)


@pytest.fixture
def key(tmp_path):
    need(shutil.which("ssh-keygen"), "ssh-keygen")
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    return tmp_path / "key"


def here(repo):
    return Approvals(repo, Ledger(repo.state), "HEAD")


def in_ci(repo):
    return Approvals(repo, None, "HEAD")


def test_the_owner_answers_questions_and_only_some_refusals():
    def asked(kind, level):
        return can_approve(Finding(kind, level, "", 0, ""))

    assert [asked("code-untested", "refused"), asked("flaky", "needs-human")] == [True, True]
    others = [("test-fails", "refused"), ("flaky", "note"), ("escalated", "needs-human")]
    assert [asked(*one) for one in [*others, ("awaits-approval", "needs-human")]] == [False] * 4


def test_an_approval_covers_what_was_shown_and_no_more(repo):
    tree = Tree(repo, "HEAD")
    trees = {path: tree.edited({path: b"x"}) for path in ("shop.py", "test_shop.py", f"{FOLDER}/a.json")}

    def voided_by(finding):
        return [path for path, edited in trees.items() if subject(finding, edited) != subject(finding, tree)]

    assert voided_by(QUESTION) == voided_by(replace(QUESTION, id="already-failing", test="")) == ["test_shop.py"]
    assert voided_by(replace(QUESTION, evidence=(("edited", "shop.py:1"),))) == ["shop.py", "test_shop.py"]
    assert voided_by(replace(QUESTION, path="")) == ["shop.py", "test_shop.py"]
    assert voided_by(replace(QUESTION, id="already-failing")) == []
    assert subject(replace(QUESTION, evidence=(*QUESTION.evidence, ("fails", "at 12:01"))), tree) == subject(
        QUESTION, tree
    )
    assert subject(replace(QUESTION, evidence=(("was", "2"),)), tree) != subject(QUESTION, tree)


def test_the_names_of_stored_approvals_never_change(project):
    project.commit({"test_shop.py": ""})
    repo = Repo(project.root)
    known = replace(QUESTION, id="already-failing")
    assert [subject(finding, Tree(repo, "HEAD")) for finding in (QUESTION, known)] == [
        "a1a4a4d429db7eadb6224fd3c3ca74fc",
        "f78edb9d76bbfd55df802259bde5e5f1",
    ]


def test_a_yes_turns_its_finding_into_a_note_here_and_once_merged_anywhere(shop, repo):
    other = replace(QUESTION, line=9)
    report = Report(tree=Snapshot(repo).tree, findings=[QUESTION, other])
    (approvals := here(repo)).grant(QUESTION, Tree(repo, report.tree))
    [given] = approvals.valid.values()
    assert abs((datetime.now(UTC) - datetime.fromisoformat(given.time)).days) <= 1
    note = replace(QUESTION, level="note", evidence=(("was", "1"), ("approved", f"by test, {given.time}")))
    assert approvals.applied(report).findings == here(repo).applied(report).findings == [other, note]
    assert approvals.applied(replace(report, tree="")).findings == [QUESTION, other]
    assert (here(repo).unsigned, in_ci(repo).applied(report)) == ([given], report)
    shop.commit()
    assert (here(repo).unsigned, in_ci(repo).applied(report).findings) == ([], [other, note])


def test_a_yes_to_another_kind_or_to_a_plain_failure_lifts_nothing(repo):
    failure, tree = replace(QUESTION, id="test-fails", level="refused"), Tree(repo, "HEAD")
    (approvals := here(repo)).give(subject(QUESTION, tree), "spec", "", "")
    approvals.grant(failure, tree)
    assert approvals.applied(Report(tree="HEAD", findings=[failure, QUESTION])).findings == [failure, QUESTION]


def test_a_damaged_approval_is_an_error_only_if_it_would_count(shop, repo):
    shop.git("config", "--global", "--unset", "user.name")
    assert here(repo).give("b", "spec", "", "").by == "the owner"
    shop.write({f"{FOLDER}/a.json": b"\xff"})
    assert list(here(repo).valid) == ["b"]
    shop.write({f"{FOLDER}/b.json": "{"})
    with pytest.raises(ConfigError, match=rf"^cannot read {FOLDER}/b\.json: .*\. Delete it$"):
        here(repo)


def test_a_signature_counts_under_the_name_that_the_base_lists(shop, repo, key):
    given = here(repo).give("a", "spec", "", "The spec", key)
    assert (in_ci(repo).valid, here(repo).unsigned) == ({}, [])
    bare_key = " ".join(key.with_suffix(".pub").read_text().split()[:2])
    shop.write({signatures.SIGNERS: f"first@example.com,second@example.com {bare_key}\r\n".encode()})
    shop.git("add", signatures.SIGNERS)
    shop.git("commit", "-qm", "List the key")
    assert in_ci(repo).valid == {"a": replace(given, by="first@example.com")}
    file = shop.root / FOLDER / "a.json"
    stored = json.loads(file.read_text())
    assert given.message() == json.dumps(stored | {"signature": ""}, separators=(",", ":")).encode()
    for forged in ({"fact": "More"}, {"signature": ""}):
        file.write_text(json.dumps(stored | forged))
        assert in_ci(repo).valid == {}


def test_signing_names_what_it_lacks(shop, repo, key, monkeypatch):
    with pytest.raises(RedfirstError, match="names no SSH key file"):
        signatures.default_key(repo)
    for form, file in (("openpgp", key), ("ssh", key.with_name("lost"))):
        shop.git("config", "gpg.format", form)
        shop.git("config", "user.signingkey", str(file))
        with pytest.raises(RedfirstError, match="names no SSH key file"):
            signatures.default_key(repo)
    shop.git("config", "user.signingkey", str(key))
    assert signatures.default_key(repo) == key
    with pytest.raises(RedfirstError, match=r"cannot sign with .*lost: .*No such file"):
        signatures.sign(b"", key.with_name("lost"))
    monkeypatch.setenv("PATH", "")
    assert signatures.signer(b"", "signature", "") == signatures.signer(b"", "", "signers") == ""
    with pytest.raises(RedfirstError, match="need `ssh-keygen`"):
        signatures.sign(b"", key)
