"""Each tool runs the command of the same name, so the two cannot differ. There is no tool that approves."""

import asyncio
import subprocess
import sys
from importlib.metadata import version
from typing import Literal

from mcp.server import MCPServer, Server
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.types import (
    CallToolRequestParams,
    CallToolResult,
    InputRequiredResult,
    ListToolsResult,
    TextContent,
    ToolAnnotations,
)

INSTRUCTIONS = "Call `check` before you say that a change is done. Call `recall` when you begin a task."

tools = MCPServer("redfirst", log_level="WARNING")
reading = tools.tool(structured_output=False, annotations=ToolAnnotations(read_only_hint=True))
adding = tools.tool(structured_output=False, annotations=ToolAnnotations(destructive_hint=False, open_world_hint=False))
changing = tools.tool(structured_output=False)


def _run(*words: str) -> str:
    if "\0" in "".join(words):
        raise ToolError("the text holds a NUL character")
    command = [sys.executable, "-P", "-m", "redfirst", *words]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode == 2:
        raise ToolError(f"{done.stdout}{done.stderr}".strip())
    return done.stdout


@changing
def check() -> str:
    """Prove or refuse the current change by running its tests. The work is done only if this says PROVEN."""
    return _run("check")


@reading
def status() -> str:
    """Where each task stands, and the next step."""
    return _run("status")


@adding
def escalate(why: str) -> str:
    """Leave it to the person: a test looks wrong, or you cannot finish. Then stop."""
    return _run("escalate", "--", why)


@reading
def recall(words: str = "", name: str = "") -> str:
    """Notes from earlier chats. Lists them all, searches for `words`, or opens the one with that `name`."""
    return _run("memory", *(["show", "--", name] if name else ["search", "--", words] if words else ["list"]))


@adding
def remember(
    name: str, fact: str, why: str, how: str, type: Literal["user", "feedback", "project", "reference"] = "project"
) -> str:
    """Keep a one-sentence fact for later chats, with why it holds and how to apply it.

    No secrets, no personal data, and nothing that code or git tells."""
    return _run("memory", "remember", f"--why={why}", f"--how={how}", f"--type={type}", "--", name, fact)


@changing
def update_memory(name: str, fact: str = "", why: str = "", how: str = "") -> str:
    """Replace the given parts of a note."""
    return _run("memory", "update", f"--why={why}", f"--how={how}", "--", name, fact)


@changing
def forget(name: str, detail: str | None = None) -> str:
    """Delete a note, or only the exact text `detail` from it."""
    return _run("memory", "forget", *[f"--detail={detail}"] * (detail is not None), "--", name)


async def _list_tools(*_: object) -> ListToolsResult:
    return ListToolsResult(tools=await tools.list_tools())


async def _call_tool(_: object, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
    try:
        return await tools.call_tool(params.name, params.arguments or {})
    except ToolError as error:
        return CallToolResult(content=[TextContent(type="text", text=str(error))], is_error=True)


async def _serve() -> None:
    """By handshake only. With a slow start, Copilot CLI gives up on discovery, and `tools.run` would then refuse it."""
    server = Server(
        "redfirst",
        version=version("redfirst"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await serve_loop(server, incoming, outgoing, lifespan_state={})


asyncio.run(_serve())
