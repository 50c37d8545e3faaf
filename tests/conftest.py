import os
import sys
import tempfile
from pathlib import Path

import pytest
from support import SHOP, Project

# Go's build cache would follow XDG_CACHE_HOME, and each test would compile the standard library again.
GO_CACHE = os.environ.get("GOCACHE") or str(Path(tempfile.gettempdir(), f"redfirst-go-build-{os.getuid()}"))


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's git settings, config or cache."""
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("GOCACHE", GO_CACHE)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # our own plugins would slow each start by a third
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in [name for name in os.environ if name.startswith(("PYTEST_XDIST", "GITHUB_", "GITLAB_"))]:
        monkeypatch.delenv(name)
    for name in ("CI", "VIRTUAL_ENV", "CONDA_PREFIX", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def shop(project):
    """A committed project whose tests pass."""
    project.commit(SHOP)
    return project


@pytest.fixture
def red_shop(shop):
    """The same with a committed bug, so that test_free_shipping fails."""
    shop.replace("shop.py", ">= 5000", "> 5000").commit()
    return shop
