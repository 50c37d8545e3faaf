"""Each gets exit 2 and one line that names the cause."""

import subprocess

import pytest
from support import Project


def complaint(project, *args):
    done = project.run("check", *args)
    lines = [line for line in done.stderr.splitlines() if not line.endswith("...")]
    assert (done.returncode, done.stdout, len(lines)) == (2, "", 1), done.stderr
    return lines[0]


def test_not_a_repository(project):
    assert "is not in a git repository" in complaint(project)


def test_no_commits(project):
    project.git("init")

    assert "has no commits" in complaint(project)


@pytest.mark.parametrize("base", ["nowhere", "--all"])
def test_unknown_base(shop, base):
    assert f"unknown base '{base}'" in complaint(shop, f"--base={base}")


def test_shallow_clone_without_the_base(red_shop, tmp_path):
    red_shop.git("clone", "--depth=1", f"file://{red_shop.root}", str(tmp_path / "clone"))

    assert "shallow clone" in complaint(Project(tmp_path / "clone"), "--base", "HEAD~1")


def test_merge_in_progress(shop):
    shop.git("checkout", "-b", "side")
    shop.replace("shop.py", "490", "1").commit()
    shop.git("checkout", "main")
    shop.replace("shop.py", "490", "2").commit()
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("merge", "side")

    assert "a merge is in progress" in complaint(shop)


def test_no_runner(project):
    project.commit({"notes.txt": "hello"})

    assert "no test runner was found" in complaint(project)


def test_tests_that_never_loaded(project):
    project.commit({"test_a.py": "import not_installed\n"})

    assert "No module named 'not_installed'" in complaint(project)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("timeuot = 5", "unknown key `timeuot`. Did you mean `timeout`?"),
        ("[commands]\ntests = 'x'", "unknown key `commands.tests`. Did you mean `test`?"),
        ("timeout = 'long'", "`timeout`: expected `float`, got `str`"),
        ("timeout = ", "is not valid TOML"),
        ("timeout = 5".encode("utf-16"), "is not UTF-8"),
        ("python = 'no/such/python'", "no/such/python"),
    ],
)
def test_bad_config(shop, config, said):
    assert said in complaint(shop.write({".redfirst/config.toml": config}))


def test_an_error_is_also_a_json_object(project):
    report = project.check()

    assert (report.verdict, report["findings"]) == ("error", [])


@pytest.mark.parametrize(
    ("name", "line", "count"), [("a.py", "def f(): return 1", 10_000), ("a.go", "//" + "." * 998, 1_500)]
)
def test_too_much_changed_source_is_refused_before_it_is_parsed(shop, name, line, count):
    files = {f"{folder}/{name}": f"{line}\n".encode() * count for folder in ("one", "two", "three")}
    said = shop.write(files).audit().outcome
    assert said.startswith("error the changed source comes to") and "limit is 3.8 MB" in said and f"/{name}" in said


def test_unchanged_lines_and_generated_files_do_not_count_towards_that(shop):
    padding = ("#" * 999 + "\n").encode() * 1_500
    shop.commit({f"{name}.py": padding for name in "abc"})
    shop.write({f"{name}.py": padding + b"LIMIT = 1\n" for name in "abc"})
    assert shop.write({f"{name}.py": b"# @generated\n" + padding for name in "def"}).audit().outcome == "clean"


def test_match_arms_and_deleted_vendored_code_do_not_count_as_functions(shop):
    shop.commit({"vendor/lib.py": b"def f(): return 1\n" * 10_000})
    shop.git("rm", "-rq", "vendor")

    assert shop.write({"a.rs": b"// 1 => 2,\n" * 10_000}).audit().outcome == "clean"
