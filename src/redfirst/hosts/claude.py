"""Claude Code."""

import os

from redfirst.hosts.base import Event, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redfirst.hosts.base import Json, Kind

EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "Stop": "stop",
}


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    events = EVENTS | {"PostToolUseFailure": "after"}
    signs = (".claude", "CLAUDE.md")
    trust = "Start it at the top of the repository, and trust the folder. In a subdirectory it loads no hooks."
    project_variable = "CLAUDE_PROJECT_DIR"
    asks = True

    def parse(self, name: str, payload: Json) -> Event:
        event = super().parse(name, payload)
        # A shell task may be a server that never ends, so only agents put the check off.
        tasks = payload.get("background_tasks") or []
        event.waiting = any(task.get("status") == "running" and task.get("type") != "shell" for task in tasks)
        event.automatic = event.prompt.startswith("<task-notification>")
        if "conversation_id" in payload:
            event.twin = "cursor"
        elif os.environ.get("COPILOT_CLI") and "timestamp" in payload:
            event.twin = "copilot"
        return event


HOST = Claude()
