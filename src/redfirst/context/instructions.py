"""Our block of AGENTS.md, and the import of it for hosts that read another file."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from redfirst.context import pages
from redfirst.context.parts import MARKDOWN, Part, block
from redfirst.context.site import Site
from redfirst.errors import ConfigError, RunnerError
from redfirst.proof.split import Split
from redfirst.repo.git import Repo
from redfirst.repo.snapshot import Snapshot
from redfirst.runners import managers
from redfirst.runners.base import Runner

FILE = "AGENTS.md"
IMPORTERS = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}
_BARE_COMMANDS = {"go test": "go test ./...", "command": ""}  # where the runner's name is not its command
_DONE = """
## Done means

- `redfirst check` says `proven`. Run it before you say that you are done.
- Each change of behaviour has a test that fails without it. Write that test first, and see it fail.
- Never weaken, skip, mock out or delete a test to get green. If a test is wrong or you cannot finish, run
  `redfirst escalate "why"` and stop.

## Ask first

- Before you edit CI workflows, test runner settings or lock files{more}.
- When the request can be read in two ways that need different code.
"""


def current(repo: Repo) -> Split:
    tree = Snapshot(repo).tree
    return Split(repo, tree, tree)


def parts(site: Site) -> Iterator[Part]:
    if not (site.repo and site.hosts and site.wants(FILE)):
        return
    yield part(FILE, _text(current(site.repo), site.choices["notes"]))
    for host, name in IMPORTERS.items():
        if host in site.hosts and not _has_it(site, name):
            yield part(name, f"@{FILE}")


def part(name: str, body: str = "") -> Part:
    return block(name, "instructions" if name == FILE else "import", body, comment=MARKDOWN, sealed=True)


def _text(split: Split, notes: list[str]) -> str:
    given, lines = split.config.commands, []
    tests = {r.folder: r.verify_command() or _bare_command(r, split) for r in reversed(split.runners)}
    tests = {"": given.test.replace("{junit}", "junit.xml")} if given.test else tests
    for folder, command in sorted(tests.items())[:6]:
        lines += [f"- Test{f' in `{folder}`' * bool(folder)}: `{command}`"] * bool(command)
    checks = [given.lint, given.type]
    for runner in () if any(checks) else split.runners:
        # Only the project's own commands, which read the same on every machine and need no toolchain to find.
        with suppress(RunnerError):
            checks += [command for command in runner.lint_commands() if not runner.folder and "{files}" not in command]
    if checks := [f"`{command}`" for command in dict.fromkeys(checks) if command]:
        lines.append(f"- Lint and types: {', '.join(checks)}")
    more = "".join(f", or `{pattern}`" for pattern in split.config.scope.ask if not pattern.startswith("!"))
    sections = ["## Commands\n\n" + "\n".join(lines)] * bool(lines) + [_DONE.format(more=more).strip()]
    sections += ["## What the code does not tell\n\n" + "\n".join(f"- {note}" for note in notes)] * bool(notes)
    return "\n\n".join(sections)


def _bare_command(runner: Runner, split: Split) -> str:
    """An agent's shell has no environment activated, so a Python project's manager goes first."""
    if runner.name != "pytest":
        return _BARE_COMMANDS.get(runner.name, runner.name)
    files = ((folder + name, tool) for folder in (runner.folder, "") for name, tool in managers.PYTHON.items())
    return next((f"{tool} run pytest" for path, tool in files if path in split.new.entries), "pytest")


def _has_it(site: Site, name: str) -> bool:
    path = f"{site.root}/{name}"
    try:
        theirs = part(name).strip(pages.read(path))
    except ValueError, ConfigError:  # the writer says why
        return False
    same = os.path.realpath(path) == os.path.realpath(f"{site.root}/{FILE}")
    return same or bool(re.search(r"(?<!\S)@(\./)?AGENTS\.md\b", theirs))
