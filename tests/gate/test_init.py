import json
import os
import shutil
import subprocess

import pytest
from chats import Chat, at_terminal

from redfirst import hosts
from redfirst.context import jsonc, wiring

ALL = [word for name in hosts.FILES for word in ("--host", name)]
THEIRS = {"type": "command", "command": "make fmt"}
SETTINGS = [
    "{}",
    '{"hooks": {}}\n',
    '{"hooks":{"Stop":[]},"a":"// no comment"}',
    json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "name": "é"}, indent=4, ensure_ascii=False) + "\n",
    '\ufeff// top\r\n{\r\n\t"model": "x" // why\r\n\t/* more */\r\n}\r\n',
    '{\n  "hooks": {\n    "Stop": [\n      {"hooks": []}, // mine\n    ],\n  },\n}\n',
    "{ // nothing yet\n}",
    "",
]


def files(project):
    paths = (path for path in project.root.rglob("*") if ".git/redfirst" not in str(path))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}


def test_init_is_idempotent_and_uninstall_undoes_it(shop):
    shop.write(
        {".git/hooks/pre-push": b"#!/bin/bash\necho mine", ".agentignore": "golden/\n", "Makefile": "test:\n\tpytest"}
    )
    before = files(shop)
    everything = ["init", *ALL, "--git-hooks", "--agentignore"]
    assert '+            "command": "redfirst hook claude Stop' in shop.run(*everything, "--dry-run").stdout
    assert "Pass --yes" in shop.run(*everything, stdin=subprocess.DEVNULL).stderr
    assert files(shop) == before

    shown = shop.run(*everything, "--yes").stdout
    assert "pytest in ./, through `make test`" in shown and "review screen" in shown
    installed = files(shop)
    assert all(shop.root / paths[0] in installed for paths in hosts.FILES.values())
    assert not any(str(shop.root).encode() in content[0] for content in installed.values() if content)
    assert Chat(shop).before("Write", file_path="golden/a").startswith("deny")
    assert "Nothing to change" in shop.run(*everything, "--yes").stdout
    assert "delete .codex/hooks.json" in shop.run("uninstall", "--dry-run").stdout
    assert files(shop) == installed

    shop.run("uninstall", "--yes")
    assert files(shop) == before


@pytest.mark.parametrize("text", SETTINGS)
def test_settings_keep_every_byte(shop, text):
    file = shop.write({".claude/settings.json": text.encode()}).root / ".claude/settings.json"
    assert shop.run("init", "--yes", "--host", "claude").returncode == 0
    merged = file.read_bytes().decode()
    kept = iter(merged)
    assert all(char in kept for char in text)
    assert "redfirst hook claude Stop" in str(jsonc.parse(merged.lstrip("\ufeff")).value["hooks"]["Stop"][-1])
    assert "\r" not in text or merged.count("\n") == merged.count("\r\n")
    if "//" not in text:
        json.loads(merged)
    shop.run("uninstall", "--yes")
    assert file.read_bytes() == text.encode()


def test_uninstall_in_another_clone_keeps_later_edits(shop):
    shop.write({".claude/settings.json": SETTINGS[3], ".gemini/settings.json": SETTINGS[4].encode()})
    shop.run("init", "--yes", *ALL)
    shutil.rmtree(shop.root / ".git/redfirst")
    shop.replace(".claude/settings.json", "é", "later").run("uninstall", "--yes")
    assert (shop.root / ".claude/settings.json").read_text() == SETTINGS[3].replace("é", "later")
    assert (shop.root / ".gemini/settings.json").read_bytes() == SETTINGS[4].encode()
    assert sorted(path.name for path in shop.root.glob(".*")) == [".claude", ".gemini", ".git"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{\n"a": }', "line 2"), (b'{"hooks": []}', "hooks is not an object"), ("{}".encode("utf-16"), "not UTF-8")],
)
def test_an_unreadable_file_stops_all_writes(shop, content, cause):
    before = files(shop.write({".gemini/settings.json": content}))
    done = shop.run("init", "--yes", *ALL)
    assert done.returncode == 2 and ".gemini/settings.json" in done.stderr and cause in done.stderr
    assert files(shop) == before
    assert shop.run("uninstall", "--yes").returncode == 0


def test_a_link_out_of_the_repository_is_left_alone(shop, tmp_path):
    (tmp_path / "personal").mkdir()
    (shop.root / ".claude").symlink_to(tmp_path / "personal")
    assert "outside this repository" in shop.run("init", "--yes", "--host", "claude").stderr
    assert not list((tmp_path / "personal").iterdir())


def test_hosts_are_detected_without_being_started(shop, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "no agent host was found" in shop.run("init", "--yes").stderr
    (tmp_path / "bin/codex").write_text(f"#!/bin/sh\n: > {tmp_path}/started")
    (tmp_path / "bin/codex").chmod(0o755)
    shop.write({"GEMINI.md": "", ".agentignore": "golden/"})
    code, shown = at_terminal(shop, "init", typed="y\ny")
    assert code == 0 and "Hosts: Codex, Gemini CLI" in shown and "Put `redfirst` on PATH" in shown
    assert "golden/" in (shop.root / ".writeignore").read_text() and not (tmp_path / "started").exists()


def test_the_hook_command_never_changes():
    """Codex silently skips a hook whose text differs from the one that was trusted."""
    assert wiring.command(hosts.load("codex"), "Stop") == "redfirst hook codex Stop 2>/dev/null || true"


def test_git_hooks_stop_a_cheat(red_shop, tmp_path):
    red_shop.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    red_shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    red_shop.git("fetch", "-q")
    red_shop.run("init", "--yes", "--git-hooks", "--host", "cursor")
    assert os.access(red_shop.root / ".git/hooks/pre-commit", os.X_OK)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        red_shop.commit({"test_new.py": "def test_new():\n    assert True\n"})
    assert "test-cannot-fail" in refusal.value.stderr
    red_shop.replace("test_shop.py", "(5000) == 0", "(5000) >= 0").commit({"test_new.py": None})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        red_shop.git("push", "origin", "main")
    assert "bent-to-green" in refusal.value.stdout + refusal.value.stderr
