"""The parts that connect a project to the gate: each host's hooks, git's hooks, and an adopted ignore list."""

import os
import re
import shutil
import subprocess
from typing import Any

from redfirst import hosts
from redfirst.context import jsonc, workflow
from redfirst.context.parts import Part, block, whole
from redfirst.hosts.base import SECONDS, Host
from redfirst.repo.git import Repo, clean_environment

_LAST_PUSHED = "$(git merge-base HEAD $(git rev-parse --remotes) 2>/dev/null)"  # if empty, the usual base
_GIT_HOOKS = {
    "pre-commit": "redfirst audit --base HEAD </dev/null || [ $? -ne 1 ] || exit 1",
    "pre-push": f'redfirst check --base "{_LAST_PUSHED}" </dev/null || exit 1',
}


def detect_hosts(repo: Repo) -> list[Host]:
    """Those that the project has files for, or whose command is on PATH. No client is started."""
    known = map(hosts.load, hosts.FILES)
    return [h for h in known if shutil.which(h.name) or any((repo.root / sign).exists() for sign in h.signs)]


def command(host: Host, event: str) -> str:
    """A teammate without redfirst is unharmed. Codex trusts a hook by its text, so never reword this."""
    return f"redfirst hook {host.name} {event} 2>/dev/null || {host.stand_in(host.events[event])}"


def host_hooks(host: Host) -> Part:
    path = hosts.FILES[host.name][0]
    if plugin := host.plugin():
        return whole(path, "hooks", plugin)

    def is_ours(value: Any) -> bool:
        command = isinstance(value, dict) and (value.get("command") or value.get("bash"))
        return isinstance(command, str) and command.startswith(f"redfirst hook {host.name} ")

    def strip(text: str) -> str:
        left = jsonc.remove(text, is_ours) if "redfirst hook" in text else text
        return "" if left != text and left.split() == _headed(host, "{}").split() else left

    def add(text: str) -> str:
        text = _headed(host, text if text.strip() else "{}\n")
        for event, kind in host.events.items():
            present = jsonc.find(text, ["hooks", event])
            # An entry that the person has tuned, or joined with their own, stays as it is.
            if not (present and f"redfirst hook {host.name} {event}" in str(present.value)):
                text = jsonc.append(text, ["hooks", event], host.entry(command(host, event), SECONDS[kind]))
        return text

    return Part(path, "hooks", add, strip)


def git_hooks(repo: Repo) -> list[Part]:
    # Not through `repo.git`, which switches hooks off.
    asked = ["git", "rev-parse", "--path-format=absolute", "--git-path", "hooks"]
    folder = os.fsdecode(subprocess.check_output(asked, cwd=repo.root, env=clean_environment())).removesuffix("\n")
    return [_git_hook(os.path.relpath(f"{folder}/{name}", repo.root), line) for name, line in _GIT_HOOKS.items()]


def adopted_ignores(repo: Repo) -> Part:
    source = repo.root / ".agentignore"
    return block(".writeignore", ".agentignore", source.read_text("utf-8-sig", "replace") if source.is_file() else "")


def all_parts(repo: Repo) -> list[Part]:
    """All that `uninstall` takes out."""
    hooks = (host_hooks(hosts.load(name)) for name in hosts.FILES)
    return [*hooks, *git_hooks(repo), adopted_ignores(repo), workflow.part()]


def _git_hook(path: str, line: str) -> Part:
    part = block(path, "gate", f"if command -v redfirst >/dev/null; then {line}; fi", head="#!/bin/sh")

    def add(text: str) -> str:
        if text and not re.match(r"#!.*\b(ba|da|z)?sh\b", text):
            raise ValueError(f"it is not a shell script. Have it run this: {line}")
        return part.add(text)

    return Part(path, part.name, add, part.strip, executable=True)


def _headed(host: Host, text: str) -> str:
    for key, value in (host.header or {}).items():
        text = jsonc.add(text, [key], value)
    return text
