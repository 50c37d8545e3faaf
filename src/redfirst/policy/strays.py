"""The tree check: writes outside the edit scope that got past the tool hook."""

import os
from collections.abc import Iterator

from redfirst.errors import ConfigError
from redfirst.model import Finding
from redfirst.policy.config import Config, parse_config
from redfirst.policy.scope import CONFIG_PATH, Scope
from redfirst.repo.trees import Tree


def strays(base: Tree, changed: list[str], granted: set[str], hook_files: list[str]) -> Iterator[Finding]:
    """By the base's lists, so that emptying one frees nothing."""
    try:
        config = parse_config(base.read(CONFIG_PATH))
    except ConfigError:  # `check` has reported it
        config = Config()
    ignore_case = os.path.exists(base.repo.root / ".GIT")

    def read(name: str) -> str:
        """A list that the base cannot give holds as it was mended. That change goes to a human."""
        text, now = base.text(name), base.repo.root / name
        if "\0" not in text:
            return text
        return now.read_text("utf-8-sig", "replace") if now.is_file() else ""

    scope = Scope(read, config.scope.allow, config.scope.ask, hook_files, ignore_case=ignore_case)
    if scope.problems:
        raise next(iter(scope.problems.values()))
    for path in changed:
        kind, why = scope.limit(path) or ("", "")
        if kind == "own":
            yield Finding("policy-changed", "needs-human", path, 1, "One of the gate's own files changed")
        elif kind == "ask" and path not in granted:
            yield Finding("ask-first", "needs-human", path, 1, f"It changed, and it {why}")
        elif kind in ("hidden", "denied", "outside"):
            yield Finding("out-of-scope", "refused", path, 1, f"It changed, and it {why}")
