"""The user's files are never touched, and nothing outlives a check."""

import os
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from support import REDFIRST, everything_of_the_users


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.startswith("Z")


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def hang(project, pid_file):
    """Make shipping() wait for a grandchild that never ends."""
    command = f"echo $$ > {pid_file}.new; mv {pid_file}.new {pid_file}; exec sleep 600"
    return project.replace("shop.py", "return 490", f"__import__('os').system({command!r})\n    return 490")


def test_a_check_changes_nothing(shop):
    shop.append("shop.py", "# stashed\n").git("stash")
    shop.append("test_shop.py", "open('litter', 'w')\n").git("add", ".")
    shop.replace("shop.py", "name.title()", "str.title(name)").write({"untracked.txt": "mine"})
    before = everything_of_the_users(shop)

    assert shop.check().outcome == "proven"
    assert everything_of_the_users(shop) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_check_leaves_nothing_behind(shop, tmp_path, number):
    pid_file = tmp_path / "pid"
    before = everything_of_the_users(hang(shop, pid_file))
    # A shell's background job inherits an ignored Ctrl-C, which a terminal's command does not.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*REDFIRST, "check"], cwd=shop.root, stderr=subprocess.DEVNULL, preexec_fn=listen) as check:
        wait_for(pid_file.exists)
        check.send_signal(number)

    wait_for(lambda: not is_alive(int(pid_file.read_text())))
    assert check.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[number]
    assert everything_of_the_users(shop) == before
    shop.git("checkout", ".")
    assert shop.replace("shop.py", "490", "1").check().outcome == "refused test-fails"


def test_a_hanging_test_is_killed_with_its_children(shop, tmp_path):
    shop.commit({".redfirst/config.toml": "timeout = 5\n"})
    report = hang(shop, tmp_path / "pid").check()

    assert report.outcome == "refused test-fails"
    assert "test_small_order hangs" in report["findings"][0]["message"]
    wait_for(lambda: not is_alive(int((tmp_path / "pid").read_text())))


def test_out_of_time_is_an_error(shop, tmp_path):
    shop.commit({".redfirst/config.toml": "budget = 1\n"})

    assert hang(shop, tmp_path / "pid").check().outcome.startswith("error out of time")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_hidden_from_git_is_seen(red_shop, flag):
    red_shop.git("update-index", flag, "test_shop.py")

    assert red_shop.replace("test_shop.py", "(5000)", "(5001)").check().outcome == "refused bent-to-green"


def test_an_edit_of_the_same_size_and_second_is_seen(shop):
    assert shop.check().outcome == "proven"
    for price, outcome in (("491", "refused test-fails"), ("490", "proven")):
        shop.git("checkout", ".")
        assert shop.replace("shop.py", "490", price).check("--fresh").outcome == outcome


def test_ignored_files_travel_but_secrets_need_opting_in(shop):
    test = "def test_files():\n    assert [os.path.exists(name) for name in ('built.txt', '.env')] == [True, {}]\n"
    shop.write({"built.txt": "", ".env": "KEY=1"})
    shop.commit({".gitignore": "built.txt\n.env\n", "test_files.py": "import os\n" + test.format(False)})
    assert shop.check().outcome == "proven"

    shop.commit({".redfirst/config.toml": "copy = ['.env']\n", "test_files.py": "import os\n" + test.format(True)})
    assert shop.check().outcome == "proven"


def test_the_variables_of_a_git_hook_are_ignored(red_shop):
    env = os.environ | {"GIT_INDEX_FILE": ".git/index", "GIT_DIR": ".git"}
    before = everything_of_the_users(red_shop.replace("shop.py", "> 5000", ">= 5000"))

    assert red_shop.check(env=env).outcome == "proven"
    assert everything_of_the_users(red_shop) == before


def test_nothing_runs_twice(shop, tmp_path):
    log = tmp_path / "log"
    shop.append("test_shop.py", f"open({str(log)!r}, 'a').write('.')\n").commit()
    first = shop.replace("shop.py", "490", "1").check()
    runs = log.read_text()

    again = shop.check()
    shop.git("add", ".")
    staged = shop.check()

    assert (first["cached"], again["cached"], log.read_text()) == (False, True, runs)
    assert first["findings"] == again["findings"] == staged["findings"] != []
    shop.check("--fresh")
    assert log.read_text() == runs * 2


def test_a_changed_environment_is_not_answered_from_the_cache(shop):
    shop.append("test_shop.py", "def test_mode():\n    assert 'MODE' not in __import__('os').environ\n").commit()

    assert shop.check().outcome == "proven"
    assert shop.check(env=os.environ | {"MODE": "1"}).outcome == "needs-human already-failing"


def test_the_users_variables_are_not_written_down(shop):
    assert shop.check(env=os.environ | {"TOKEN": "hunter2"}).outcome == "proven"

    stored = [*shop.root.rglob("*"), *Path(os.environ["XDG_CACHE_HOME"]).rglob("*")]
    assert [path for path in stored if path.is_file() and b"hunter2" in path.read_bytes()] == []
