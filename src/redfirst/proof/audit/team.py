"""Hold the changed lines to the team's own rules."""

from collections.abc import Iterator

from redfirst.errors import ConfigError
from redfirst.languages import MAX_SOURCE_BYTES
from redfirst.languages.base import shorten
from redfirst.model import Finding, Level
from redfirst.policy import checks
from redfirst.proof.split import Split


def audit_team_rules(split: Split) -> Iterator[Finding]:
    rules = list(_rules(split))
    changes = [c for c in split.changes if c.new and any(rule.covers(c.path) for rule in rules)]
    split.new.read_all(change.path for change in changes)
    # A file that only moved has no changed lines.
    moved = {change.old.id for change in split.changes if change.old and not change.new}
    for change in changes:
        text = split.new.text(change.path)
        if len(text) > MAX_SOURCE_BYTES or (change.new and change.new.id in moved):
            continue
        added = {line for hunk in change.hunks for line in hunk.new}
        for rule in (rule for rule in rules if rule.covers(change.path)):
            level: Level = "refused" if rule.severity == "error" else "note"
            fact = (rule.message or f"This breaks the rule {rule.id}").strip().rstrip(".")
            for first, last, code in rule.find(text):
                if not added.isdisjoint(range(first, last + 1)):
                    evidence = [("rule", rule.id), ("now", shorten(code, 200)), ("note", rule.note.strip())]
                    yield Finding("team-rule", level, change.path, first, fact, tuple(e for e in evidence if e[1]))


def _rules(split: Split) -> Iterator[checks.Check]:
    """The base's. A new rule is only tried for mistakes, so that a broken one is never merged."""
    for path in checks.files_in(split.new):
        if path in split.roles:
            checks.read(split.new, path)
    for path in checks.files_in(split.policy):
        try:
            yield from checks.read(split.policy, path)
        except ConfigError:
            if path not in split.roles:  # or else this change mends it
                raise
