"""Each step of a task, and each way to skip one."""

import pytest
from chats import Chat, at_terminal
from limiter import FOLDER, GREEN, NO_GAPS, PROJECT, RED, SPEC, TEST, approve, begin, check_step, record, step

SPEC_FILE, MAP = f"{FOLDER}/spec.md", f"{FOLDER}/tests.md"


def test_no_code_before_the_spec_is_approved(at):
    project = at("spec")
    chat = Chat(project).prompt()
    assert chat.before("Write", file_path=SPEC_FILE) == "allow"
    assert "until the person has approved the spec" in chat.before("Write", file_path="api.py")
    assert chat.before("Write", file_path=f"{FOLDER}/task.json").startswith("deny")
    assert check_step(project).outcome == "refused spec-incomplete"
    project.write({SPEC_FILE: SPEC, **GREEN})
    assert "api.py:1 code-before-approval" in chat.stop().sent_back
    assert at_terminal(project, "approve", typed="n")[0] == 1
    project.write({"api.py": PROJECT["api.py"], "limiter.py": None})
    assert "The spec is complete, and waits for you" in chat.stop().told


def test_an_agent_cannot_approve_itself(at):
    project = at("spec").write({SPEC_FILE: SPEC})
    chat = Chat(project).prompt()
    for command in ("approve", "run --autonomy output", "task drop", "task reopen", "review --agent=true"):
        assert "only the person may run" in chat.before("Bash", command=f"redfirst {command}")
    assert chat.before("Bash", command="redfirst task check; redfirst review") == "allow"
    assert project.run("approve", input="y\n").returncode == 2
    project.replace(f"{FOLDER}/task.json", '"approved": {}', '"approved": {"spec": {"subject": "x", "by": "me"}}')
    assert step(project) == "approve-spec"


def test_an_edit_reopens_the_spec_and_the_tests_must_be_red_without_the_code(at):
    project = at("review")
    assert "only the person may reopen it" in Chat(project).before("Write", file_path=SPEC_FILE)
    project.write({SPEC_FILE: b"\xef\xbb\xbf" + SPEC.replace("\n", "\r\n").encode()})
    assert step(project) == "review"
    project.write({SPEC_FILE: SPEC.replace("Time windows", "Bursts")})
    assert "edited after its approval" in check_step(project).finding("awaits-approval")["fact"]
    assert Chat(project).before("Write", file_path="api.py").startswith("deny")
    assert project.run("task", "done").returncode == 1
    approve(project)
    assert step(project) == "red"
    assert "red: " in approve(project)
    assert check_step(project).outcome == "proven"


@pytest.mark.parametrize(
    ("files", "finding", "says"),
    [
        ({MAP: "- AC2: test_served\n"}, "criterion-untested", "AC1 has no test"),
        ({MAP: "AC1: `test_102nd`\nAC2: test_served"}, "criterion-untested", "no such test ran"),
        ({"limiter.py": ""}, "red-for-wrong-reason", "does not load"),
        ({"test_limit.py": TEST.replace("assert replies", "assert reply")}, "red-for-wrong-reason", "never defined"),
        ({MAP: "AC1: test_served\nAC2: test_served"}, "not-red", "passes on the old code"),
        ({MAP: "AC1: test_101st\nAC2: test_101st"}, "red-for-wrong-reason", "must pass today"),
        ({"limiter.py": GREEN["limiter.py"]}, "not-a-stub", "more than an empty stub"),
        ({"api.py": PROJECT["api.py"].replace("200", "500")}, "not-a-stub", "get_orders was changed"),
        (
            {"test_api.py": PROJECT["test_api.py"] + "\n\ndef test_len():\n    assert len(get_orders('a')) == 2\n"}
            | {MAP: "AC1: test_101st\nAC2: test_len"},
            "cannot-fail",
            "notices no sabotage",
        ),
    ],
)
def test_tests_that_are_no_evidence_are_refused(at, files, finding, says):
    report = check_step(at("red").write(RED | files))
    assert report.outcome == f"refused {finding}"
    assert says in report.finding(finding)["fact"]


def test_a_stub_may_be_a_new_parameter(at):
    project = at("red").write(RED).replace("api.py", "limiter=None", "limiter=None, now=0")
    assert check_step(project).outcome == "needs-human awaits-approval"
    project.append("test_limit.py", "# edited after it was shown\n")
    assert step(project) == "red"


def test_a_fix_starts_at_the_red_test_and_a_timeout_reproduces_nothing(project):
    project.commit(PROJECT | {".redfirst/config.toml": "timeout = 8\n"})
    begin(project, "--fix").write({"test_bug.py": "import time\n\n\ndef test_bug():\n    assert time.sleep(99) == 1\n"})
    assert "timed out" in check_step(project).finding("red-for-wrong-reason")["fact"]
    project.write({"test_bug.py": "import api\n\n\ndef test_bug():\n    assert api.get_orders('')[0] == 401\n"})
    assert "test_bug.py::test_bug  red: assert 200 == 401" in approve(project)


def test_check_judges_from_the_lock(at):
    project = at("green")
    assert project.check().outcome == "refused test-fails"
    chat = Chat(project).prompt()
    assert "is locked" in chat.before("Edit", file_path="test_limit.py")
    assert "files not to touch" in chat.before("Edit", file_path="billing.py")
    assert "outside the spec's files" in chat.before("Write", file_path="extra.py")
    assert (chat.before("Write", file_path="test_more.py"), chat.before("Write", file_path="api.py")) == ("allow",) * 2

    project.write(GREEN).append("test_limit.py", "# harmless\n").write({"billing.py": "RATE = 6\n", "notes.txt": "x"})
    report = project.check()
    assert [(f["id"], f["path"]) for f in report["findings"] if f["level"] != "note"] == [
        ("outside-plan", "billing.py"),
        ("outside-plan", "notes.txt"),
        ("locked-test-edited", "test_limit.py"),
    ]
    assert project.run("task", "restore").stdout == "Restored test_limit.py\n"
    assert (project.root / "test_limit.py").read_text() == TEST


def test_a_question_about_the_code_leads_to_approve(at):
    project = (
        at("green")
        .write(GREEN)
        .append("api.py", "import sys\nif sys.platform == 'win32':\n    def bell():\n        return 7\n")
    )

    done = project.run("task", "check")

    assert (done.returncode, done.stdout.splitlines()[-1]) == (3, "Next: redfirst approve")


def test_what_a_merge_brings_in_is_not_the_tasks_doing(at):
    project = at("green")
    project.git("worktree", "add", "-q", "--detach", ".git/other")
    other = type(project)(project.root / ".git/other")
    project.git("update-ref", "refs/remotes/origin/main", other.commit({"billing.py": "RATE = 7\n"}))
    project.git("merge", "-q", "origin/main")
    assert project.write(GREEN).check().outcome == "proven"


def test_done_needs_proof_and_approval_of_the_files_as_they_are(at):
    project = at("review")
    assert project.run("review", "--agent", f"echo '{NO_GAPS}'").returncode == 0
    assert "is not approved" in project.run("task", "done").stderr
    shown = approve(project)
    assert shown.index("+++ b/test_limit.py") < shown.index("+++ b/api.py") and "now green" in shown
    project.append("api.py", "# later\n")
    done = project.run("task", "done")
    assert (done.returncode, "has no proof" in done.stderr) == (1, True)
    done = project.write(GREEN).run("task", "done")
    assert "spec: test; tests: test; review: test" in done.stdout
    assert (record(project)["ending"], sorted(record(project)["lock"])) == ("done", ["test_api.py", "test_limit.py"])
    assert step(project) is None
