from chats import Chat

CONFIG = ".redfirst/config.toml"


def test_each_check_goes_red_and_the_hooks_are_seen_to_fire(shop):
    shop.commit({CONFIG: "[commands]\nlint = 'ruff check --select F .'\ntype = 'mypy --no-site-packages shop.py'"})
    shop.run("init", "--yes", "--host", "claude", "--host", "codex")
    chat = Chat(shop).prompt()
    chat.before("Read", file_path="shop.py")
    chat.stop()
    status = shop.git("status", "--porcelain")

    done = shop.run("doctor")
    assert done.returncode == 0, done.stdout
    for text in ("a failing assertion", "a lint error in shop.py", "a type error in shop.py"):
        assert f"goes red on {text}" in done.stdout
    assert "Claude Code: the hooks fire" in done.stdout and "Codex: set up, but no hook has fired" in done.stdout
    assert shop.git("status", "--porcelain") == status


def test_checks_that_cannot_fail_and_hooks_that_are_off_are_faults(shop):
    shop.commit({CONFIG: "[commands]\ntest = 'pytest || true'\nlint = 'ruff check --exit-zero .'\ntype = 'false'"})
    shop.run("init", "--yes", "--host", "claude", "--host", "gemini")
    shop.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    shop.replace(".gemini/settings.json", "redfirst hook gemini AfterAgent", "true")
    done = shop.run("doctor")
    assert done.returncode == 1
    for text in ("verify command stays green", "stays green with a lint error", "fails with nothing planted"):
        assert text in done.stdout
    assert "turns the hooks off" in done.stdout and "lacks some hooks" in done.stdout
