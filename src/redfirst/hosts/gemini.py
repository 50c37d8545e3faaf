"""Gemini CLI."""

from redfirst.hosts.base import Event, Host, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redfirst.hosts.base import Json, Kind

EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
}


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    events = EVENTS
    signs = (".gemini", "GEMINI.md")
    trust = (
        "Start it at the top of the repository, and trust the folder. Headless, set GEMINI_CLI_TRUST_WORKSPACE=true:"
        " --skip-trust drops the hooks."
    )
    project_variable = "GEMINI_PROJECT_DIR"
    off_switch = ("hooksConfig.enabled", False)

    def denial(self, event: Event, reply: Reply) -> Json:
        return {"decision": "deny", "reason": reply.block}

    def entry(self, command: str, seconds: int) -> Json:
        return super().entry(command, seconds * 1000)


HOST = Gemini()
