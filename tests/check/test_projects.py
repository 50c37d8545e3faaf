"""Projects as people really lay them out, install them and save them."""

import os
import subprocess
import sys
import sysconfig
from textwrap import dedent

import pytest
from support import SHOP, Project

FINDER = """
import importlib.machinery, importlib.util, os, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name.startswith("shop."):  # as the finder of setuptools does
            return importlib.machinery.PathFinder.find_spec(name, [os.path.dirname({path!r})])
        return importlib.util.spec_from_file_location(name, {path!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


def make_environment(folder):
    """A real venv that borrows pytest from ours. Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/python*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return site


@pytest.mark.parametrize("install", ["path", "finder", "link", "copy"])
def test_the_scratch_code_loads_however_the_project_is_installed(project, install):
    code = project.root / "src/shop/__init__.py"
    buggy = SHOP["shop.py"].replace(">=", ">")
    project.commit({"src/shop/__init__.py": buggy, "tests/test_shop.py": SHOP["test_shop.py"], ".gitignore": ".venv"})
    project.replace("src/shop/__init__.py", ">", ">=")
    site = make_environment(project.root / ".venv")
    if install == "path":
        (site / "shop.pth").write_text(str(project.root / "src"))
    elif install == "finder":
        (site / "shop_finder.py").write_text(FINDER.format(path=str(code)))
        (site / "shop.pth").write_text("import shop_finder")
    elif install == "link":
        (site / "shop").symlink_to(code.parent)
    else:
        Project(site).write({"shop/__init__.py": code.read_text()})

    report = project.check()

    assert (report.outcome, report["red_first"]) == ("proven", ["tests/test_shop.py::test_free_shipping"])


def test_the_old_code_does_not_find_a_new_module_through_an_editable_install(project):
    project.commit({"shop/__init__.py": "", "tests/test_old.py": "def test_old():\n    pass\n", ".gitignore": ".venv"})
    site = make_environment(project.root / ".venv")
    (site / "shop_finder.py").write_text(FINDER.format(path=str(project.root / "shop/__init__.py")))
    (site / "shop.pth").write_text("import shop_finder")
    project.write({"shop/new.py": "RATE = 1\n", "shop/__init__.py": "def f():\n    return 2\n"})
    project.write({"tests/test_old.py": "import shop.new\ndef test_old():\n    assert shop.f() == 2\n"})

    assert project.check().outcome == "proven"


def test_a_conda_environment_is_found_by_its_name(shop, tmp_path):
    (make_environment(tmp_path / "envs/shop") / "only_here.py").touch()
    Project(tmp_path).write({".conda/environments.txt": f"{tmp_path}/envs/shop\n"})
    shop.append("test_shop.py", "import only_here\n").commit({"environment.yml": "name: shop\n"})

    assert shop.check(env=os.environ | {"HOME": str(tmp_path)}).outcome == "proven"


def test_a_verify_target_that_installs_is_not_run(shop, tmp_path):
    shop.commit({"Makefile": f"verify:\n\ttouch {tmp_path}/ran\n\tpip install -e .\n\tpytest\n".encode()})

    assert shop.check().outcome == "proven"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("test:\n\tA=1 absent-tool run -m pytest\n", "", "proven"),
        ("test:\n\tabsent-tool .\n\tpytest --doctest-modules\n", "", "refused"),
        ("test:\n\tcd . && pytest && false\n", "", "needs-human"),
        ("verify:\n\tabsent-tool run -m pytest\n", "", "needs-human"),
        ("test:\n\tpytest\n", "\tabsent-tool .\n", "refused"),
    ],
)
def test_a_guessed_target_is_passed_over_if_it_already_needed_an_absent_tool(shop, before, after, verdict):
    shop.commit({"Makefile": before.encode()})

    assert (
        shop.write({"Makefile": (before + after).encode()}).write({"a.py": '""">>> 1\n2\n"""\n'}).check().verdict
        == verdict
    )


def test_sabotage_calls_pytest_as_the_verify_command_does(project):
    files = {"lib/shop.py": SHOP["shop.py"].replace(">=", ">"), "tests/test_shop.py": SHOP["test_shop.py"]}
    project.commit(files | {"Makefile": b"verify:\n\tPYTHONPATH=lib pytest tests\n"})

    report = project.replace("lib/shop.py", ">", ">=").check()

    assert (report.outcome, [branch["pinned"] for branch in report["branches"]]) == ("proven", [True, True])


def test_xdist(red_shop, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    red_shop.commit({"pytest.ini": "[pytest]\naddopts = -n 2\n"})
    report = red_shop.replace("shop.py", "> 5000", ">= 5000").check()

    assert (report.outcome, len(report["branches"]), report["runs"][-1]["passed"]) == ("proven", 2, 3)


def test_any_runner_through_junit(project):
    script = """
        . ./price.sh
        [ "$(price)" = 5 ] || failure='<failure message="expected 5"/>'
        echo "<testsuite><testcase classname='shop' name='price'>$failure</testcase></testsuite>" > "$1"
        [ -z "$failure" ]
    """
    config = "[commands]\ntest = 'sh tests/run.sh {junit}'\n"
    project.commit({"price.sh": "price() { echo 4; }\n", "tests/run.sh": script, ".redfirst/config.toml": config})

    assert project.replace("tests/run.sh", "= 5", "= 4").check().outcome == "refused bent-to-green"
    project.git("checkout", ".")
    report = project.replace("price.sh", "4", "5").check()
    assert (report.outcome, report.notes) == ("proven", [])
    assert report["unchecked"] == ["price.sh: redfirst cannot read it, so it had no audit and no knock-outs"]


def test_python_code_is_sabotaged_through_a_junit_command(shop):
    shop.commit({".redfirst/config.toml": "[commands]\ntest = 'python -m pytest --junitxml={junit}'\n"})

    assert shop.append("shop.py", "def new(n):\n    return n\n").check().outcome == "refused code-unpinned"


def test_only_the_affected_project_of_a_monorepo_runs(project):
    project.write({f"good/{name}": text for name, text in SHOP.items()} | {"good/pyproject.toml": ""})
    project.commit({"bad/pyproject.toml": "", "bad/test_bad.py": "def test_bad():\n    assert 0\n"})

    assert project.replace("good/shop.py", "name.title()", "str.title(name)").check().outcome == "proven"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_source_as_people_save_it(shop, save):
    code = save(dedent("def f(n):\n    café = 'é'; return n + 1\n"))
    test = "from new import f\ndef test_f():\n    assert f(1) {}\n"

    assert (
        shop.write({"new.py": code, "test_new.py": save(test.format("> 0"))}).check().outcome == "refused code-unpinned"
    )
    assert shop.write({"test_new.py": save(test.format("== 2"))}).check().outcome == "proven"


def test_the_base_is_the_merge_base_on_a_branch_and_in_a_subfolder(red_shop):
    red_shop.git("checkout", "-b", "work")
    red_shop.replace("test_shop.py", "(5000)", "(5001)").commit({"docs/a.md": ""})

    assert red_shop.check(cwd=red_shop.root / "docs").outcome == "refused bent-to-green"


def test_a_linked_work_tree(red_shop, tmp_path):
    red_shop.git("worktree", "add", str(tmp_path / "linked"))

    assert Project(tmp_path / "linked").replace("shop.py", "> 5000", ">= 5000").check().outcome == "proven"


def test_a_test_target_that_walks_through_interpreters_is_not_taken_for_verify(shop):
    shop.commit({"Makefile": b"test:\n\tpython3.0 -m pytest\n\tpython3.1 -m pytest\n"})

    assert shop.check().outcome == "proven"


def test_settings_that_stop_at_the_first_failure_hide_no_result(red_shop):
    red_shop.commit({"pytest.ini": "[pytest]\naddopts = --stepwise -x\n"})

    assert red_shop.replace("test_shop.py", "(5000) == 0", "(5000) >= 0").check().outcome == "refused bent-to-green"
