"""Sabotage the gate itself: plant each kind of fault in a scratch checkout, and see that its check goes red."""

import time
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from redfirst.errors import RunnerError
from redfirst.ledger import Ledger
from redfirst.proof import withheld
from redfirst.proof.check import Options, set_up
from redfirst.proof.gates import plant_failure
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results, name_of
from redfirst.proof.split import Split
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot

_SCRIPT_LINT = "function redfirstPlanted(a) {\n  var unused = a == NaN;\n  debugger;\n}\n"
_SCRIPT_TYPE = 'export const redfirstPlanted: number = "text";\n'
# Valid syntax that any linter, or any type checker, objects to. Each is added at the end of a source file.
FAULTS = {
    "lint": {
        ".py": "import os, sys\nprint(redfirst_planted == None)\n",
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"), _SCRIPT_LINT),
        ".go": "func redfirstPlanted(a int) int {\n\ta = a\n\treturn a\n\treturn 0\n}\n",
        ".rs": "fn redfirst_planted(a: u8) -> bool {\n    let unused = 1;\n    a == a\n}\n",
        ".java": "class redfirst_planted { private int Unused; void F() { try { F(); } catch (Exception e) {} } }\n",
    },
    "type": {
        ".py": 'redfirst_planted: int = "text"\n',
        **dict.fromkeys((".ts", ".tsx"), _SCRIPT_TYPE),
        ".js": '/** @type {number} */\nconst redfirstPlanted = "text";\n',
        ".go": 'var RedfirstPlanted int = "text"\n',
        ".rs": 'pub const REDFIRST_PLANTED: u8 = "text";\n',
        ".java": 'class RedfirstPlanted { int value = "text"; }\n',
    },
}
TRIED_FILES = 3  # a checker may cover only part of the project


class Outcome(Struct):
    state: Literal["ok", "fault", "note"]
    text: str


def drill(repo: Repo, progress: Callable[[str], None]) -> Iterator[Outcome]:
    snapshot = Snapshot(repo)
    split = Split(repo, snapshot.tree, snapshot.tree)
    if not split.runners:
        yield Outcome("fault", "No test runner was found. Add tests, or set `commands.test` in .redfirst/config.toml")
        return
    bench, _ = set_up(split, snapshot, Ledger(repo.state), Options(fresh=True), time.monotonic(), progress)
    for runner in split.runners:
        with Lab(bench, runner) as lab:
            title = f"{runner.name} in {runner.folder}" if runner.folder else runner.name
            progress(f"Planting a failing assertion for {title}")
            try:
                yield _tests(lab, split, title)
                if lab.run(split.new).code and (hint := withheld.hint(snapshot.ignored, split.config.copy)):
                    yield Outcome("note", hint)
            except RunnerError as error:
                yield Outcome("fault", f"{title}: {error}")
            if runner is split.runners[-1]:  # as in a check
                for kind, command in (("lint", split.config.commands.lint), ("type", split.config.commands.type)):
                    progress(f"Planting a {kind} error")
                    yield _checker(lab, split, kind, command)


def _tests(lab: Lab, split: Split, title: str) -> Outcome:
    clean = lab.run(split.new)
    results = Results(clean.results)
    if not (planted := plant_failure(split.new, results)):
        last = "".join(clean.output.splitlines()[-1:])
        return Outcome("fault", f"{title}: there is no passing test to plant a failure in. The run ended with: {last}")
    test, overlay = planted
    run = lab.run(split.new, overlay=overlay)
    if not run.code or Results(run.results).outcome(test) != "failed":
        return Outcome("fault", f"{title}: the verify command stays green when {name_of(test)} fails")
    if clean.code:
        return Outcome("note", f"{title}: a planted failure is reported, but the verify command fails without it too")
    return Outcome("ok", f"{title}: goes red on a failing assertion in {name_of(test)}")


def _checker(lab: Lab, split: Split, kind: str, command: str) -> Outcome:
    if not command:
        return Outcome("note", f"{kind}: no command is configured, so the gate runs none. Set `commands.{kind}`")
    if lab.command(split.new, command).code:
        return Outcome("fault", f"{kind}: `{command}` fails with nothing planted")
    faults = FAULTS[kind]
    sources = [path for path in split.new.entries if path.endswith(tuple(faults)) and split.role(path) == "code"]
    if not sources:
        return Outcome("note", f"{kind}: not tried, since redfirst has no {kind} error to plant in this language")
    # Files that the command names come first.
    named = tuple(word.removeprefix("./") for word in command.split()[1:])
    for path in sorted(sources, key=lambda path: (not path.startswith(named), not path.startswith("src/")))[
        :TRIED_FILES
    ]:
        fault = faults["." + path.rpartition(".")[2]]
        if lab.command(split.new, command, {path: (split.new.read(path) or b"") + f"\n\n{fault}".encode()}).code:
            return Outcome("ok", f"{kind}: `{command}` goes red on a {kind} error in {path}")
    return Outcome("fault", f"{kind}: `{command}` stays green with a {kind} error in {path}")
