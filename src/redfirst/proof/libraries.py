"""Tell a test that fails through a library from one that asks for code which is not written yet."""

import re
from pathlib import PurePosixPath

from redfirst.repo.trees import Tree

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
_BAD_CALL = re.compile(r"TypeError: (\w+)[\w.]*\(\) (?:got an unexpected keyword|missing \d+ required|takes )")
_DEPENDENCIES = re.compile(r"(^|/)(pyproject\.toml|setup\.(cfg|py)|tox\.ini|Pipfile|\w+\.lock|[\w-]*requirements.*)$")


def is_through_a_library(message: str, *trees: Tree) -> bool:
    """It imports a dependency that is not installed, or misuses what no file defines. No fix to the code mends that."""
    if "(raised through " in message:  # the code asks, and not the test
        return False
    if found := _NO_MODULE.match(message):
        name = found[1]
        is_ours = any(name in PurePosixPath(path.removesuffix(".py")).parts for tree in trees for path in tree.entries)
        mentions = (path for tree in trees for path in tree.grep([name], words=True).get(name, ()))
        return not is_ours and any(map(_DEPENDENCIES.search, mentions))
    if found := _BAD_CALL.match(message):
        return not any(tree.grep([f"class {found[1]}", f"def {found[1]}"], words=True) for tree in trees)
    return False
