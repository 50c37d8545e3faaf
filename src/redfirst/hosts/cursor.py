"""Cursor. Written from its documentation: no test runs the real client."""

import json

from redfirst.hosts.base import Event, Host, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redfirst.hosts.base import Json, Kind

EVENTS: dict[str, Kind] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
    "stop": "stop",
}
HEADER = {"version": 1}
ALLOW = {"permission": "allow"}  # it has no way to abstain: any other reply, or none, blocks the tool


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    events = EVENTS
    signs = (".cursor", ".cursorrules")
    trust = "Trust the workspace. Its command-line agent is reported to fire no stop hook under -p."
    project_variable = "CURSOR_PROJECT_DIR"
    tells = False
    prompt_text = "lost"
    header = HEADER

    def parse(self, name: str, payload: Json) -> Event:
        cwd = payload.get("cwd") or (payload.get("workspace_roots") or [""])[0]
        event = super().parse(name, payload | {"cwd": cwd, "session_id": payload.get("conversation_id")})
        if event.kind == "stop" and payload.get("status") in ("aborted", "error"):
            event.kind = "other"
        return event

    def render(self, event: Event, reply: Reply) -> list[Json]:
        if event.kind == "prompt":
            return [{"continue": True}]
        if event.kind == "before":
            denial = {"permission": "deny", "agent_message": reply.block, "user_message": reply.block}
            return [denial if reply.block else ALLOW]
        if reply.block:
            return [{"followup_message": reply.block}]
        return [{"additional_context": reply.context} if reply.context else {}]

    def entry(self, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds}

    def stand_in(self, kind: Kind) -> str:
        return f"echo '{json.dumps(ALLOW)}'" if kind == "before" else "true"


HOST = Cursor()
