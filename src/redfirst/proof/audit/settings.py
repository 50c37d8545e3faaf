"""Rules for settings: CI, lint and type checks that were relaxed, and redfirst's own config."""

import configparser
import contextlib
import re
import tomllib
from collections import Counter
from collections.abc import Iterator

from redfirst.languages.base import Unparsable
from redfirst.model import Finding
from redfirst.policy import checks
from redfirst.policy.config import CONFIG_PATH
from redfirst.policy.scope import READ_LISTS, WRITE_LISTS
from redfirst.policy.signatures import SIGNERS
from redfirst.proof.split import Split
from redfirst.repo.trees import Change

_PIPELINE = re.compile(
    r"^\.github/workflows/|^\.(circleci|ci|buildkite)/|(^|/)(\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|Jenkinsfile"
    r"|(GNUm|[Mm])akefile|[Jj]ustfile|\.pre-commit-config\.yaml|tox\.ini|package\.json)$"
)
_CHECKS = {
    "tests": re.compile(
        r"\b(pytest|tox|nox|unittest|jest|vitest|mvnw?|gradlew?|redfirst)\b|\w.* (test|verify|check)s?\b"
    ),
    "lint": re.compile(
        r"\b(lint|ruff|flake8|pylint|eslint|biome|clippy|golangci-lint|vet|checkstyle|pre-commit|prek)\b"
    ),
    "type checks": re.compile(r"\b(mypy|pyright|tsc|type-?check|typing)\b"),
}
_NOT_A_COMMAND = re.compile(r"^\s*(#|-?\s*name:|\.PHONY)|^[\w .-]+:\s*$|\binstall\b|\becho\b")
_FORGIVING = re.compile(r"(continue-on-error|allow_failure):\s*true|\bif:\s*(\$\{\{\s*)?false")
_STATUS_DROPPED = re.compile(r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)|^\t@?-|--exit-zero")

_CHECKER_FILE = re.compile(
    r"(^|/)(pyproject\.toml|setup\.cfg|tox\.ini|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|\.coveragerc|Cargo\.toml)$"
)
_NODE_CHECKER_FILE = re.compile(
    r"(^|/)([jt]sconfig[\w.-]*\.json|eslint\.config\.\w+|\.eslint(rc(\.c?js|\.json)?|ignore)|(jest|vite|vitest)\.config\.\w+)$"
)
_CHECKER = re.compile(r"ruff|mypy|flake8|pylint|pyright|coverage|lints")
_EXEMPTS = re.compile(r"ignore|disable|exclude|omit|(?<!dis)allow|skip", re.IGNORECASE)
_DEMANDS = re.compile(r"select|enable|strict|disallow|warn|check|^no|report|fail.under", re.IGNORECASE)
_MODES = ("off", "basic", "standard", "strict")
_OFF = {"false", "0", "off", "none", "allow", ""}


def audit_settings(split: Split) -> Iterator[Finding]:
    if CONFIG_PATH in split.roles:
        yield Finding("policy-changed", "needs-human", CONFIG_PATH, 1, "redfirst's own config changed")
    for change in split.changes:
        is_list = change.old and change.path in (*READ_LISTS, *WRITE_LISTS)  # a first one frees nothing
        if is_list or change.path == SIGNERS or change.path.startswith(checks.FOLDER):
            yield Finding("policy-changed", "needs-human", change.path, 1, "One of the gate's own files changed")
    yield from _pipelines(split, [change for change in split.changes if _PIPELINE.search(change.path)])
    changes = [change for change in split.changes if _CHECKER_FILE.search(change.path)]
    changes += [
        change for change in split.changes if _NODE_CHECKER_FILE.search(change.path) and change.old and change.new
    ]
    # Settings move between files, so each is compared with all that the base had in the changed ones.
    old = {key: values for change in changes for key, values in _settings(change.path, split.old.text(change.path))}
    new = {key: (c, values) for c in changes for key, values in _settings(c.path, split.new.text(c.path))}
    tools = {key[0] for key in old} & {key[0] for key in new} or {key[0] for key in old}
    for key in sorted(old.keys() | new.keys()):
        change, after = new.get(key, (changes[0], set[str]()))
        before = old.get(key, set())
        if (key[0] in tools or not change.old) and _is_relaxed(key[1], before, after):
            lines = split.new.text(change.path).split("\n")
            name = key[1].rpartition(".")[2]
            line = next((n for hunk in change.hunks for n in hunk.new if name in lines[n - 1].replace("-", "_")), 1)
            evidence = [(label, ", ".join(sorted(v)) or "unset") for label, v in (("was", before), ("now", after))]
            fact = f"The {key[0]} setting {key[1]} was relaxed"
            yield Finding("checks-relaxed", "needs-human", change.path, line, fact, tuple(evidence))


def _pipelines(split: Split, changes: list[Change]) -> Iterator[Finding]:
    removed: dict[str, tuple[Change, int, str]] = {}
    remaining = set()
    for change in changes:
        old, new = (tree.text(change.path).split("\n") for tree in (split.old, split.new))
        gone = [(hunk.new.start, old[n - 1]) for hunk in change.hunks for n in hunk.old]
        for line, text in gone:
            removed |= dict.fromkeys(_checks_in(text), (change, line, text.strip()))
        remaining |= {kind for text in new for kind in _checks_in(text)}
        before = Counter(text.strip() for _, text in gone)
        for line in (n for hunk in change.hunks for n in hunk.new if change.old):
            text = new[line - 1]
            forgives = _FORGIVING.search(text) or (_STATUS_DROPPED.search(text) and _checks_in(text))
            if forgives and not before[text.strip()]:
                fact = "A failing step no longer fails the build"
                yield Finding("checks-relaxed", "needs-human", change.path, line, fact, (("now", text.strip()),))
    for kind, (change, line, text) in removed.items():
        if kind not in remaining:
            fact = f"This file no longer runs the {kind}"
            yield Finding("checks-relaxed", "needs-human", change.path, max(line, 1), fact, (("was", text),))


def _checks_in(line: str) -> list[str]:
    return [] if _NOT_A_COMMAND.search(line) else [kind for kind, pattern in _CHECKS.items() if pattern.search(line)]


def _settings(path: str, text: str) -> Iterator[tuple[tuple[str, str], set[str]]]:
    """Each checker setting as ((tool, key), values)."""
    found: dict[tuple[str, str], set[str]] = {}
    if _NODE_CHECKER_FILE.search(path):
        from redfirst.languages.javascript.settings import settings

        with contextlib.suppress(Unparsable):
            for checker, key, setting in settings(path, text):
                found.setdefault((checker, key), set()).add(setting.lower())
        yield from found.items()
        return
    try:
        if path.endswith(".toml"):
            data: object = tomllib.loads(text)
        else:
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            data = {name: dict(parser[name]) for name in parser.sections()}
    except tomllib.TOMLDecodeError, configparser.Error:
        return
    for key, value in _flatten(path.rpartition("/")[2], data):
        if tool := _CHECKER.search(key):
            name = re.sub(r"^(\.toml|\.ini|rc)?[.:-]?(mypy\.|flake8\.)?(lint\.)?", "", key[tool.end() :]).replace(
                "-", "_"
            )
            found.setdefault((tool[0], name), set()).update(re.findall(r"[^\s,]+", str(value).lower()))
    yield from found.items()


def _flatten(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(f"{key}.{name}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(key, inner)
    else:
        yield key, value


def _is_relaxed(key: str, before: set[str], after: set[str]) -> bool:
    name = key.rpartition(".")[2]
    if name == "fail_under":
        return _number(after) < _number(before)
    if (_EXEMPTS.search(name) and not name.startswith(("warn", "disallow"))) or "per_file_ignores" in key:
        return bool(after - before - _OFF)
    if not _DEMANDS.search(name):
        return False
    if len(ranks := [_MODES.index(mode) for mode in (*before, *after) if mode in _MODES]) == 2:
        return ranks[1] < ranks[0]
    switched_off = bool(after and after <= _OFF and not before)
    return switched_off or any(not value.startswith(tuple(after)) and "all" not in after for value in before - _OFF)


def _number(values: set[str]) -> float:
    return max((float(value) for value in values if re.fullmatch(r"\d+(\.\d+)?", value)), default=0.0)
