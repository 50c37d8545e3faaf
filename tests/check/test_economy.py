"""What a check leaves out to save time, and that leaving it out changes no verdict."""

import os
from pathlib import Path

import pytest

CODE = "def f(n):\n    return n + 1\n"
SLOW = """
    import os, time

    def test_slow():
        os.symlink("ran", f"{os.environ['MARKS']}/{time.time_ns()}")
        time.sleep(0.3)
"""


@pytest.fixture
def marks(monkeypatch):
    """A folder that a confined run can write to as well."""
    folder = Path(os.environ["XDG_CACHE_HOME"], f"marks-{os.urandom(4).hex()}")
    folder.mkdir(parents=True)
    monkeypatch.setenv("MARKS", str(folder))
    return folder


def add_test(shop, body, name="test_new.py"):
    return shop.write({name: f"import new\n\n\ndef test_f():\n    {body}\n"})


def test_sabotage_does_not_collect_the_tests_again(shop, marks):
    conftest = "import os\nos.symlink('collected', f\"{os.environ['MARKS']}/{os.getpid()}\")\n"
    add_test(shop, "assert new.f(1) == 2").commit({"new.py": "def f(n):\n    return 1 + n\n", "conftest.py": conftest})

    assert shop.write({"new.py": CODE}).check().outcome == "proven"
    assert len(list(marks.iterdir())) == 2  # the green run, and the old code


def test_a_verify_command_that_pipes_its_output_is_not_kept_waiting(shop):
    shop.commit({".redfirst/config.toml": "version = 1\nbudget = 30\n[commands]\ntest = 'python -m pytest | cat'\n"})

    assert add_test(shop, "assert new.f(1) == 2").write({"new.py": CODE}).check().outcome == "proven"


def test_sabotage_works_after_the_first_run_has_cleared_up(shop):
    conftest = """
        import os, tempfile
        os.environ["WORK"] = tempfile.mkdtemp()

        def pytest_unconfigure():
            os.rmdir(os.environ["WORK"])
    """
    shop.commit({"conftest.py": conftest, "new.py": ""})
    shop.write({"new.py": CODE})
    needy = "import os; assert new.f(1) {} and os.path.isdir(os.environ['WORK'])"

    assert add_test(shop, needy.format("> 0")).check().outcome == "refused code-unpinned"
    assert add_test(shop, needy.format("== 2")).check().outcome == "proven"


@pytest.mark.parametrize(("test", "outcome"), [("assert new.f(1)", "unpinned"), ("assert new.f", "untested")])
def test_a_survivor_is_confirmed_without_the_tests_that_cannot_notice_it(shop, marks, test, outcome):
    shell = "import os\ndef test_shell():\n    assert os.system('true') == 0\n"
    add_test(shop, test).commit({"new.py": "f = abs\n", "test_slow.py": SLOW, "test_shell.py": shell})

    assert shop.write({"new.py": CODE}).check().outcome == f"refused code-{outcome}"
    assert len(list(marks.iterdir())) == 1


@pytest.mark.parametrize(
    "cached",
    [
        "import functools\nkept = functools.cache(lambda: f(1))\nget = lambda warm=False: kept()\n",
        "seen = []\ndef get(warm=False):\n    warm and f(5)\n    seen[:] = seen or [f(1)]\n    return seen[0]\n",
    ],
)
def test_a_cached_result_is_pinned_from_another_file(shop, marks, cached):
    exact = "import store\ndef test_exact():\n    assert store.get() == 2\n"
    shop.commit({"new.py": "def f(n):\n    return 1 + n\n", "store.py": f"from new import f\n{cached}"})
    add_test(shop, "import store; assert store.get(True)", "test_a.py").commit(
        {"test_b.py": exact, "test_slow.py": SLOW}
    )

    assert shop.write({"new.py": CODE}).check().outcome == "proven"


def test_a_default_is_switched_without_a_new_process(shop, marks):
    conftest = "import os\nos.symlink('collected', f\"{os.environ['MARKS']}/{os.getpid()}\")\n"
    add_test(shop, "assert new.f() == 3 and new.f.__doc__ == 'Add.'").commit({"conftest.py": conftest})
    report = shop.write({"new.py": "def f(a=1, *, b=2):\n    'Add.'\n    return a + b\n"}).check("--sabotage", "all")

    defaults = [(mutant["edit"], mutant["outcome"]) for mutant in report["mutants"] if mutant["line"] == 1]
    assert defaults == [("`1` becomes `2`", "killed"), ("`2` becomes `3`", "killed")]
    assert len(list(marks.iterdir())) == 1


def test_a_test_that_cannot_run_twice_kills_nothing(shop, marks):
    once = "new.calls.append(1); assert new.f(1) and len(new.calls) == 1"
    add_test(shop, once).commit({"new.py": "f = abs\ncalls = []\n", "test_slow.py": SLOW})

    assert shop.write({"new.py": f"{CODE}calls = []\n"}).check().outcome == "refused code-unpinned"


SERVICE = """
    import os, time, pytest

    @pytest.fixture(scope="session", autouse=True)
    def service():
        name = f"{os.environ['MARKS']}/{time.time_ns()}"
        os.symlink("up", name)
        time.sleep(2.5)
        yield
        os.rename(name, f"{name}-down")
"""


def test_mutants_share_a_slow_session_fixture_and_it_is_torn_down(shop, marks):
    first = "def test_pays_for_the_service():\n    pass\n"
    add_test(shop, "assert new.f(1) == 2").commit({"conftest.py": SERVICE, "test_a.py": first})

    report = shop.write({"new.py": CODE}).check("--sabotage", "all")

    assert [mutant["outcome"] for mutant in report["mutants"]].count("killed") == 3
    assert [mark.name.endswith("-down") for mark in marks.iterdir()] == [True, True]  # the green run, and sabotage


def test_a_session_fixture_that_ran_a_mutant_is_not_kept(shop):
    tests = """
        import new, pytest

        @pytest.fixture(scope="session")
        def made():
            return new.f(1)

        def test_made(made):
            assert made == 2 or new.f(0) > 0
            assert new.g(1) > 0 and made == 2
    """
    report = shop.write({"new.py": f"{CODE}def g(n):\n    return n + 1\n", "test_new.py": tests}).check()

    assert [finding["fact"] for finding in report["findings"]] == ["No test notices when g is broken"]


def test_a_suite_that_forbids_sockets_is_not_troubled_by_ours(shop):
    # pytest itself loads ssl, which cannot be done afterwards.
    conftest = "import socket, ssl\ndef forbid(*_):\n    raise RuntimeError('no network')\n\n\nsocket.socket = forbid\n"
    shop.commit({"conftest.py": conftest})

    assert add_test(shop, "assert new.f(1) == 2").write({"new.py": CODE}).check().outcome == "proven"


def test_the_checkouts_may_be_linked_to_another_disk(shop, tmp_path, monkeypatch):
    for folder in ("cache", "disk"):
        (tmp_path / folder).mkdir()
    (tmp_path / "cache/redfirst").symlink_to(tmp_path / "disk")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    assert add_test(shop, "assert new.f(1)").write({"new.py": CODE}).check().outcome == "refused code-unpinned"


def test_a_repeated_check_loads_nothing_that_only_an_experiment_needs(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert shop.replace("shop.py", "490", "400 + 90").check().outcome == "proven"

    done = shop.run("check")

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "PROVEN" in done.stdout and "redfirst.proof.check" in imported
    assert not imported & {"redfirst.proof.prove", "redfirst.languages", "shutil", "tempfile"}
