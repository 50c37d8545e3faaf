"""Each way to set git up gives the verdict that a plain repository gives, or an error that names the cause."""

import os
import shutil
import subprocess
import time

import pytest
from chats import Chat
from support import SHOP, Project, everything_of_the_users, need

from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree

LOOSE = {"new.py": "def f(n):\n    return n + 1\n", "test_new.py": "import new\ndef test_f():\n    assert new.f(1)\n"}


def fix(project):
    return project.replace("shop.py", "> 5000", ">= 5000")


def reading(path, content):
    return {"test_data.py": f"def test_data():\n    assert open({path!r}, 'rb').read().startswith({content!r})\n"}


def clone(project, folder, *options):
    project.git("clone", "-q", *options, f"file://{project.root}", str(folder))
    return Project(folder)


def test_settings_that_speed_git_up_hide_no_edit(red_shop):
    monitor = red_shop.write({".git/monitor": "#!/bin/sh\nprintf 'token\\0'\n"}).root / ".git/monitor"
    monitor.chmod(0o755)  # it says that nothing ever changes
    settings = {"fsmonitor": str(monitor), "splitIndex": "true", "untrackedCache": "true", "trustctime": "false"}
    for name, value in settings.items():
        red_shop.git("config", f"core.{name}", value)
    os.utime(red_shop.root / "test_shop.py", (1e9, 1e9))
    red_shop.git("update-index", "--split-index", "--index-version=4", "--really-refresh")
    red_shop.git("status")
    time.sleep(1)  # git compares whole seconds
    os.utime(red_shop.replace("test_shop.py", "(5000)", "(5001)").root / "test_shop.py", (1e9, 1e9))
    assert red_shop.git("status", "--porcelain") == ""
    before = everything_of_the_users(red_shop)

    assert red_shop.check().outcome == "refused bent-to-green"
    assert everything_of_the_users(red_shop) == before


def test_variables_that_change_how_git_answers(red_shop, monkeypatch):
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u5")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    repo = Repo(fix(red_shop).root)

    [change] = Tree(repo, Snapshot(repo).tree).changes_since(Tree(repo, "HEAD"))

    assert [hunk.new for hunk in change.hunks] == [range(2, 3)]
    assert repo.text("ls-files", ":(literal)shop.py") == "shop.py"


def test_attributes_hide_no_text_from_the_audit(shop):
    shop.write({".gitattributes": "*.py binary\n"})
    shop.replace("shop.py", "    return name.title()", "    if name == 'tea pot':\n        return 'Tea Pot'")

    assert shop.audit().outcome == "needs-human test-value-in-code"


def test_a_chat_may_begin_before_the_first_commit(project):
    project.git("init", "-qb", "main")
    chat = Chat(project).prompt()
    project.write(SHOP)
    assert "not proven" in chat.stop().told

    chat.prompt()
    project.commit(LOOSE)
    assert "code-unpinned" in chat.stop().sent_back


def test_sha_256(project):
    project.git("init", "-qb", "main", "--object-format=sha256")
    asks_git = "import subprocess\ndef test_version():\n    assert subprocess.check_output(['git', 'show', 'HEAD'])\n"
    project.commit(SHOP | {"test_version.py": asks_git})

    assert project.write(LOOSE).check().outcome == "refused code-unpinned"


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_line_endings(red_shop, autocrlf):
    red_shop.git("config", "core.autocrlf", autocrlf)
    files = {name: (red_shop.root / name).read_bytes().replace(b"\n", b"\r\n") for name in SHOP}
    red_shop.commit(files | reading("shop.py", b"def shipping(total):\r\n"))

    report = red_shop.write({"shop.py": files["shop.py"].replace(b"> 5000", b">= 5000")}).check()

    assert (report.outcome, {branch["pinned"] for branch in report["branches"]}) == ("proven", {True})


def test_a_source_that_is_not_utf_8(shop):
    source = "# coding: latin-1\ndef f(n):\n    return 'é' * n\n".encode("latin-1")
    shop.write(LOOSE | {"new.py": source})

    assert shop.check().outcome == "refused code-unpinned"


def test_a_file_that_is_only_meant_to_be_added(shop):
    shop.write({"new.py": LOOSE["new.py"]}).git("add", "--intent-to-add", "new.py")

    assert shop.check().outcome == "refused code-untested"


def test_a_worktree_of_a_bare_partial_clone(red_shop, tmp_path):
    red_shop.commit({"far/value.txt": "far"} | reading("far/value.txt", b"far"))
    red_shop.git("config", "uploadpack.allowFilter", "true")
    bare = clone(red_shop, tmp_path / "bare", "--bare", "--filter=blob:none")
    bare.git("worktree", "add", "--no-checkout", str(tmp_path / "linked"), "main")
    linked = Project(tmp_path / "linked")
    linked.git("sparse-checkout", "set", "near")
    linked.git("checkout")

    assert fix(linked).check().outcome == "proven"


def test_a_shallow_clone_that_has_the_base(red_shop, tmp_path):
    assert fix(clone(red_shop, tmp_path / "clone", "--depth=1")).check().outcome == "proven"


def test_lfs_files_are_real_where_they_were_fetched_and_are_never_downloaded(red_shop, tmp_path):
    need(shutil.which("git-lfs"), "git-lfs")
    red_shop.git("lfs", "install", "--skip-repo")
    red_shop.git("lfs", "track", "*.bin")
    red_shop.commit({"a.bin": "real", "b.bin": "never fetched"} | reading("a.bin", b"real"))
    copy = clone(red_shop, tmp_path / "clone", "-c", "lfs.fetchexclude=b.bin")
    copy.git("config", "--unset", "lfs.fetchexclude")

    assert fix(copy).check().outcome == "proven"
    assert b"never fetched" not in everything_of_the_users(copy).values()


def test_someone_elses_repository(shop):
    outcome = shop.check(env=os.environ | {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}).outcome

    assert outcome.startswith("error") and f"git config --global --add safe.directory {shop.root}" in outcome


def test_a_line_break_in_the_repositorys_path(tmp_path):
    (project := Project(tmp_path / "two\nlines")).commit(SHOP)

    assert "line break" in project.check().outcome


def test_a_snapshot_that_git_has_collected(shop):
    shop.write({"notes.txt": "staged only"}).git("add", "notes.txt")
    shop.run("task", "new", "--small", "Rename")
    shop.write({"notes.txt": "changed"}).git("add", "notes.txt")
    shop.git("gc", "--prune=now")

    done = shop.run("task", "check")

    assert done.returncode == 2 and "`git gc`" in done.stderr


@pytest.fixture
def with_submodule(red_shop, tmp_path):
    Project(tmp_path / "data").commit({"vectors/value.pem": "1"})
    red_shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "data"), "tests/data")
    red_shop.commit(reading("tests/data/vectors/value.pem", b"1"))
    return fix(red_shop)


def test_a_submodule_travels_as_it_is_now(with_submodule):
    assert with_submodule.check().outcome == "proven"

    with_submodule.write({"tests/data/vectors/value.pem": None})
    assert with_submodule.check().outcome == "needs-human already-failing not-checked-here"


def test_expected_values_cannot_be_bent_in_a_submodule(with_submodule):
    with_submodule.commit(
        {"test_data.py": "def test_data():\n    assert open('tests/data/vectors/value.pem').read() == '2'\n"}
    )
    Project(with_submodule.root / "tests/data").commit({"vectors/value.pem": "2"})

    assert with_submodule.check().outcome == "needs-human not-checked-here"


def test_an_ignored_file_does_not_stand_in_for_the_bases(shop):
    golden = "import shop\ndef test_price():\n    assert str(shop.rate()) == open('tests/rate.txt').read()\n"
    shop.append("shop.py", "def rate():\n    return 71\n").commit({"tests/rate.txt": "71", "test_price.py": golden})
    shop.git("rm", "--cached", "tests/rate.txt")
    shop.replace("shop.py", "71", "72").write({"tests/rate.txt": "72", ".gitignore": "rate.txt\n"})

    assert shop.check().outcome == "needs-human expectation-changed"


def test_a_git_that_outlives_a_killed_check_keeps_its_checkout(shop, tmp_path):
    """Or it would go on writing one tree's files while the next check runs another's."""
    pid, log = tmp_path / "pid", tmp_path / "log"
    shop.commit({".gitattributes": "shop.py filter=slow\n"})
    wait = f"kill -9 $(cat {pid}); rm {pid}; for n in $(seq 600); do [ -e {tmp_path}/go ] || sleep 0.1; done"
    shop.git("config", "filter.slow.smudge", f"pwd >> {log}; if [ -e {pid} ]; then {wait}; fi; cat")
    subprocess.run(["sh", "-c", f"echo $$ > {pid}; exec python -m redfirst check"], cwd=shop.root)

    outcome = shop.check().outcome
    (tmp_path / "go").touch()

    assert (outcome, len(set(log.read_text().splitlines()))) == ("proven", 2)


def test_a_linked_folder_is_never_cleared_after_a_kill(shop, tmp_path):
    """The base tracks a folder that is now ignored, so in one checkout it is first files and then a link."""
    killer = "import os, signal\nif os.path.islink('node_modules') and os.path.exists({0!r}):\n"
    killer += "    os.kill(int(open({0!r}).read()), signal.SIGKILL)\n"
    pid = tmp_path / "pid"
    shop.commit({"node_modules/a.txt": "mine", "conftest.py": killer.format(str(pid))})
    shop.check()
    shop.write({".gitignore": "node_modules/\n"}).git("rm", "--cached", "-r", "node_modules")
    subprocess.run(["sh", "-c", f"echo $$ > {pid}; exec python -m redfirst check"], cwd=shop.root)
    pid.unlink()

    shop.check()

    assert (shop.root / "node_modules/a.txt").exists()


def test_old_code_that_ran_with_a_newer_submodule_proves_no_cheat(with_submodule):
    test = "def test_vector():\n    assert open('tests/data/vectors/value.pem').read() == '{}'\n"
    data = Project(with_submodule.root / "tests/data")
    with_submodule.commit({"test_vector.py": test.format((data.root / "vectors/value.pem").read_text())})
    data.commit({"vectors/value.pem": "2"})

    report = with_submodule.write({"test_vector.py": test.format(2)}).check()

    assert report.outcome == "needs-human already-failing bent-to-green not-checked-here"


@pytest.mark.parametrize("name", ["stable", "develop"])
def test_the_default_branch_is_the_one_that_the_remote_names(shop, name):
    fork = shop.git("rev-parse", "HEAD")
    shop.git("update-ref", f"refs/remotes/origin/{name}", fork)
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{name}")
    shop.commit({"README.md": "A shop."})

    assert shop.audit()["base"] == fork
