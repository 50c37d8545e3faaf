"""What every host's event is turned into, and what every reply is made from. Hooks load this: keep imports light."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Json = dict[str, Any]
    Kind = Literal["start", "prompt", "before", "after", "stop", "other"]

SECONDS = {"start": 60, "prompt": 60, "before": 30, "after": 30, "stop": 600}  # each hook's timeout
ROLE = "REDFIRST_ROLE"  # tells the hooks, and redfirst itself, that they run under one of our agents

_SHELLS = ("bash", "shell", "run_shell_command", "exec_command", "powershell", "monitor")
_WRITING = ("write", "edit", "create", "replace", "delete", "move", "insert", "patch")
_LISTING = ("glob", "list", "ls", "list_directory")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "source", "destination", "paths")
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Event:
    def __init__(self, host: Host, name: str, session: str, cwd: str) -> None:
        self.host = host
        self.name = name  # the host's own
        self.kind: Kind = host.events.get(name, "other")
        self.session = session
        self.cwd = cwd
        self.prompt = ""
        self.automatic = False  # this prompt only reports that background work has ended
        self.reads: list[str] = []  # as the tool was given them: absolute, or from `cwd`
        self.writes: list[str] = []
        self.command = ""  # for a shell tool
        self.command_cwd = cwd
        self.again = False  # this stop follows a send-back
        self.waiting = False  # it stops only to wait for agents of its own
        self.twin = ""  # the host that really sent it, through another host's settings
        self.payload: Json = {}

    def use_tool(self, tool: str, arguments: object) -> None:
        if isinstance(arguments, str):
            arguments = json.loads(arguments) if arguments.startswith("{") else {"input": arguments}
        given: Json = arguments if isinstance(arguments, dict) else {}
        tool = tool.lower().rpartition("__")[2]
        if tool in _SHELLS:
            self.command = text(given, "command", "cmd")
            self.command_cwd = os.path.join(self.cwd, text(given, "workdir", "dir_path", "cwd", "working_directory"))
            return
        values = [given.get(key) for key in _PATH_KEYS]
        paths = [p for value in values for p in (value if isinstance(value, list) else [value]) if isinstance(p, str)]
        if "patch" in tool:
            paths += patched(text(given, "command", "input", "patch", "patchText"))
        if any(word in tool for word in _WRITING) and given.get("command") != "view":
            self.writes = paths
        elif tool not in _LISTING:
            self.reads = paths


class Reply:
    def __init__(self, *, block: str = "", ask: str = "", context: str = "", notice: str = "") -> None:
        self.block = block  # for the agent: why the tool is denied, or why it may not stop
        self.ask = ask  # for the person: why the tool needs their leave. Only for a host that `asks`
        self.context = context  # for the agent, on start, prompt and after-tool events
        self.notice = notice  # for the person


class Host:
    """The defaults are the dialect that Claude Code began and others copy."""

    name = ""
    title = ""
    events: dict[str, Kind]
    signs: tuple[str, ...] = ()  # paths in a project that uses it
    trust = ""  # what the person must still do before the hooks run
    project_variable = ""
    asks = False  # it can put a tool call to the person
    blocks = True  # it can send an agent back
    tells = True  # it can show the person a notice at stop
    prompt_text: Literal["kept", "fleeting", "lost"] = "kept"  # what is added to a prompt; fleeting: until the next
    header: Json | None = None  # what its hook file needs besides the hooks
    off_switch: tuple[str, bool] = ("disableAllHooks", True)  # the dotted key and the value that turn all hooks off

    def parse(self, name: str, payload: Json) -> Event:
        session = text(payload, "session_id", "sessionId", "conversation_id")
        event = Event(self, name, session, text(payload, "cwd") or os.getcwd())
        event.prompt = text(payload, "prompt")
        event.again = bool(payload.get("stop_hook_active") or payload.get("loop_count"))
        event.use_tool(text(payload, "tool_name", "toolName"), payload.get("tool_input") or payload.get("toolArgs"))
        return event

    def render(self, event: Event, reply: Reply) -> list[Json]:
        """One object a line. Codex drops a reply that has any key it does not know."""
        answer: Json = {"systemMessage": reply.notice} if reply.notice else {}
        if event.kind == "before" and (reply.block or reply.ask):
            answer |= self.denial(event, reply)
        elif reply.block:
            answer |= {"decision": "block", "reason": reply.block}
        elif reply.context:
            answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": reply.context}
        return [answer]

    def denial(self, event: Event, reply: Reply) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event.name, **permission(reply)}}

    def entry(self, command: str, seconds: int) -> Json:
        """One item of an event's list in the hook file."""
        return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    def stand_in(self, kind: Kind) -> str:
        """The shell command that answers for redfirst where that is not installed."""
        return "true"

    def plugin(self) -> str:
        """The whole hook file, for a host that takes a program."""
        return ""


def permission(reply: Reply) -> Json:
    decision = "deny" if reply.block else "ask"
    return {"permissionDecision": decision, "permissionDecisionReason": reply.block or reply.ask}


def text(data: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := data.get(key), str) and value), "")


def patched(patch: str) -> list[str]:
    """The files of a patch in the `apply_patch` format."""
    lines = (line.strip() for line in patch.split("\n"))
    return [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADS)]
