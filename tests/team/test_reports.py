import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
from markdown_it import MarkdownIt
from pipeline_support import GIFT_WRAP, TOOLS
from support import need

NODE = Path(os.environ.get("REDFIRST_TEST_NODE") or Path.home() / ".cache/redfirst-test-node")
MARKUP = "<img src=x onerror=alert(1)><marquee>|``` [a](b) {0}"
NAME = "test_<img src=x onerror=alert(1)><marquee>|```"
TESTS = f"""

def test_wrapping():
    from shop import wrapping

    assert wrapping(2) == 150 and wrapping(3) < 200


def named():
    assert label("</td><script>alert(1)</script>") == "X"


globals()[{NAME!r}] = named
"""
TASK = {
    "version": 1,
    "name": "wrap",
    "request": "",
    "kind": "feature",
    "created": "",
    "criteria": [{"id": "C1", "text": MARKUP, "tests": [{"test": f"test_shop.py::{NAME}", "before": MARKUP}]}],
    "rounds": [{"content": "", "reviewers": ["codex"], "gaps": [{"kind": "weak-test", "text": MARKUP}]}],
}


def look(*pages):
    playwright, chromium = NODE / "node_modules/playwright-core", shutil.which("chromium")
    need(playwright.exists() and chromium, "Chromium and playwright-core")
    script = Path(__file__).with_name("look.cjs")
    return json.loads(subprocess.check_output(["node", script, playwright, chromium, *pages]))


def validated(file):
    schema = TOOLS / "package/lib/schemas/sarif-2.1.0-rtm.5.json"
    need(schema.exists(), "the SARIF schema")
    log = json.loads(file.read_text())
    jsonschema.validate(log, json.loads(schema.read_text()))
    required_by_github = {"id", "shortDescription", "fullDescription", "help"}
    assert all(rule.keys() >= required_by_github for rule in log["runs"][0]["tool"]["driver"]["rules"])
    return log["runs"][0]


def test_a_500_file_change_with_markup_in_every_format(shop, tmp_path):
    shop.replace("shop.py", "name.title()", '"X" if "<" in name else name.title()').append("shop.py", GIFT_WRAP)
    shop.append("test_shop.py", TESTS).write({f"docs/{n}.md": f"# {n}\n{MARKUP}\x1b[2J\n" * 20 for n in range(494)})
    shop.write({"docs/<img src=x>.md": b"\xff\r\n", "docs/logo.png": b"\0\1", ".redfirst/config.toml": ""})
    shop.write({".redfirst/tasks/wrap/task.json": json.dumps(TASK)})
    out = {suffix: tmp_path / f"report.{suffix}" for suffix in ("html", "md", "sarif")}
    report = shop.check(*(f"--report={file}" for file in out.values()))
    assert (report.outcome, len(report["files"])) == ("refused code-unpinned policy-changed", 500)
    shop.run("stats", "comment", MARKUP), shop.run("stats", "comment", MARKUP), shop.run("stats", "bug", "a")
    (stats := tmp_path / "stats.html").write_text(shop.run("stats", "--format", "html").stdout)

    seen = light, dark, charts, _ = look(out["html"], stats)

    assert [page["light"] for page in seen] == [[True, False], [False, True]] * 2
    for page in seen:
        assert (page["injected"], page["requests"], page["overflows"]) == (0, 1, False)
        assert MARKUP in page["text"]
    order = (
        "Refused,Questions for you,To fix,Criteria,Red first,The four runs,Tests,Code,Other files,Review,Not checked"
    )
    assert light["headings"] == dark["headings"] == order.split(",")
    assert (light["files"][:2], len(light["files"]), light["open"]) == (["test_shop.py", "shop.py"], 500, 3)
    assert "return 150" in light["pinned"] and "return 0" in light["unpinned"]
    assert NAME in light["text"] and "No person approved" in light["text"]
    assert "passes" in light["text"].partition("Red first")[0].partition("Criteria")[2]
    assert len(charts["bars"]) == 1 and charts["text"].count("No data") == 6

    text = out["md"].read_text()
    page = MarkdownIt("commonmark").enable("table").render(text)
    assert len(text) < 65_536 and "more changed files do not fit" in text and "\x1b" not in text
    assert not re.search("<(img|script|marquee|a )", page) and "test_&lt;img src=x" in page
    assert page.index("Questions for you") < page.index("<summary>Tests") < page.index("<summary>Code")
    assert [(r["ruleId"], r["level"]) for r in validated(out["sarif"])["results"]] == [
        ("code-unpinned", "error"),
        ("policy-changed", "warning"),
    ]


def test_a_tests_output_is_no_command_to_the_runner_and_no_link_in_sarif(shop, tmp_path):
    shop.write(
        {"test_a,b c.py": "def test_a():\n    assert len(__name__) == 2, '[a](b) 100%\\n::add-mask::x\\r::error::y'\n"}
    )

    done = shop.run("check", "--no-ci", f"--report={tmp_path}/r.sarif", env=os.environ | {"GITHUB_ACTIONS": "true"})

    token = re.match(r"::stop-commands::(\w+)\n", done.stdout)[1]
    (obeyed,) = done.stdout.partition(f"\n::{token}::\n")[2].splitlines()
    assert obeyed.startswith("::error file=test_a%2Cb c.py,line=2,") and "100%25%0A  ::add-mask" in obeyed
    (result,) = validated(tmp_path / "r.sarif")["results"]
    assert r"\[a\](b)" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "test_a%2Cb%20c.py"


def test_an_error_is_reported_in_every_format(project, tmp_path):
    files = [tmp_path / name for name in ("r.html", "r.md", "r.sarif")]

    assert project.run("check", *(f"--report={file}" for file in files)).returncode == 2
    assert all("is not in a git repository" in file.read_text() for file in files)
    assert validated(files[2])["invocations"][0]["executionSuccessful"] is False
    assert "must end in one of" in project.run("check", "--report", "r.pdf").stderr
