"""Start one agent headless: a host by name, or any shell command that takes its prompt on stdin."""

import contextlib
import json
import shutil
import tempfile
import time
from pathlib import Path

from redfirst import process
from redfirst.errors import RedfirstError
from redfirst.hosts.base import ROLE
from redfirst.hosts.headless import CLIENTS, Events, Said
from redfirst.ledger import Ledger
from redfirst.repo.git import Repo, clean_environment

READERS = ("spec", "review", "memory")
KEPT_LOGS = 200
_REDIRECT = 'log=$1; shift; exec "$@" <"$log/prompt.md" >"$log/output"'


def pick(given: str, option: str, *, other_than: str = "") -> str:
    """Another vendor's blind spots are other blind spots, so a reviewer is not the writer if that can be helped."""
    if given:
        return given
    installed = sorted(filter(shutil.which, CLIENTS), key=lambda name: name == other_than)
    if not installed:
        raise RedfirstError(f"none of {', '.join(CLIENTS)} is on PATH. Install one, or pass {option} COMMAND")
    return installed[0]


def ask(
    repo: Repo, task: str, agent: str, role: str, prompt: str, cwd: Path, deadline: float, resume: Said | None = None
) -> Said:
    """Its exit status is no verdict on its work. A failure to run at all is an error."""
    logs = repo.state / "logs"
    logs.mkdir(exist_ok=True)
    for old in sorted(logs.iterdir())[:-KEPT_LOGS]:
        shutil.rmtree(old, ignore_errors=True)
    log = Path(tempfile.mkdtemp(prefix=f"{time.strftime('%Y%m%d-%H%M%S')}-{role}-", dir=logs))
    (log / "prompt.md").write_text(prompt, "utf-8", errors="replace")
    env, command = clean_environment() | {ROLE: role, "PWD": str(cwd)}, ["sh", "-c", agent]
    if client := CLIENTS.get(agent):
        command = client.arguments(
            resume.session if resume else "", writes=role not in READERS, usage=str(log / "usage.json")
        )
        env |= client.reading_env if role in READERS else client.writing_env
    started = time.monotonic()
    command = ["sh", "-c", _REDIRECT, "sh", str(log), *command]
    done = process.run(command, cwd, env, expired=lambda: time.monotonic() > deadline)
    output = (log / "output").read_text("utf-8", errors="replace")
    said = client.parse(_events(output, log / "usage.json")) if client else Said(output)
    tokens = said.tokens
    if client and client.totals and tokens and resume and resume.tokens:
        tokens = (tokens[0] - resume.tokens[0], tokens[1] - resume.tokens[1])
    Ledger(repo.state).record_task(task, "agent", {"role": role}, agent, time.monotonic() - started, tokens)
    if done.timed_out:
        raise RedfirstError(f"{agent} ran out of time. Its work is kept, and its output is in {log}")
    if done.code:
        last = " ".join((done.output.strip() or said.text.strip() or "it printed nothing")[-300:].split())
        raise RedfirstError(f"{agent} exited with {done.code}: {last}. Its output is in {log}")
    return said


def _events(output: str, usage: Path) -> Events:
    events = []
    for text in [*output.split("\n"), usage.read_text("utf-8") if usage.exists() else ""]:
        with contextlib.suppress(ValueError):
            if isinstance(event := json.loads(text), dict):
                events.append(event)
    return events
