"""The edit scope, and what a task adds to it."""

import json

import msgspec
import pytest

from redfirst.errors import ConfigError
from redfirst.model import Finding
from redfirst.policy.plan import is_paperwork, live_task, off_plan
from redfirst.policy.scope import Scope, listed
from redfirst.policy.strays import strays
from redfirst.policy.tasks import Task, Work
from redfirst.repo.git import Repo
from redfirst.repo.trees import Tree

LISTS = {".readignore": "*.env\n.redfirst/memory/private.md", ".explyt/tools/.writeignore": "golden/\n*.env"}
OWN = ("own", "matches `/.redfirst/*` in the gate's own files")
ASK = ("ask", "matches `*.lock` in the paths to ask about first")
SPEC = ".redfirst/tasks/limit/spec.md"


def scope(allow=(), ask=(), **options):
    return Scope(lambda name: LISTS.get(name, ""), list(allow), list(ask), ["hooks.json"], **options)


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("src/a.py", None),
        ("prod.env", ("hidden", "matches `*.env` in .readignore")),
        ("PROD.ENV", None),
        ("golden/a.txt", ("denied", "matches `golden/` in .explyt/tools/.writeignore")),
        ("golden", None),
        (".redfirst/config.toml", OWN),
        ("hooks.json", ("own", "matches `/hooks.json` in the gate's own files")),
        ("src/hooks.json", None),
        ("uv.lock", ASK),
        (".redfirst/rules/a.md", ("ask", "matches `/.redfirst/rules/` in the paths to ask about first")),
        (".redfirst/memory/a.md", None),
        (".redfirst/memory/a.py", OWN),
        (".redfirst/memory/deep/a.md", OWN),
        (".redfirst/memory/private.md", ("hidden", "matches `.redfirst/memory/private.md` in .readignore")),
    ],
)
def test_the_first_list_that_covers_a_file_decides(path, limit):
    assert scope().limit(path) == limit


def test_a_list_is_read_with_any_line_ending_or_refused():
    assert listed(lambda _: "a\rb\nc", ".readignore") == ["a", "b", "c"]
    with pytest.raises(ConfigError, match=r"^\.readignore is not UTF-8"):
        listed(lambda _: "a\0", ".readignore")


def test_the_config_narrows_and_widens_the_scope():
    narrow = scope(["src/"], ["!uv.lock", "*.sql"], ignore_case=True)
    assert narrow.limit("docs/a.md") == ("outside", "is outside `scope.allow` in .redfirst/config.toml")
    assert [narrow.limit(path) for path in ("SRC/a.py", "src/uv.lock")] == [None, None]
    assert narrow.limit("src/a.sql") == ("ask", "matches `*.sql` in the paths to ask about first")
    assert (narrow.limit("docs", folder=True), narrow.limit("golden", folder=True)[0]) == (None, "denied")


@pytest.mark.parametrize("config", ["[scope]\nallow = ['src/', '*.lock']\nask = ['*.sql']", "broken ["])
def test_the_tree_check_goes_by_the_bases_lists(project, config):
    project.commit(LISTS | {".redfirst/config.toml": config})
    base = Tree(Repo(project.write({".readignore": ""}).root), "HEAD")
    changed = ["hooks.json", "a.env", "golden/a", "uv.lock", "granted.lock", "src/a.py", "docs/a.md", "src/a.sql"]
    found = list(strays(base, changed, {"granted.lock"}, ["hooks.json"]))
    assert found[:2] == [
        Finding("policy-changed", "needs-human", "hooks.json", 1, "One of the gate's own files changed"),
        Finding("out-of-scope", "refused", "a.env", 1, "It changed, and it matches `*.env` in .readignore"),
    ]
    assert found[3] == Finding("ask-first", "needs-human", "uv.lock", 1, f"It changed, and it {ASK[1]}")
    configured = [("out-of-scope", "docs/a.md"), ("ask-first", "src/a.sql")] * ("scope" in config)
    assert [(one.id, one.path) for one in (found[2], *found[4:])] == [("out-of-scope", "golden/a"), *configured]
    assert list(strays(base, ["src/A.ENV"], set(), [])) == []
    (project.root / ".GIT").touch()  # as a file system that ignores case would show it
    assert [one.path for one in strays(base, ["src/A.ENV"], set(), [])] == ["src/A.ENV"]


def limits(spec="Agreed\r\n", *, branch_has_it=True, **fields):
    work = Work(agreed={SPEC: "Agreed\n"}, locked=["test_a.py"])
    given = {"kind": "feature", "specs": [SPEC], "touch": ["src/", "*.lock"], "avoid": ["src/old/"], "work": work}
    task = Task(1, "limit", "", created="", **given | fields)
    files = {"git/redfirst/task": "limit", "common/redfirst/tasks/limit.json": msgspec.json.encode(task), SPEC: spec}
    files[".redfirst/tasks/limit/task.json"] = "{}" * branch_has_it
    return live_task(lambda path: files.get(path, ""), "git", "common")


def test_only_a_task_that_is_under_way_on_this_branch_binds():
    assert (limits(done="today"), limits(branch_has_it=False), live_task(lambda _: "", "git", "common")) == (None,) * 3
    with pytest.raises(json.JSONDecodeError):
        live_task(lambda path: "" if path.startswith("common") else "limit", "git", "common")


@pytest.mark.parametrize(
    ("path", "given", "limit"),
    [
        ("src/a.py", None, None),
        ("Fixtures/new.json", None, None),
        ("PROGRESS.md", None, None),
        ("uv.lock", ASK, ASK),
        ("docs/a.md", None, ("outside", "is outside the spec's files to touch")),
        ("docs/a.md", ("denied", "listed"), ("denied", "listed")),
        ("src/old/test_b.py", ASK, ("outside", "matches `src/old/` in the spec's files not to touch")),
        ("test_a.py", None, ("denied", "is locked with the approved tests (further tests go in a new file)")),
        (SPEC, OWN, ("denied", "is approved, and only the person may reopen it")),
        (".redfirst/tasks/limit/tests.md", OWN, None),
        (".redfirst/tasks/limit/task.json", OWN, ("denied", "is a record that redfirst keeps")),
        (".redfirst/tasks/other/spec.md", OWN, ("denied", "is a record that redfirst keeps")),
    ],
)
def test_an_approved_task_narrows_the_scope(path, given, limit):
    assert limits().narrow(path, given) == limit


def test_until_its_spec_is_approved_a_feature_may_change_only_its_papers():
    waits = ("outside", "must wait until the person has approved the spec")
    for task in (limits("Edited", papers="specs/1"), limits(work=Work(), papers="specs/1")):
        assert [task.narrow(path, None) for path in ("src/a.py", "specs/1/a.py", "specs/10/a.md")] == [waits] * 3
        assert [task.narrow(path, None) for path in (SPEC, "specs/1/plan.md")] == [None, None]
    assert limits(work=Work(), kind="fix").narrow("src/a.py", None) is None
    assert limits(work=Work(), specs=["design.txt"]).narrow("design.txt", None) is None


def test_a_spec_with_no_file_list_allows_all_and_records_are_no_part_of_a_change():
    assert off_plan("a.py", [], [], is_test=False) == ""
    papers = ["PROGRESS.md", SPEC, ".redfirst/approvals/a.json", ".explyt/memory/a.md"]
    assert list(filter(is_paperwork, [*papers, "docs/PROGRESS.md", ".redfirst/config.toml"])) == papers
