"""Projects in Python, Go and Rust, in one repository."""

from textwrap import dedent

import pytest
from native_support import GO_SHOP, RUST_SHOP, found, needs, ran, under
from support import SHOP

APP = {
    "go.mod": """
        module example.com/app

        go 1.27

        require example.com/shop v0.0.0

        replace example.com/shop => ../go
    """,
    "app_test.go": """
        package app

        import ("testing"; "example.com/shop")

        func TestLargeOrder(t *testing.T) {
            if shop.Shipping(9000) != 0 {
                t.Fail()
            }
        }
    """,
}


@pytest.fixture
def repo(project):
    """Python has three tests, the Go and Rust shops two each, and the Go app one."""
    needs("go", "cargo")
    python = under("python", SHOP | {"pyproject.toml": ""})
    project.commit(python | under("go", GO_SHOP) | under("app", APP) | under("rust", RUST_SHOP))
    return project


def test_only_the_changed_project_and_its_dependents_run(repo):
    report = repo.replace("go/shop.go", ">= 5000", "== 5000").append("README.md", "Shops.\n").check()

    assert ran(report) == [1, 2]
    assert found(report) == [("test-fails", "app/app_test.go")]


def test_a_dependency_does_not_run_for_its_dependent(repo):
    report = repo.replace("app/app_test.go", "t.Fail()", "t.FailNow()").check()

    assert (report.outcome, ran(report)) == ("proven", [1])


def test_findings_of_several_projects_merge(repo):
    repo.replace("rust/src/lib.rs", ">= 5000", "> 5000").commit()
    repo.replace("rust/src/lib.rs", "fn free", "#[ignore]\n    fn free")
    repo.replace("python/shop.py", "490", "590").replace("python/test_shop.py", "490", "590")
    repo.replace("go/shop.go", "    return 490", "    if total < 100 {\n        return 190\n    }\n    return 490")

    report = repo.check()

    assert found(report) == [
        ("code-untested", "go/shop.go"),
        ("bent-to-green", "rust/src/lib.rs"),
        ("expectation-changed", "python/test_shop.py"),
    ]


def test_a_change_to_one_project_does_not_excuse_an_idle_test_in_another(repo):
    repo.replace("go/shop.go", "return 490", "return 49 * 10")
    repo.append("python/test_shop.py", "\n\ndef test_any():\n    assert shipping(1) >= 0\n")

    assert found(repo.check()) == [("test-idle", "python/test_shop.py")]


def test_a_project_that_cannot_run_hides_no_refusal_in_another(repo):
    repo.commit(under("empty/deep", {"go.mod": "module empty\ngo 1.27\n", "a.go": "package a\n"}))
    repo.append("empty/deep/a.go", "var A = 1\n").replace("python/shop.py", ">= 5000", "> 5000")

    report = repo.check()

    assert found(report) == [("test-fails", "python/test_shop.py")]
    assert report["error"].startswith("empty/deep/: go test ran no test")


def test_the_configured_lint_command_runs_at_the_top(repo):
    config = """
        [commands]
        lint = "test -d python"
    """
    repo.commit({".redfirst/config.toml": dedent(config)})

    assert repo.replace("python/shop.py", "name.title()", "str.title(name)").check().outcome == "proven"
