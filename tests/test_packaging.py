import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

TOP = Path(__file__).parent.parent


def test_all_that_is_imported_is_a_declared_dependency():
    """The development tools bring packages of their own, which a user's install lacks."""
    project = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
    declared = {
        re.match(r"[\w-]+", one)[0] for one in project["dependencies"] + project["optional-dependencies"]["mcp"]
    }
    files = (file for file in (TOP / "src").rglob("*.py") if "inject" not in file.parts)
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    outside = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"redfirst"}
    providers = packages_distributions()

    assert [name for name in outside if providers[name][0].lower().replace("_", "-") not in declared] == []
