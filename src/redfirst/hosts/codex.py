"""Codex."""

from redfirst.hosts.base import Host
from redfirst.hosts.claude import EVENTS


class Codex(Host):
    name = "codex"
    title = "Codex"
    events = EVENTS
    signs = (".codex",)
    off_switch = ("features.hooks", False)
    trust = (
        "Start `codex` once, trust the folder, and accept each hook on the review screen. Until then it skips them"
        " silently. A linked worktree needs .codex/ both in itself and in the main checkout."
    )


HOST = Codex()
