"""Tasks and team rules as they are stored, and the writer of whole files."""

import json
import os

import pytest
from msgspec.structs import replace

from redfirst.errors import ConfigError, RedfirstError
from redfirst.policy import checks, tasks
from redfirst.policy.stored import write_json, write_whole
from redfirst.policy.tasks import Answer, Criterion, ExitReport, Gap, Round, Task, Work
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree

RECORD = ".redfirst/tasks/limit/task.json"
WEAK, RISKY = Gap("weak-test", "One key", "a.py"), Gap("risky-code", "A race", "a.py")


def task(name="limit", created="2030-01-02", **fields):
    return Task(1, name, "Limit requests", "feature", created, **fields)


def test_a_whole_write_keeps_the_mode_and_leaves_no_draft(tmp_path):
    file = tmp_path / "a/b/settings"
    write_whole(file, b"old", 0o600)
    write_json(file, {"a": 1})
    assert (file.read_text(), file.stat().st_mode & 0o777) == ('{\n  "a": 1\n}\n', 0o600)
    write_whole(plain := file.with_name("plain"), b"")
    assert plain.stat().st_mode == (file.parent.stat().st_mode & 0o666) | 0o100000
    with pytest.raises(RedfirstError, match=f"^cannot write {file.parent}: Is a directory$"):
        write_whole(file.parent, b"")
    assert os.listdir(tmp_path / "a") == ["b"]


def test_the_team_gets_a_tasks_record_and_the_clone_keeps_its_work(shop):
    repo, first = Repo(shop.root), task(work=Work(root="here"))
    assert tasks.active(repo) is None
    tasks.publish(repo, first)
    tasks.save(repo, later := task("another", "2030-01-03"))
    shop.write({".git/redfirst/task": "limit", "docs/task.json": "", ".redfirst/tasks/limit/spec.md": ""})
    assert (tasks.active(repo), tasks.everything(repo)) == (first, [first, later])
    assert "work" not in json.loads((shop.root / RECORD).read_text())
    tree = Tree(repo, Snapshot(repo).tree)
    assert tasks.recorded(tree, tree.entries) == [task()]
    with pytest.raises(ConfigError, match=f"^cannot read {RECORD}: "):
        tasks.recorded(tree.edited({RECORD: b"\xff"}), [RECORD])
    tasks.save(repo, task(done="today"))
    assert tasks.active(repo) is None
    for damaged in (b"\xff", None):
        shop.write({".git/redfirst/tasks/limit.json": damaged})
        with pytest.raises(ConfigError, match=r"the active task in .*/tasks .* remove .*\.git/redfirst/task\)"):
            tasks.active(repo)


def test_what_arrives_from_upstream_joins_each_of_a_tasks_trees(shop):
    repo, head = Repo(shop.root), shop.git("rev-parse", "HEAD")
    start = Snapshot(repo).tree
    one = task(work=Work(start=start, frozen=start, head=head))
    tasks.take_in_upstream(repo, one)
    assert one.work == Work(start=start, frozen=start, head=head)
    shop.write({"theirs.md": ""}).git("add", ".")
    theirs = shop.git("commit-tree", tree := shop.git("write-tree"), "-p", head, "-m", "Theirs")
    shop.git("update-ref", "refs/remotes/origin/main", theirs)
    shop.git("merge", "-q", "origin/main")
    tasks.take_in_upstream(repo, one)
    assert one.work == Work(start=tree, frozen=tree, head=theirs)


def test_a_proof_and_a_review_name_the_files_but_not_the_papers(project):
    """Stored approvals hold these digests, so they may never change."""
    project.commit({"shop.py": "a"})
    tree = Tree(Repo(project.root), "HEAD")
    assert tasks.content_of(tree) == tasks.content_of(tree.edited({RECORD: b""})) == "c6bd264c2197e12b477310c0e5ef1350"
    assert tasks.content_of(tree) != tasks.content_of(tree.edited({"shop.py": b""}))
    changes = {"name": "b", "criteria": [Criterion("AC1", "")], "lock": {"a": "b"}, "rounds": [Round("", [], [])]}
    subjects = {tasks.review_subject(replace(task(), **{key: value}), "c") for key, value in changes.items()}
    assert (
        len(subjects - {"98d043f558573359c7e25a3a168c388d"}) == 4
        and tasks.review_subject(task(), "c") == "98d043f558573359c7e25a3a168c388d"
    )
    papers = [RECORD, "spec.txt", "specs/1/plan.md"]
    assert list(filter(task(specs=["spec.txt"], papers="specs/1").is_paper, [*papers, "a.md"])) == papers


@pytest.mark.parametrize(
    ("rounds", "fixed", "left", "why"),
    [
        ([], [], [], "No agent has reviewed it."),
        ([("old", [WEAK], "Done"), ("now", [], "")], [WEAK], [], ""),
        ([("now", [WEAK], ""), ("now", [], "")], [], [WEAK], "Nothing was changed for the open gaps."),
        (
            [("old", [WEAK], "")],
            [],
            [WEAK],
            "The change was edited after the last round, so no reviewer has seen it as it is.",
        ),
        (
            [("old", [WEAK, RISKY], "First"), ("now", [RISKY], "Meant"), ("now", [RISKY], "")],
            [WEAK],
            [RISKY],
            "Nothing was changed for the open gaps. All 3 rounds are used. The author says: Meant",
        ),
    ],
)
def test_the_exit_report_says_what_is_open_and_why(rounds, fixed, left, why):
    one = task(rounds=[Round(content, ["codex"], gaps, answer) for content, gaps, answer in rounds])
    assert tasks.exit_report(one, "now") == ExitReport(len(rounds), ["codex"] * bool(rounds), fixed, left, why, "")
    one.approved["review"] = Answer(tasks.review_subject(one, "now"), "Owner")
    assert [tasks.exit_report(one, content).approved_by for content in ("now", "later")] == ["Owner", ""]


RULES = b"""
id: no-print
language: PY
files: [./src/*.py, tools/]
ignores: ["*_main.py"]
rule: {pattern: print($A), matches: called}
utils: {called: {kind: call}}
constraints: {A: {kind: string}}
---
---
{id: anywhere, language: Go, rule: {pattern: nil}}
---
{id: unused, language: go, severity: "off", rule: {pattern: nil}}
"""


def test_team_rules_cover_their_files_and_find_their_lines(shop):
    path, empty = ".redfirst/checks/a.YML", ".redfirst/checks/b.yaml"
    tree = Tree(Repo(shop.root), "HEAD").edited({path: RULES, empty: b"", ".redfirst/checks/a.md": b"", "b.yml": b""})
    assert (checks.files_in(tree), checks.read(tree, empty)) == ([path, empty], [])
    rules = checks.read(tree, path)
    paths = ["src/a.py", "a/tools/B.PY", "a/src/a.py", "src/a_main.py", "tools/a.go"]
    assert [list(filter(rule.covers, paths)) for rule in rules] == [paths[:2], ["tools/a.go"], []]
    assert rules[0].find("print(1)\nprint(\n'a')") == [(2, 3, "print(\n'a')")]
    for old, new, cause in (
        (b"PY", b"cobol", "the language of no-print must be one of bash, c,"),
        (b"kind", b"kin", ""),
    ):
        with pytest.raises(ConfigError, match=f"^{path} is not an ast-grep rule: {cause}"):
            checks.read(tree.edited({path: RULES.replace(old, new)}), path)
