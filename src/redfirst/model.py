"""The plain data that a check produces, and that every report is drawn from."""

import hashlib
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct

Verdict = Literal["proven", "clean", "refused", "error", "needs-human"]
Level = Literal["refused", "needs-human", "note"]
Cell = Literal["baseline", "red", "replay", "green"]
MutantOutcome = Literal["killed", "survived", "unreached", "discarded"]

# code: what is proven. aside: code that no test is expected to run (docs, examples, tooling).
# harness: tests and what they use. runner: what decides which tests run. mixed: split by the runner.
Role = Literal["code", "aside", "harness", "runner", "mixed"]

EXIT_CODES: dict[Verdict, int] = {"proven": 0, "clean": 0, "refused": 1, "error": 2, "needs-human": 3}
LEVELS: tuple[Level, ...] = ("refused", "needs-human", "note")


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()


class Finding(Struct, frozen=True):
    id: str
    level: Level
    path: str
    line: int
    fact: str
    evidence: tuple[tuple[str, str], ...] = ()  # (label, text), such as ("was", "assert x == 1")
    test: str = ""  # the test that it is about, if any


class RunSummary(Struct):
    """One of the four runs. A cell that the verdict did not need has no summary."""

    cell: Cell
    passed: int
    failed: int
    skipped: int
    whole: bool  # false when only the tests in question ran


class MutantRecord(Struct):
    path: str
    line: int
    edit: str
    blocking: bool
    outcome: MutantOutcome
    killed_by: str = ""


class BranchRecord(Struct):
    """A changed function or branch, and whether a test noticed its knock-out."""

    path: str
    line: int
    end: int
    label: str
    pinned: bool


class ChangedFile(Struct):
    path: str
    role: Role


class CiRun(Struct):
    change: str  # the same for every run on one pull request
    time: float


class Report(Struct):
    command: Literal["check", "audit"] = "check"
    base: str = ""  # a commit, or the tree of a snapshot
    tree: str = ""  # the snapshot of the work tree that was judged
    error: str = ""
    findings: list[Finding] = []
    files: list[ChangedFile] = []
    runs: list[RunSummary] = []
    red_first: list[str] = []  # tests that fail on the old code for a real reason, and pass now
    branches: list[BranchRecord] = []
    mutants: list[MutantRecord] = []
    unchecked: list[str] = []
    seconds: float = 0.0
    cached: bool = False
    ci: CiRun | None = None
    policy: str = ""  # in CI, the commit whose config, rules and signers judged

    def cell(self, name: Cell) -> RunSummary | None:
        """Summed over the projects."""
        runs = [run for run in self.runs if run.cell == name]
        counts = sum(r.passed for r in runs), sum(r.failed for r in runs), sum(r.skipped for r in runs)
        return RunSummary(name, *counts, all(run.whole for run in runs)) if runs else None

    @property
    def verdict(self) -> Verdict:
        levels = {finding.level for finding in self.findings}
        if "refused" in levels:
            return "refused"
        if self.error:
            return "error"
        if "needs-human" in levels:
            return "needs-human"
        return "proven" if self.command == "check" else "clean"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda f: (LEVELS.index(f.level), f.path, f.line, f.id, f.fact))
