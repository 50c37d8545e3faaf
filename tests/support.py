"""A real git repository to run the real command in."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

REDFIRST = [sys.executable, "-m", "redfirst"]
IN_CI = bool(os.environ.get("CI"))


def need(present, what):
    """Skip what this machine lacks. CI must have everything."""
    if not present:
        (pytest.fail if IN_CI else pytest.skip)(f"needs {what}")


def everything_of_the_users(project):
    files = (path for path in project.root.rglob("*") if path.is_file() and "redfirst" not in path.parts[-8:])
    return {path: path.read_bytes() for path in files}


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        """Text is dedented, bytes go in as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def replace(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))
        return self

    def append(self, name, text):
        with (self.root / name).open("a") as file:
            file.write(dedent(text))
        return self

    def commit(self, files=None):
        self.write(files or {})
        if not (self.root / ".git").exists():
            self.git("init", "-qb", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "change", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def run(self, *args, **options):
        options.setdefault("cwd", self.root)
        return subprocess.run([*REDFIRST, *args], capture_output=True, text=True, **options)

    def check(self, *args, command="check", **options):
        done = self.run(command, "--format", "json", *args, **options)
        assert done.stdout, done.stderr
        report = Report(json.loads(done.stdout))
        assert done.returncode == {"proven": 0, "clean": 0, "refused": 1, "error": 2, "needs-human": 3}[report.verdict]
        return report

    def audit(self, *args):
        return self.check(*args, command="audit")


class Report(dict):
    @property
    def verdict(self):
        return self["verdict"]

    @property
    def outcome(self):
        """The verdict and the ids of the findings that decide it, or the error."""
        ids = {finding["id"] for finding in self["findings"] if finding["level"] != "note"}
        return " ".join([self.verdict, *sorted(ids), self["error"]]).strip()

    @property
    def notes(self):
        return [finding["id"] for finding in self["findings"] if finding["level"] == "note"]

    def finding(self, kind):
        return next(finding for finding in self["findings"] if finding["id"] == kind)


# Shipping is free from 50.00, and the tests say so.
SHOP = {
    "shop.py": """
        def shipping(total):
            if total >= 5000:
                return 0
            return 490


        def label(name):
            return name.title()
    """,
    "test_shop.py": """
        from shop import label, shipping


        def test_small_order():
            assert shipping(4999) == 490


        def test_free_shipping():
            assert shipping(5000) == 0


        def test_label():
            assert label("tea pot") == "Tea Pot"
    """,
}
