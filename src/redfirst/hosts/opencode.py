"""OpenCode. It has no command hooks, so a plugin passes its events on. It cannot block a stop."""

import os

from redfirst.hosts.base import Event, Host, Reply, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redfirst.hosts.base import Json, Kind

EVENTS: dict[str, Kind] = {
    "session.created": "start",
    "chat.message": "prompt",
    "tool.execute.before": "before",
    "tool.execute.after": "after",
    "session.idle": "stop",
}


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    events = EVENTS
    signs = (".opencode", "opencode.json", "opencode.jsonc")
    trust = "No trust step. It cannot send an agent back: you get the verdict, and the agent gets it with your reply."
    blocks = False
    prompt_text = "fleeting"

    def parse(self, name: str, payload: Json) -> Event:
        given, output = payload.get("input") or payload.get("properties") or {}, payload.get("output") or {}
        event = Event(self, name, text(given, "sessionID"), text(payload, "cwd") or os.getcwd())
        event.prompt = "\n".join(text(part, "text") for part in output.get("parts", ()))
        event.use_tool(text(given, "tool"), given.get("args") or output.get("args"))
        return event

    def render(self, event: Event, reply: Reply) -> list[Json]:
        return [{key: value for key, value in vars(reply).items() if value}]

    def plugin(self) -> str:
        with open(os.path.join(os.path.dirname(__file__), "opencode.js"), encoding="utf-8") as file:
            return file.read()


HOST = OpenCode()
