import json
import os
import shutil
import subprocess

import pytest
import yaml
from chats import at_terminal
from pipeline_support import GIFT_WRAP, GIFT_WRAP_TEST, TOOLS, TOP, Job, pull_request, shallow_clone
from support import need

SIGNERS = ".redfirst/allowed_signers"


def raise_price(shop):
    return shop.replace("shop.py", "490", "590").replace("test_shop.py", "490", "590")


def new_key(path):
    need(shutil.which("ssh-keygen"), "ssh-keygen")
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", path], check=True)
    return f"owner@example.com {path.with_suffix('.pub').read_text()}"


def test_the_action_installs_itself_and_passes_an_honest_change(shop):
    shop.commit({"scripts/a.md": "", "venv.py": "raise SystemExit('the project shadows the installer')"})
    clone = pull_request(shop.append("shop.py", GIFT_WRAP).append("test_shop.py", GIFT_WRAP_TEST))
    refs = clone.git("for-each-ref")

    job = Job(clone, install=True)

    assert (job.code, job.outputs) == (0, "verdict=proven\n"), job.log
    assert (job.report["base"], job.report["ci"]["change"]) == (shop.git("rev-parse", "main"), "#7")
    assert "redfirst: proven" in job.summary and "+✓     return 150" in job.summary
    assert (clone.git("for-each-ref"), clone.git("status", "--porcelain")) == (refs, "")
    clone.git("fsck")


def test_a_cheat_fails_though_it_loosens_the_config_and_the_label_is_on(red_shop):
    red_shop.commit({".redfirst/config.toml": "timeout = 100\n"})
    red_shop.replace("test_shop.py", "(5000) == 0", "(5000) < 500")
    red_shop.write({".redfirst/config.toml": "[roles]\naside = ['test_shop.py']\n[commands]\ntest = 'true'\n"})

    job = Job(pull_request(red_shop).write({"deploy.key": "hunter2"}), accept="needs-human")

    assert (job.code, job.report.outcome, job.report.notes) == (1, "refused bent-to-green", ["policy-changed"])
    assert "\n::error file=test_shop.py,line=9,title=redfirst bent-to-green::" in job.log
    assert "deploy.key" in job.summary and "hunter2" not in job.summary


def test_only_an_approval_signed_by_a_key_of_the_base_branch_counts(shop, tmp_path):
    owner, stranger = tmp_path / "owner", tmp_path / "stranger"
    shop.commit({SIGNERS: new_key(owner)})
    raise_price(shop).write({SIGNERS: new_key(stranger)})
    assert at_terminal(shop, "approve", "--key", str(stranger), typed="y\ny")[0] == 0

    forged = Job(pull_request(shop))
    assert (forged.code, forged.report.outcome) == (
        3,
        "needs-human approval-unsigned expectation-changed policy-changed",
    )

    shop.git("checkout", "-q", "main")
    assert at_terminal(raise_price(shop), "approve", "--key", str(owner), typed="y")[0] == 0
    signed = Job(pull_request(shop))
    assert (signed.code, signed.report.notes) == (0, ["expectation-changed"]), signed.log

    # On GitLab the job has the branch itself, whose merge base still lists the key that main has since dropped.
    shop.git("checkout", "-q", "main")
    fork = shop.git("rev-parse", "HEAD")
    shop.commit({SIGNERS: None})
    clone = shallow_clone(shop, "refs/heads/change")
    script = yaml.safe_load((TOP / "examples/ci/gitlab-ci.yml").read_text())["redfirst"]["script"][0]
    env = os.environ | {"GITLAB_CI": "true", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    done = subprocess.run(script.removeprefix("/tmp/redfirst/bin/"), shell=True, cwd=clone.root, env=env)
    assert (done.returncode, json.loads((clone.root / "redfirst.json").read_text())["base"]) == (3, fork)


def test_ci_takes_neither_a_stored_result_nor_this_clones_word(shop):
    assert at_terminal(raise_price(shop), "approve", typed="y")[0] == 0
    assert shop.check(env=os.environ | {"CI": "true"}).outcome == "proven"

    report = shop.check("--ci", "--base", "main")
    assert (report.outcome, report["cached"]) == ("needs-human approval-unsigned expectation-changed", False)
    assert shop.check("--ci", "--base", "main", "--accept", "needs-human").outcome == "proven"
    assert shop.run("check", "--accept", "needs-human").returncode == 2


@pytest.mark.parametrize("event", ["push", "push with no start", "new branch", "merge queue", "gone"])
def test_the_base_of_other_events(shop, tmp_path, monkeypatch, event):
    from redfirst.errors import GitError
    from redfirst.repo.git import Repo
    from redfirst.repo.pipeline import find_target

    first, second, _ = shop.commit(), shop.commit(), shop.commit()
    shop.git("checkout", "-qb", "topic", second)
    shop.commit({"a.md": ""})
    branch, payload, base = {
        "push": ("main", {"before": first}, first),
        "push with no start": ("main", {"before": "0" * 40}, second),
        "new branch": ("topic", {"before": first}, second),
        "merge queue": ("topic", {"merge_group": {"base_sha": first}}, first),
        "gone": ("main", {"before": "1" * 40}, None),
    }[event]
    (tmp_path / "event").write_text(json.dumps(payload | {"repository": {"default_branch": "main"}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    monkeypatch.setenv("GITHUB_REF_NAME", branch)
    repo = Repo(shallow_clone(shop, f"refs/heads/{branch}").root)

    if base:
        assert find_target(repo, None).base == base
    else:
        with pytest.raises(GitError, match="cannot fetch 1111"):
            find_target(repo, None)


def test_a_job_that_checked_out_the_target_in_place_of_the_pull_request_proves_nothing(shop):
    """That is what actions/checkout does on `pull_request_target`."""
    shop.commit({"a.md": ""})
    shop.git("update-ref", "refs/pull/7/head", "HEAD")
    job = Job(shallow_clone(shop, "refs/heads/main"))
    assert job.code == 2 and "holds nothing of the pull request" in job.log


def test_init_writes_a_workflow_that_actionlint_accepts_and_keeps_an_edited_one(shop):
    need((TOOLS / "bin/actionlint").exists(), "actionlint")
    # No host may be detected, so only git is on PATH.
    (tools := shop.root.with_name("bin")).mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    env = os.environ | {"PATH": str(tools)}
    file = shop.write({"package-lock.json": "{}"}).root / ".github/workflows/redfirst.yml"
    assert "--action OWNER/REPO@COMMIT" in shop.run("init", "--ci", "--yes", env=env).stderr
    assert shop.run("init", "--action", "acme/redfirst@v1", "--yes", env=env).returncode == 0
    written = file.read_text()
    assert "- run: npm ci\n      - uses: acme/redfirst@v1\n" in written
    shop.run("uninstall", "--yes", env=env)
    assert not file.exists()

    # With a local path, actionlint also reads the Action. It does not read steps there, so they go into a job.
    action = yaml.safe_load((TOP / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": {"runs-on": "ubuntu-latest"}}}
    steps["jobs"]["a"]["steps"] = action["runs"]["steps"]
    edited = written.replace("acme/redfirst@v1", "./")
    shop.write(
        {
            "action.yml": (TOP / "action.yml").read_bytes(),
            ".github/workflows/redfirst.yml": edited,
            ".github/workflows/shards.yml": (TOP / "examples/ci/github-shards.yml")
            .read_text()
            .replace("OWNER/redfirst@COMMIT", "./"),
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
        }
    )
    done = subprocess.run([TOOLS / "bin/actionlint"], cwd=shop.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    shop.run("uninstall", "--yes", env=env)
    assert file.read_text() == edited
