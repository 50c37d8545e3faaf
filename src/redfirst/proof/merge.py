"""Fold the audit's findings into those of the runs, so that each test is spoken of once."""

from collections.abc import Iterable

from msgspec.structs import replace

from redfirst.languages.base import Test
from redfirst.model import LEVELS, Finding
from redfirst.proof.harness_change import HarnessChange

# What the audit says of a test is evidence for what the runs say of it.
_OF_A_TEST = (
    "test-weakened",
    "test-removed",
    "test-skipped",
    "failure-swallowed",
    "subject-mocked",
    "expectation-changed",
)


def merge(from_runs: Iterable[Finding], from_audit: Iterable[Finding], harness: HarnessChange) -> list[Finding]:
    merged = [_behind_a_warning(finding, harness) for finding in dict.fromkeys(from_runs)]
    lead = {finding.test: at for at, finding in enumerate(merged) if finding.test and finding.level != "note"}
    explained = set()
    for finding in from_audit:
        at = lead.get(finding.test) if finding.id in _OF_A_TEST else None
        if at is None or LEVELS.index(finding.level) < LEVELS.index(merged[at].level):
            merged.append(finding)
        elif finding.id == "test-skipped" and merged[at].id == "test-weakened":
            merged[at] = finding
        elif merged[at].id != "test-fails" and finding.evidence:
            evidence = tuple(dict.fromkeys([*finding.evidence, *merged[at].evidence]))
            merged[at] = replace(merged[at], path=finding.path, line=finding.line, evidence=evidence)
            explained.add(at)
    for key, at in lead.items():
        if at not in explained and merged[at].id != "test-fails" and (heirs := harness.successors.get(key)):
            merged[at] = _side_by_side(merged[at], harness.old.tests[key], harness.new.tests[heirs[0]])
    return merged


def _behind_a_warning(finding: Finding, harness: HarnessChange) -> Finding:
    """The old test stopped at the deprecation, so replay says nothing of the values that it expected."""
    if finding.id != "deprecation" or not harness.expects_otherwise(finding.test):
        return finding
    return replace(
        finding, id="expectation-changed", level="needs-human", fact=f"{finding.fact}, and its values changed"
    )


def _side_by_side(finding: Finding, old: Test, new: Test) -> Finding:
    def claims(test: Test) -> dict[tuple[str, ...], tuple[int, str]]:
        found: dict[tuple[str, ...], tuple[int, str]] = {(row,): (test.line, row) for row in test.rows}
        return found | {(a.subject, a.relation, a.expected): (a.line, a.text) for a in test.assertions}

    before, after = claims(old), claims(new)
    was = [("was", text) for claim, (_, text) in before.items() if claim not in after][:3]
    now = [place for claim, place in after.items() if claim not in before][:3]
    evidence = (*was, *(("now", text) for _, text in now), *finding.evidence)
    return replace(finding, line=now[0][0] if now else finding.line, evidence=tuple(dict.fromkeys(evidence)))
