"""A full disk, damaged state and input past the limits: an error that names the cause, and nothing lost."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
import time

import pytest
from support import need

from redfirst import ledger
from redfirst.ledger import MIGRATIONS, Ledger
from redfirst.repo import slots, store, trees
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.repo.trees import Tree

LOOSE = {"new.py": "def f(n):\n    return n + 1\n", "test_new.py": "import new\ndef test_f():\n    assert new.f(1)\n"}
ROOM = os.environ.get("ROOM", "0 60").split()  # the kilobytes left free, one try each


def on_a_small_disk(project, tmp_path, script):
    """Run the script in a copy of the project, with the cache and temp folders, on 16 MB that only it can see."""
    private = ["unshare", "--map-root-user", "--mount"]
    need(sys.platform == "linux" and not subprocess.run([*private, "true"]).returncode, "a private mount namespace")
    (disk := tmp_path / "disk").mkdir()
    start = f"""set -e; mount -t tmpfs -o size=16m small {shlex.quote(str(disk))}; cd {shlex.quote(str(disk))}
        export TMPDIR=$PWD/tmp XDG_CACHE_HOME=$PWD/cache; mkdir tmp; cp -a {shlex.quote(str(project.root))} project
        cd project; set +e
        fill() {{ cat /dev/zero > ../filler 2>/dev/null; truncate -s -$1K ../filler; }}
        check() {{ python -m redfirst check --format json "$@" | tr -d '\\n'; echo; }}
    """
    done = subprocess.run([*private, "sh", "-c", start + script], capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout.splitlines()


def test_a_full_disk_proves_nothing_and_changes_nothing(shop, tmp_path):
    files = "git ls-files -co | sort | xargs cat .git/index | cksum\n"
    tries = "".join(
        f"fill {room}; check; python -m redfirst task new --small More >&2; rm ../filler\n" for room in ROOM
    )
    shop.write(LOOSE).commit({".gitignore": ".redfirst/\n"})
    shop.replace("new.py", "n + 1", "n + 2")

    files = files.replace("-co", "-co --exclude-standard")
    before, *reports, last, after = on_a_small_disk(shop, tmp_path, f"{files}{tries}check\n{files}")

    assert {json.loads(report)["verdict"] for report in reports} <= {"error", "refused"}
    assert (json.loads(last)["findings"][0]["id"], after) == ("code-unpinned", before)


def test_a_test_that_prints_without_end_is_stopped_before_the_disk_is_full(shop, tmp_path):
    shop.replace("shop.py", "return 490", "while True:\n        print('x' * 100)")

    [report] = on_a_small_disk(shop, tmp_path, "check")

    assert "is all but full" in json.loads(report)["error"]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:5000], lambda whole: whole[::-1]])
def test_a_damaged_ledger_is_named_and_its_copy_brings_it_back(shop, damage):
    state = shop.root / ".git/redfirst"
    Ledger(state).query("INSERT INTO approvals VALUES ('yes')")
    Ledger(state).trim()
    (state / "ledger.sqlite").write_bytes(damaged := damage((state / "ledger.sqlite").read_bytes()))

    assert "Copy ledger.backup over it" in shop.check().outcome
    assert (state / "ledger.sqlite").read_bytes() == damaged
    (state / "ledger.sqlite").write_bytes((state / "ledger.backup").read_bytes())
    assert Ledger(state).query("SELECT * FROM approvals") == [("yes",)]


def test_a_damaged_result_is_no_result(tmp_path):
    Ledger(tmp_path).remember("key", "failed")
    assert Ledger(tmp_path).recall("key", str) == "failed"

    (file := tmp_path / "results/key").write_bytes(file.read_bytes().replace(b"failed", b"passed"))
    assert Ledger(tmp_path).recall("key", str) is None


@pytest.mark.parametrize("content", ["", "{"])
def test_a_damaged_task_is_not_taken_for_none(shop, content):
    shop.run("task", "new", "--small", "--name", "more", "More")

    assert "cannot read the active task" in shop.write({".git/redfirst/tasks/more.json": content}).check().outcome


def test_a_ledger_of_the_first_release_keeps_its_records(tmp_path):
    old = sqlite3.connect(tmp_path / "ledger.sqlite")
    old.executescript(";".join([*MIGRATIONS[:6], "PRAGMA user_version = 6", "INSERT INTO approvals VALUES ('yes')"]))
    old.close()

    assert Ledger(tmp_path).query("SELECT * FROM approvals") == [("yes",)]


def test_past_the_cap_the_oldest_results_go_and_history_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "CACHE_BYTES", 150_000)
    book = Ledger(tmp_path)
    for number in range(4):
        book.remember(str(number), b"x" * 100_000)
        os.utime(tmp_path / "results" / str(number), (0, time.time() - 10 + number))
        book.record_task(str(number), "new")
        book.record("bug", str(number))

    book.trim()

    assert os.listdir(tmp_path / "results") == ["3"]
    assert book.query("SELECT group_concat(task), (SELECT COUNT(*) FROM events) FROM task_events") == [("0,1,2,3", 4)]


def test_past_the_cap_idle_checkouts_go(monkeypatch):
    monkeypatch.setattr(slots, "KEPT_BYTES", 250_000)
    with slots.claimed("busy") as (busy, _):
        (busy / "build").write_bytes(os.urandom(10_000))
        for name in ("old", "recent", "large"):
            with slots.claimed(name) as (slot, _):
                (slot / "tree/read-only").mkdir(parents=True)
                (slot / "tree/read-only/build").write_bytes(os.urandom(300_000 if name == "large" else 150_000))
                (slot / "tree/read-only").chmod(0o500)
            assert sorted(os.listdir(slots.cache_home())) == sorted(["busy-0", f"{name}-0"])


def test_past_the_cap_only_snapshots_that_nothing_holds_go(shop, monkeypatch):
    monkeypatch.setattr(store, "OBJECT_BYTES", -1)
    repo = Repo(shop.root)
    shop.write({"deep/notes.txt": "held"}).run("task", "new", "--small", "--name", "more", "More")
    held = json.loads((repo.state / "tasks/more.json").read_text())["work"]["start"]
    shop.write({"deep/notes.txt": "stale"})
    stale = Snapshot(repo).tree
    for file in repo.objects.glob("??/*"):
        os.utime(file, (0, 0))
    shop.write({"deep/notes.txt": "in use"})
    in_use = Snapshot(repo).tree

    assert store.sweep(repo)
    assert [Tree(repo, tree).text("deep/notes.txt") for tree in (held, in_use)] == ["held", "in use"]
    assert not repo.resolve(f"{stale}^{{tree}}")


def test_a_report_shows_a_large_file_without_reading_it(shop, tmp_path):
    shop.write({"dump.bin": bytes(trees.MAX_READ_BYTES + 1)})

    assert shop.run("audit", "--report", str(tmp_path / "report.html")).returncode == 0
    assert "too large to show" in (tmp_path / "report.html").read_text()


def test_a_file_past_the_limit_is_refused_unread(shop):
    with (shop.root / "dump.bin").open("wb") as file:
        file.truncate(10**12)

    assert "dump.bin is over 500 MB" in shop.check().outcome


def test_a_new_ledger_does_not_overwrite_the_copy_of_the_one_before(tmp_path):
    Ledger(tmp_path).query("INSERT INTO approvals VALUES ('yes')")
    Ledger(tmp_path).trim()
    os.utime(tmp_path / "ledger.backup", (0, 0))
    (tmp_path / "ledger.sqlite").unlink()

    Ledger(tmp_path).trim()

    assert any(b"yes" in file.read_bytes() for file in tmp_path.glob("ledger.backup*"))
