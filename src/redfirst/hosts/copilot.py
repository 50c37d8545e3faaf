"""GitHub Copilot CLI."""

from redfirst.hosts.base import Event, Host, Reply, permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redfirst.hosts.base import Json, Kind

EVENTS: dict[str, Kind] = {
    "sessionStart": "start",
    "userPromptSubmitted": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
    "agentStop": "stop",
}
HEADER = {"version": 1}


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    events = EVENTS
    signs = (".github/copilot-instructions.md", ".github/hooks", ".github/instructions")
    trust = "Trust the folder when it asks. Headless, pass --trust-folder, or it skips the hooks silently."
    project_variable = "COPILOT_PROJECT_DIR"
    header = HEADER

    def render(self, event: Event, reply: Reply) -> list[Json]:
        answer: Json = {"additionalContext": reply.context} if reply.context else {}
        if reply.block:
            answer = permission(reply) if event.kind == "before" else {"decision": "block", "reason": reply.block}
        return [{"type": "progress", "message": reply.notice}, answer] if reply.notice else [answer]

    def entry(self, command: str, seconds: int) -> Json:
        return {"type": "command", "bash": command, "timeoutSec": seconds}


HOST = Copilot()
