"""Subagent definitions, each with its own tool limits, in each host's form."""

import os
from collections.abc import Iterator
from pathlib import Path

import tomlkit
from msgspec import Struct

from redfirst.context import pages, servers
from redfirst.context.parts import Part, generated, is_generated
from redfirst.context.site import Site
from redfirst.context.skills import NAME, NAME_RULE, SHIPPED
from redfirst.errors import ConfigError

FOLDERS = {
    "claude": ".claude/agents",
    "codex": ".codex/agents",
    "gemini": ".gemini/agents",
    "copilot": ".github/agents",
    "cursor": ".cursor/agents",
    "opencode": ".opencode/agents",
}
PERSONAL_FOLDERS = FOLDERS | {"copilot": ".copilot/agents", "opencode": ".config/opencode/agents"}
TOOLS = {
    "claude": {"read": "Read Grep Glob", "edit": "Edit Write", "shell": "Bash"},
    "gemini": {
        "read": "read_file grep_search glob list_directory",
        "edit": "replace write_file",
        "shell": "run_shell_command",
    },
    "copilot": {"read": "read search", "edit": "edit", "shell": "execute"},
}


class Subagent(Struct):
    name: str
    description: str
    tools: list[str]  # of read, edit and shell
    prompt: str
    source: str

    def written_for(self, host: str) -> str:
        fields: dict[str, object] = {"name": self.name, "description": self.description}
        writes = "edit" in self.tools
        if host == "codex":
            limit = {} if writes else {"sandbox_mode": "read-only"}
            return tomlkit.dumps(fields | limit | {"developer_instructions": self.prompt})
        if host in TOOLS:
            tools = [tool for kind in self.tools for tool in TOOLS[host][kind].split()]
            fields["tools"] = ", ".join(tools) if host == "claude" else tools
        elif host == "cursor":
            fields["readonly"] = not writes
        else:
            denied = {tool: "deny" for kind, tool in (("edit", "edit"), ("shell", "bash")) if kind not in self.tools}
            fields = {"description": self.description, "mode": "subagent", "permission": denied}
        return pages.compose(fields, self.prompt)


def load(site: Site) -> list[Subagent]:
    found: dict[str, Subagent] = {}
    own = pages.listing(f"{site.folder}/agents", site.root if site.repo else "")
    own = sorted(set(own) - site.private(own))
    for path in [*own, *(pages.listing(f"{SHIPPED}/agents") if site.repo else ())]:
        name = os.path.splitext(os.path.basename(path))[0]
        try:
            page = pages.load(path)
            tools = [tool.lower() for tool in page.items("tools")] or ["read"]
            if not NAME.fullmatch(name):
                raise ConfigError(f"{path}: {NAME_RULE}")
            if not page.text("description") or set(tools) - TOOLS["claude"].keys():
                raise ConfigError(f"{path} needs a description, and tools from among read, edit and shell")
            source = site.short(path) if path in own else ""
            found.setdefault(name, Subagent(name, page.text("description"), tools, page.body, source))
        except ConfigError as error:
            site.problems.append(str(error))
    return [agent for agent in found.values() if site.wants(f"agent:{agent.name}")]


def folders(site: Site) -> dict[str, str]:
    return FOLDERS if site.repo else PERSONAL_FOLDERS


def parts(site: Site, agents: list[Subagent], listed: list[servers.Server]) -> Iterator[Part]:
    for host in site.hosts:
        for agent in agents:
            path = f"{folders(site)[host]}/{agent.name}.{'toml' if host == 'codex' else 'md'}"
            if not _is_theirs(f"{site.root}/{path}"):
                yield generated(path, agent.written_for(host), agent.source)
    for server in listed:
        if server.subagent and "claude" in site.hosts:
            name = "use-" + "".join(char if char.isalnum() else "-" for char in server.name.lower())
            fields: dict[str, object] = {
                "name": name,
                "description": f"Has the tools of the {server.name} MCP server. Hand it any job that needs them.",
                "disallowedTools": "Edit, Write, NotebookEdit, Bash",
                "mcpServers": [{server.name: servers.entry(server, "claude")}],
            }
            prompt = f"Do the job with the {server.name} tools. Reply with the result alone, in a few lines."
            yield generated(f"{FOLDERS['claude']}/{name}.md", pages.compose(fields, prompt), server.source)


def _is_theirs(path: str) -> bool:
    """A person's own subagent of that name stands in for ours."""
    return os.path.isfile(path) and not is_generated(Path(path).read_text(errors="replace"))
