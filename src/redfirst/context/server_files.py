"""Each host's file of MCP servers. JSON has no room for a marker, so `synced.json` records which entries are ours."""

import json
import os
import tomllib
from typing import Literal

import msgspec
import tomlkit
from msgspec import Struct

from redfirst.context import jsonc, pages, servers
from redfirst.context.parts import Part, block, checksum
from redfirst.context.servers import Json, Server
from redfirst.context.site import Site
from redfirst.errors import ConfigError
from redfirst.model import as_json

# By dialect: the host, the key that holds the servers, the project's file and the person's.
FILES = {
    "claude": ("claude", "mcpServers", ".mcp.json", ".claude.json"),
    "codex": ("codex", "mcp_servers", ".codex/config.toml", ".codex/config.toml"),
    "gemini": ("gemini", "mcpServers", ".gemini/settings.json", ".gemini/settings.json"),
    "copilot": ("copilot", "mcpServers", ".github/mcp.json", ".copilot/mcp-config.json"),
    "vscode": ("copilot", "servers", ".vscode/mcp.json", ""),
    "cursor": ("cursor", "mcpServers", ".cursor/mcp.json", ".cursor/mcp.json"),
    "opencode": ("opencode", "mcp", "opencode.json", ".config/opencode/opencode.json"),
}
OURS = {"command": "redfirst", "args": ["mcp"]}


class Record(Struct):
    version: Literal[1] = 1
    servers: dict[str, dict[str, str]] = {}  # by file and name, the checksum of each entry that `sync` wrote


class ServerFiles:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._record_path = f"{site.folder}/synced.json"
        try:
            self._record = msgspec.json.decode(pages.read(self._record_path) or "{}", type=Record)
        except msgspec.DecodeError as error:
            raise ConfigError(f"cannot read {self._record_path}: {error}. Restore it from git") from error
        self._paths = {name: path for name, row in FILES.items() if (path := self._choose(row[2 if site.repo else 3]))}
        self._theirs = {name: self._read(f"{site.root}/{path}", FILES[name][1]) for name, path in self._paths.items()}
        self.servers = self._gather()

    def parts(self, listed: list[Server]) -> tuple[list[Part], list[Part]]:
        """What to add and what to take out, so that each host has these servers."""
        adding: list[Part] = []
        removing: list[Part] = []
        record = Record()
        for dialect, path in self._paths.items():
            if (theirs := self._theirs[dialect]) is None:
                record.servers[path] = self._record.servers.get(path, {})
                continue
            wanted = self._entries(dialect, listed, theirs) if FILES[dialect][0] in self._site.hosts else {}
            if dialect != "codex":
                record.servers[path] = {name: _checksum(entry) for name, entry in wanted.items()}
            part = _toml(path, wanted) if dialect == "codex" else self._json(path, FILES[dialect][1], wanted)
            (adding if wanted else removing).append(part)
        record.servers = {path: names for path, names in record.servers.items() if names}
        text = as_json(record) + "\n"
        path = os.path.relpath(self._record_path, self._site.root)
        kept = Part(path, "record", lambda old: old if checksum(old) == checksum(text) else text, lambda _: "")
        (adding if record.servers else removing).append(kept)
        return adding, removing

    def _entries(self, dialect: str, listed: list[Server], theirs: Json) -> dict[str, Json]:
        wanted = {}
        for server in sorted(listed, key=lambda server: server.name):
            try:
                if server.name in theirs:
                    if server.source.startswith(self._site.short(self._site.folder)):
                        raise ValueError("it has an entry of its own by that name")
                elif not (server.subagent and dialect == "claude"):
                    wanted[server.name] = servers.entry(server, dialect)
            except ValueError as error:
                self._site.notes.append(f"{self._paths[dialect]} does not get the server {server.name}: {error}")
        return wanted

    def _gather(self) -> list[Server]:
        site, found = self._site, {}
        own = f"{site.folder}/mcp.json"
        lists = {path: self._read(path, "") for path in (own, f"{site.root}/.explyt/mcp_servers.json")}
        if site.repo:  # in the home folder, a host's own servers stay its own
            lists |= {f"{site.root}/{self._paths[dialect]}": theirs for dialect, theirs in self._theirs.items()}
        private = site.private([path for path, entries in lists.items() if entries])
        for path, entries in lists.items():
            complaints = site.problems if path == own else site.notes
            for name, entry in ({} if path in private else entries or {}).items():
                try:
                    if name not in found:
                        found[name] = server = servers.parse(name, entry, site.short(path))
                        if where := server and server.secret():
                            raise ValueError(f"a secret stands in {where}. Write ${{NAME}} for it")
                except ValueError as error:
                    found[name] = None
                    complaints.append(f"{site.short(path)}: the server {name} is not copied: {error}")
        return [server for server in found.values() if server and site.wants(f"mcp:{server.name}")]

    def _read(self, path: str, key: str) -> Json | None:
        """The entries that a person wrote. None if the file cannot be read."""
        try:
            text = pages.read(path, limit=100)  # Claude Code keeps its history in the same file
            if path.endswith(".toml"):
                data = tomllib.loads(_toml(path, {}).strip(text))
            else:
                data = jsonc.parse(text if text.strip() else "{}").value
            if not isinstance(data, dict):
                raise ValueError("the top level is not an object")
            key = key or next((name for name in ("mcpServers", "servers") if name in data), "")
            entries = data.get(key, {}) if key else {name: v for name, v in data.items() if isinstance(v, dict)}
            if not isinstance(entries, dict) or (not key and data.keys() - entries.keys() - {"version", "$schema"}):
                raise ValueError(f"{key or 'mcpServers'} must be an object that holds the servers by name")
            if path.startswith(self._site.folder) and data.get("version", 1) != 1:
                raise ValueError("its version is not 1")
        except (ValueError, ConfigError) as error:
            self._site.problems.append(str(error) if isinstance(error, ConfigError) else f"cannot read {path}: {error}")
            return None
        ours = self._record.servers.get(os.path.relpath(path, self._site.root), {})
        return {name: entry for name, entry in entries.items() if ours.get(name) != _checksum(entry)}

    def _json(self, path: str, key: str, wanted: dict[str, Json]) -> Part:
        ours = [*self._record.servers.get(path, {}).items(), *((name, _checksum(e)) for name, e in wanted.items())]

        def without(text: str, keep: dict[str, Json]) -> str:
            for name, known in ours if text.strip() else ():
                node = jsonc.find(text, [key, name])
                if node and _checksum(node.value) == known and node.value != keep.get(name):
                    text = jsonc.delete(text, [key, name])
            return text

        def strip(text: str) -> str:
            if (left := without(text, {})) == text:
                return text
            if (table := jsonc.find(left, [key])) and left[table.opening : table.end] == "{}":
                left = jsonc.delete(left, [key])
            return "" if left.strip() == "{}" else left

        def add(text: str) -> str:
            text = without(text, wanted) if text.strip() else "{}\n"
            for name, entry in wanted.items():
                text = jsonc.add(text, [key, name], entry)
            return text

        return Part(path, "servers", add, strip)

    def _choose(self, path: str) -> str:
        return f"{path}c" if "opencode" in path and os.path.exists(f"{self._site.root}/{path}c") else path


def listing_ours() -> Part:
    """Puts `redfirst mcp` on the project's list."""

    def add(text: str) -> str:
        text = text if text.strip() else '{\n  "version": 1,\n  "mcpServers": {}\n}\n'
        keys = [key for key in ("mcpServers", "servers") if jsonc.find(text, [key])]
        return jsonc.add(text, [*keys[:1], "redfirst"], OURS)

    def strip(text: str) -> str:
        left = jsonc.remove(text, lambda value: bool(value == OURS)) if '"redfirst"' in text else text
        return "" if left != text and "".join(left.split()) == '{"version":1}' else left

    return Part(f"{pages.TEAM}/mcp.json", "ours", add, strip)


def _toml(path: str, wanted: dict[str, Json]) -> Part:
    part = block(path, "servers", tomlkit.dumps({"mcp_servers": wanted}), sealed=True)

    def add(text: str) -> str:
        tomllib.loads(text := part.add(text))  # an inline table of servers cannot be added to
        return text

    return msgspec.structs.replace(part, add=add)


def _checksum(entry: object) -> str:
    return checksum(json.dumps(entry, sort_keys=True, default=str))
