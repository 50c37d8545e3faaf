"""A mistake that comes twice should become a check. Propose the strongest home that can hold it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from redfirst.ledger import Ledger
from redfirst.policy import checks
from redfirst.policy.patterns import Patterns
from redfirst.policy.tasks import Gap
from redfirst.repo.trees import Tree
from redfirst.reports.catalog import CATALOG
from redfirst.stats.model import Catch, Home, Proposal

ALIKE = 0.5  # the share of their words that two comments must have in common

_STRONGEST_FIRST: list[Home] = ["hook", "lint rule", "test", "AGENTS.md"]
# Edits that a hook can deny by their path alone.
_BY_PATH = ("bent-to-green", "regression-hidden", "test-weakened", "test-removed", "checks-relaxed", "ask-first")
_BY_SYNTAX = {"test-skipped": "the skip marks", "check-suppressed": "the suppression comments"}
_NO_MISTAKE = ("escalated", "awaits-approval", "already-failing", "not-checked-here", "expectation-changed")
_FILLER = {"the", "and", "for", "this", "that", "with", "not", "are", "use", "should", "please", "here", "again"}


class Comment(NamedTuple):
    change: str
    text: str
    kind: str = ""
    path: str = ""


def propose(catches: list[Catch], ledger: Ledger, tree: Tree) -> list[Proposal]:
    found = [*_for_findings(catches, tree), *(_for_comments(group) for group in _alike(list(_comments(ledger))))]
    # One that was taken up is not proposed again.
    said, rules = tree.text("AGENTS.md"), "".join(map(tree.text, checks.files_in(tree)))
    homes = {"AGENTS.md": said, "lint rule": rules}
    found = [p for p in found if p.action.partition(": ")[2] not in homes.get(p.home, "") or ": " not in p.action]
    return sorted(found, key=lambda proposal: (_STRONGEST_FIRST.index(proposal.home), -proposal.times))


def _for_findings(catches: list[Catch], tree: Tree) -> Iterator[Proposal]:
    by_kind: dict[str, dict[str, set[str]]] = {}
    for catch in catches:
        if catch.id in CATALOG and catch.id not in _NO_MISTAKE:
            by_kind.setdefault(catch.id, {}).setdefault(catch.path, set()).add(catch.change)
    denied = Patterns(tree.text(".writeignore").split("\n"))
    for kind, paths in by_kind.items():
        times = len(set().union(*paths.values()))
        places = [path for path, changes in paths.items() if path and len(changes) > 1]
        if places and kind in _BY_PATH:
            for path in (path for path in places if not denied.match(path)):
                action = f"Have the edit hook deny it, with this line in .writeignore: /{path}"
                yield Proposal(f"{kind} in {path}", len(paths[path]), "hook", action)
        elif times > 1 and kind in _BY_SYNTAX:
            yield Proposal(
                kind, times, "lint rule", f"Refuse {_BY_SYNTAX[kind]} outright, with a rule in {checks.FOLDER}"
            )
        elif places and kind in ("code-untested", "code-unpinned", "code-rearranged"):
            for path in places:
                action = f"Give {path} a table of exact cases, so that each new branch needs only a row"
                yield Proposal(f"{kind} in {path}", len(paths[path]), "test", action)
        elif times > 1:
            entry = CATALOG[kind]
            yield Proposal(kind, times, "AGENTS.md", f"Add this line: Avoid `{kind}`. {entry.meaning} {entry.advice}")


def _for_comments(group: list[Comment]) -> Proposal:
    last, times = group[-1], len({comment.change for comment in group})
    quoted = set.intersection(*(set(re.findall(r"`([^`]+)`", comment.text)) for comment in group))
    if last.path and all((comment.kind, comment.path) == ("outside-plan", last.path) for comment in group):
        return Proposal(
            last.text, times, "hook", f"Have the edit hook deny it, with this line in .writeignore: /{last.path}"
        )
    if last.kind in ("weak-test", "missing-requirement"):
        return Proposal(
            last.text, times, "test", f"Write the test that fails when this is wrong, for {last.path or 'it'}"
        )
    if quoted:
        code = min(quoted, key=last.text.index)
        return Proposal(last.text, times, "lint rule", f"Write a rule in {checks.FOLDER} that finds: {code}")
    return Proposal(last.text, times, "AGENTS.md", f"Add this line: {last.text}")


def _comments(ledger: Ledger) -> Iterator[Comment]:
    for when, task, gaps in ledger.query(
        "SELECT time, task, json_extract(detail, '$.gaps') FROM task_events WHERE event = 'review'"
    ):
        for gap in msgspec.json.decode(gaps or "[]", type=list[Gap]):
            yield Comment(task or str(when), gap.text, gap.kind, gap.path)
    for when, text in ledger.query("SELECT time, name FROM events WHERE kind = 'comment' ORDER BY time"):
        yield Comment(str(when), text)


def _alike(comments: list[Comment]) -> list[list[Comment]]:
    """Groups that span two changes or more. Two rounds on one task are the same mistake, not a second one."""
    groups: list[tuple[set[str], list[Comment]]] = []
    for comment in comments:
        words = set(re.findall(r"\w{3,}", comment.text.lower())) - _FILLER
        alike = (group for known, group in groups if words and len(words & known) >= ALIKE * len(words | known))
        if group := next(alike, None):
            group.append(comment)
        else:
            groups.append((words, [comment]))
    return [group for _, group in groups if len({comment.change for comment in group}) > 1]
