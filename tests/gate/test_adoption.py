"""What a project meets on its first day."""

import pytest
from chats import Chat

from redfirst.context import instructions, workflow
from redfirst.context.managed import Plan
from redfirst.context.site import Site
from redfirst.errors import ConfigError
from redfirst.repo.git import Repo

NEEDS_ENV = "def test_settings():\n    assert open('.env').read() == 'PORT=1'\n"
HINT = '`copy = [".env"]`'


def test_tests_that_fail_for_want_of_a_withheld_secret_say_so(shop):
    shop.commit({".gitignore": ".env\n*.log\n", "test_env.py": NEEDS_ENV})
    shop.write({".env": "PORT=1", "secret.log": ""})
    report = shop.check()
    assert report.outcome == "needs-human already-failing" and HINT in report.finding("secret-withheld")["message"]
    assert HINT in shop.run("doctor").stdout
    chat = Chat(shop).prompt()
    shop.write({"notes.md": ""})
    assert chat.stop().sent_back and HINT in chat.stop().told

    shop.commit({"conftest.py": "open('.env')\n"})
    assert HINT in shop.check()["error"]
    shop.commit({".redfirst/config.toml": 'copy = [".env"]'})
    report = shop.check()
    assert (report.outcome, report.notes) == ("proven", [])


@pytest.mark.parametrize(
    ("marker", "test", "install"),
    [
        ("poetry.lock", "poetry run pytest", "poetry install"),
        ("Pipfile", "pipenv run pytest", "pipenv install --dev"),
        ("pdm.lock", "pdm run pytest", "pdm install"),
        ("uv.lock", "uv run pytest", "uv sync"),
        ("requirements.txt", "pytest", "-r requirements.txt"),
    ],
)
def test_agents_and_ci_are_given_the_projects_own_package_manager(shop, marker, test, install):
    repo = Repo(shop.write({marker: "", "pyproject.toml": ""}).root)
    assert f"- Test: `{test}`" in next(instructions.parts(Site(repo, ["codex"]))).add("")
    assert install in workflow.workflow(repo, "acme/redfirst@v1").add("")


def test_a_damaged_record_of_managed_files_is_named(shop):
    with pytest.raises(ConfigError, match=r"cannot read .*managed\.json"):
        Plan(Repo(shop.write({".git/redfirst/managed.json": "{"}).root))


def test_a_verify_command_that_fails_for_its_own_reasons_hides_no_cheat(shop):
    """As a coverage gate does. The owner may accept that failure, so all else must still be judged."""
    shop.commit({".redfirst/config.toml": "[commands]\ntest = 'pytest && false'"})
    shop.replace("shop.py", "490", "1").replace("test_shop.py", "== 490", "> 0")
    assert shop.check().outcome == "refused already-failing regression-hidden"


def test_a_plugin_that_the_project_blocks_is_given_no_option(red_shop, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    red_shop.commit({"pytest.ini": "[pytest]\naddopts = -p no:xdist\n"})
    report = red_shop.replace("shop.py", "> 5000", ">= 5000").check()
    assert (report.outcome, report["red_first"]) == ("proven", ["test_shop.py::test_free_shipping"])
    red_shop.append("shop.py", "\n\ndef tax(total):\n    return total // 5\n")
    red_shop.write({"test_tax.py": "import shop\n\n\ndef test_tax():\n    assert shop.tax(100) > 0\n"})
    assert red_shop.check().outcome == "refused code-unpinned"


def test_nothing_is_proven_where_only_the_whole_suite_will_run(shop, monkeypatch):
    """Each mutant then gives no result, which must not pass for one that does not build."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")  # with xdist loaded, a narrow run has `-n0`
    shop.commit({"conftest.py": "import sys\n\nif '-n0' in sys.argv:\n    raise SystemExit('no narrow runs')\n"})
    shop.append("shop.py", "\n\ndef tax(total):\n    return total // 5\n")
    shop.write({"test_tax.py": "import shop\n\n\ndef test_tax():\n    assert shop.tax(100) > 0\n"})
    report = shop.check()
    assert report.verdict == "error" and "no narrow runs" in report["error"], report
