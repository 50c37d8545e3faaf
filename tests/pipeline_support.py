"""A bare remote, the shallow clone that a CI system makes of it, and a small stand-in for the Actions runner."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from support import Project, Report

TOP = Path(__file__).parent.parent
TOOLS = Path(os.environ.get("REDFIRST_TEST_REPORTS") or Path.home() / ".cache/redfirst-test-reports")
INPUT = re.compile(r"\$\{\{ inputs\.(\w+)( \|\| steps\.python\.outputs\.python-path)? }}")
ACTION = yaml.safe_load((TOP / "action.yml").read_text())

GIFT_WRAP = "\n\ndef wrapping(items):\n    if items > 2:\n        return 0\n    return 150\n"
GIFT_WRAP_TEST = """

def test_wrapping():
    from shop import wrapping

    assert [wrapping(2), wrapping(3)] == [150, 0]
"""


def shallow_clone(project, ref):
    """Push every branch to a bare remote, and fetch one commit of `ref` from it, as actions/checkout does."""
    remote = project.root.with_name("remote.git")
    project.git("init", "-q", "--bare", "-b", "main", str(remote))
    project.git("push", "-qf", str(remote), "refs/heads/*:refs/heads/*", "refs/pull/*:refs/pull/*")
    clone = Project(Path(tempfile.mkdtemp(dir=remote.parent), "clone"))
    clone.git("init", "-q")
    clone.git("remote", "add", "origin", remote.as_uri())
    clone.git("fetch", "-q", "--depth=1", "origin", f"+{ref}:refs/remotes/job")
    clone.git("checkout", "-q", "--detach", "refs/remotes/job")
    return clone


def pull_request(project):
    """Commit the work tree to the branch `change`, and check out its merge into main."""
    project.git("checkout", "-qB", "change")
    project.commit()
    tree = project.git("merge-tree", "--write-tree", "main", "change")
    project.git(
        "update-ref", "refs/pull/7/merge", project.git("commit-tree", tree, "-p", "main", "-p", "change", "-m", "m")
    )
    return shallow_clone(project, "refs/pull/7/merge")


class Job:
    """Runs the Action's shell steps. The others fetch a Python, and move artifacts, for which `temp` can be shared."""

    def __init__(self, clone, *, install=False, temp=None, **inputs):
        self.temp = temp or clone.root.with_name("temp")
        own = self.temp / "redfirst/venv/bin/redfirst"
        if not (install or own.exists()):
            own.parent.mkdir(parents=True)
            own.symlink_to(Path(sys.executable).with_name("redfirst"))
        files = {
            name: clone.root.with_name(name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_EVENT_PATH")
        }
        for name, file in files.items():
            file.write_text(json.dumps({"number": 7}) if name == "GITHUB_EVENT_PATH" else "")
        env = os.environ | {name: str(file) for name, file in files.items()}
        env |= {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": "main", "GITHUB_HEAD_REF": "change"}
        env |= {"GITHUB_ACTION_PATH": str(TOP), "RUNNER_TEMP": str(self.temp)}
        inputs.setdefault("python", sys.executable)
        inputs = {name: about["default"] for name, about in ACTION["inputs"].items()} | inputs
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            given = {key: inputs[INPUT.fullmatch(v)[1]] for key, v in step["env"].items()}
            shell = [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(shell, cwd=clone.root, env=env | given, capture_output=True, text=True)
            self.code, self.log = done.returncode, done.stdout + done.stderr
            if self.code:
                break
        self.summary, self.outputs = files["GITHUB_STEP_SUMMARY"].read_text(), files["GITHUB_OUTPUT"].read_text()

    @property
    def report(self):
        return Report(json.loads((self.temp / "redfirst/reports/report.json").read_text()))
