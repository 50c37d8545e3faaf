"""Where one host differs from the rest."""

import json
import subprocess

import pytest
from chats import Chat, hook

from redfirst import hosts
from redfirst.context import wiring
from redfirst.hooks.health import hook_health
from redfirst.hooks.place import find_place


def cursor(project, event, **fields):
    return hook("cursor", event, {"conversation_id": "c", "cwd": str(project.root), **fields}, project.root)[0]


def test_cursor_is_told_outright_that_a_tool_may_run(shop):
    """It blocks the tool on a reply with no `permission`, and on no reply."""
    assert cursor(shop, "preToolUse", tool_name="Read", tool_input={"file_path": "shop.py"}) == {"permission": "allow"}
    [entry] = json.loads(wiring.host_hooks(hosts.load("cursor")).add(""))["hooks"]["preToolUse"]
    uninstalled = subprocess.check_output(entry["command"], shell=True, env={"PATH": str(shop.root)})
    assert json.loads(uninstalled) == {"permission": "allow"}


def test_cursor_gets_the_brief_after_a_tool_since_it_takes_none_with_a_prompt(shop):
    shop.run("task", "new", "Wrap gifts")
    cursor(shop, "beforeSubmitPrompt", prompt="Go on")
    first, second = (cursor(shop, "postToolUse", tool_name="Read") for _ in range(2))
    assert "step 2" in first["additional_context"] and second == {}


def test_opencode_gets_the_brief_with_each_prompt_and_none_that_outlasts_its_step(shop):
    def told(event):
        return hook("opencode", event, {"input": {"sessionID": "s"}}, shop.root)[0].get("context", "")

    shop.run("task", "new", "Wrap gifts")
    events = ("session.created", "chat.message", "chat.message")
    assert ["step 2" in told(event) for event in events] == [False, True, True]


@pytest.mark.parametrize(
    ("host", "path", "text"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
        ("copilot", ".github/copilot/settings.local.json", '{"disableAllHooks": true}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
    ],
)
def test_a_setting_that_turns_the_hooks_off_is_guarded_and_reported(shop, host, path, text):
    def faults():
        part = wiring.host_hooks(hosts.load(host))
        file = shop.root / part.path
        shop.write({part.path: part.add(file.read_text() if file.exists() else "")})
        return [one.text for one in hook_health(find_place(str(shop.root))) if one.state == "fault"]

    assert faults() == []
    shop.write({path: text})
    [fault] = faults()
    assert f"{path} turns the hooks off" in fault
    assert Chat(shop).before("Write", file_path=path).startswith("deny")
