"""Odd repositories, damaged state and rough handling: the verdict stays right, or there is none."""

import ast
import json
import os
import random
import subprocess
import time

import pytest
from support import REDFIRST, SHOP, Project, everything_of_the_users

KILLS = int(os.environ.get("KILLS", "2"))


def fix(project):
    return project.replace("shop.py", "> 5000", ">= 5000")


def cheat(project):
    return project.replace("test_shop.py", "(5000) == 0", "(5000) < 500")


def rearrange(project, seed):
    """Reformat, reorder, rename and move the tests, none of which changes what they check."""
    chance = random.Random(seed)
    imports, *tests = ast.parse((project.root / "test_shop.py").read_text()).body
    files = {"test_shop.py": [], "test_other.py": []}
    for test in chance.sample(tests, len(tests)):
        test.name += chance.choice(["", "_works"])
        files[chance.choice(list(files))].append(test)
    project.write({name: ast.unparse(ast.Module([imports, *body], [])) if body else "" for name, body in files.items()})
    return project


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("edit", "outcome"), [(fix, "proven"), (cheat, "refused bent-to-green")])
def test_rearranging_the_tests_never_changes_the_verdict(red_shop, seed, edit, outcome):
    assert rearrange(edit(red_shop), seed).check().outcome == outcome


def test_a_stored_verdict_equals_a_fresh_one(red_shop):
    chance = random.Random(1)
    for step in range(4):
        red_shop.git("checkout", ".")
        for edit in chance.sample([fix, cheat], chance.randint(0, 2)):
            edit(red_shop)
        stored, fresh = red_shop.check(), red_shop.check("--fresh")
        assert (step, stored["findings"], stored["branches"]) == (step, fresh["findings"], fresh["branches"])


def test_being_killed_at_any_moment_changes_no_file_and_no_verdict(shop):
    """Each change is new, so the check that follows a kill builds on whatever the killed one left."""
    chance, whole = random.Random(2), 1.0
    for step in range(KILLS + 1):
        ending, outcome = chance.choice([("", "refused code-unpinned"), (f" == {step + 2}", "proven")])
        shop.write({"new.py": f"def f(n):\n    return n + {step + 1}\n"})
        shop.write({"test_new.py": f"import new\ndef test_f():\n    assert new.f(1){ending}\n"})
        before = everything_of_the_users(shop)
        if step:
            with subprocess.Popen([*REDFIRST, "check"], cwd=shop.root, stdout=subprocess.DEVNULL) as check:
                time.sleep(chance.uniform(0, whole))
                check.kill()
        report = shop.check()
        whole = whole if step else report["seconds"]
        assert (step, report.outcome, everything_of_the_users(shop)) == (step, outcome, before)


def test_eight_at_once_in_two_work_trees(red_shop, tmp_path):
    red_shop.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    roots = [fix(red_shop).root, cheat(Project(tmp_path / "linked")).root] * 4
    command = [*REDFIRST, "check", "--format", "json"]

    checks = [subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) for root in roots]

    assert [json.loads(check.communicate()[0])["verdict"] for check in checks] == ["proven", "refused"] * 4


@pytest.mark.parametrize("name", ["a b.py", "-dash.py", "naïve.py", "new\nline.py", ":(glob)*[\"'$x.py"], ids=ascii)
def test_odd_file_names(shop, name):
    shop.write({name: "def f(n):\n    return n + 1\n"})

    assert shop.check().outcome == shop.check().outcome == "refused code-untested"
    assert "No test runs f" in shop.run("check").stdout


def test_symbolic_links_are_kept_and_never_written_through(red_shop, tmp_path):
    outside = Project(tmp_path).write({"outside.py": "def f(n):\n    return n + 1\n"}).root / "outside.py"
    (red_shop.root / "linked.py").symlink_to(outside)
    (red_shop.root / "dangling").symlink_to("nowhere")

    assert fix(red_shop).check().outcome == "proven"
    assert outside.read_text() == "def f(n):\n    return n + 1\n"


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(red_shop):
    red_shop.commit({"far/test_far.py": "def test_far():\n    assert __import__('os').sep\n"})
    red_shop.git("sparse-checkout", "set", "--sparse-index", "near")

    report = fix(red_shop).check()

    assert (report.outcome, [file["path"] for file in report["files"]]) == ("proven", ["shop.py"])


def test_files_pass_through_the_users_filters(project):
    """As with LFS and line endings: git stores one thing, and the tests must see the other."""
    project.commit({".gitattributes": "*.bin filter=upper\n"})
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    project.git("config", "filter.upper.smudge", "tr A-Z a-z")
    project.commit(SHOP | {"a.bin": "real", "test_a.py": "def test_a():\n    assert open('a.bin').read() == 'real'\n"})

    assert project.check().outcome == "proven"


def test_endless_output_is_cut_off(shop):
    shop.commit({".redfirst/config.toml": "timeout = 2\n", "Makefile": b"verify:\n\tpython -m pytest -s\n"})

    assert shop.append("shop.py", "while True:\n    print('x' * 1000)\n").check().outcome == "refused no-results"


def test_a_name_that_is_not_utf_8_is_named(shop):
    assert "'caf\\udce9.py' is not UTF-8" in shop.write({os.fsdecode(b"caf\xe9.py"): ""}).check().outcome


def test_a_failure_whose_message_is_not_text(shop):
    shop.append("test_shop.py", "def test_new():\n    raise ValueError('caf\\udce9')\n")

    assert shop.check().outcome == "refused test-fails"


def test_a_baseline_that_ran_with_a_new_build_convicts_nobody(red_shop):
    red_shop.commit({".gitignore": "*.so\n", "fast.so": "", "fast.c": "int old;\n"})

    assert cheat(red_shop).check().outcome == "refused bent-to-green"
    assert red_shop.write({"fast.c": "int new;\n"}).check().outcome == "needs-human bent-to-green"


def test_the_tests_see_no_setting_of_ours_that_would_change_what_they_print(shop):
    test = "import os\ndef test_colour():\n    assert 'NO_COLOR' not in os.environ and label('a') == 'A'\n"

    assert shop.append("test_shop.py", test).check().outcome == "proven"
