"""One list of MCP servers, read from any host's dialect and written in each. A secret is only ever `${NAME}`."""

import re
import shlex
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any, Literal

import msgspec
from msgspec import Struct

from redfirst.context import secrets
from redfirst.errors import RedfirstError

Json = dict[str, Any]
REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_FOREIGN = re.compile(r"\$?\{env:(\w+)\}|\$\{input:([\w.-]+)\}|\$([A-Z_][A-Z0-9_]*)")
_SECRET_KEY = re.compile(r"(?i)(token|secret|pass(word|wd)?|pwd|key|auth(orization)?|cookie|credentials?|\bpat|_pat)$")
_KINDS = {"local": "stdio", "remote": "http", "streamable-http": "http", "streamablehttp": "http"}


class Server(Struct):
    name: str
    source: str  # the file that lists it
    type: Literal["stdio", "http", "sse"]
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    subagent: bool = False  # keep its tools out of the main chat

    def spelled(self, spell: Callable[[str], str]) -> Server:
        return msgspec.structs.replace(
            self,
            command=spell(self.command),
            args=[spell(word) for word in self.args],
            env={key: spell(value) for key, value in self.env.items()},
            cwd=spell(self.cwd),
            url=spell(self.url),
            headers={key: spell(value) for key, value in self.headers.items()},
        )

    def texts(self) -> list[str]:
        return [self.command, *self.args, self.cwd, self.url, *self.env.values(), *self.headers.values()]

    def secret(self) -> str:
        """Where a secret's value stands in it, or ""."""
        return next((where for where, key, value in self._named() if _is_secret(key, value)), "")

    def _named(self) -> Iterator[tuple[str, str, str]]:
        yield from ((f"`{key}`", key, value) for key, value in (self.env | self.headers).items())
        for before, word in zip(["", *self.args], self.args, strict=False):
            key, sign, value = word.partition("=") if "=" in word else word.partition(": ")
            flag = before if before.startswith("-") and "=" not in before and not word.startswith("-") else ""
            yield "its arguments", key if sign else flag, value if sign else word
        for key, value in [("", self.url), *re.findall(r"[?&]([\w-]+)=([^&\s]*)", " ".join([self.url, *self.args]))]:
            yield "its address", key, value
        yield "its command", "", " ".join([self.command, *self.args])


def require_sdk() -> None:
    if not find_spec("mcp"):
        raise RedfirstError("this needs the MCP SDK. Install redfirst with its extra, as in: pipx install '.[mcp]'")


def parse(name: str, entry: object, source: str) -> Server | None:
    """None if it is switched off. Raises `ValueError`."""
    if not isinstance(entry, dict):
        raise ValueError("it is not an object")
    if entry.get("disabled") or entry.get("enabled") is False:
        return None
    if not re.fullmatch(r"\w[\w./@ -]*", name):
        raise ValueError("its name may hold only letters, digits, spaces and . / @ - _")
    words = entry.get("command") if isinstance(entry.get("command"), list) else [entry.get("command")]
    command, *args = words or [""]
    url = entry.get("url") or entry.get("httpUrl") or entry.get("serverUrl") or ""
    if not (command or url):
        raise ValueError("it has neither `command` nor `url`")
    is_sse = str(url).rstrip("/").endswith("/sse") or (".gemini" in source and "url" in entry)
    kind = str(entry.get("type") or ("stdio" if command else "sse" if is_sse else "http")).lower()
    given = {
        "name": name,
        "source": source,
        "type": _KINDS.get(kind, kind),
        "command": command or "",
        "args": _as_text(args or entry.get("args") or []),
        "env": _as_text(entry.get("env") or entry.get("environment") or {}),
        "cwd": entry.get("cwd") or "",
        "url": url,
        "headers": _as_text(entry.get("headers") or entry.get("http_headers") or {}),
        "subagent": entry.get("subagent", False),
    }
    server = msgspec.convert(given, Server)
    if not (server.command if server.type == "stdio" else server.url):
        raise ValueError(f"its type is {server.type}, so it needs `{'command' if server.type == 'stdio' else 'url'}`")
    server.env |= {key: f"${{{key}}}" for key in msgspec.convert(entry.get("env_vars", []), list[str])}
    by_name = msgspec.convert(entry.get("env_http_headers", {}), dict[str, str])
    server.headers |= {key: f"${{{variable}}}" for key, variable in by_name.items()}
    if token := entry.get("bearer_token_env_var"):
        server.headers["Authorization"] = f"Bearer ${{{token}}}"
    server = server.spelled(_plain)
    server.cwd = "" if server.cwd in (".", "./") else server.cwd
    return server


def entry(server: Server, dialect: str) -> Json:
    """Raises `ValueError` if that host cannot be told what the server needs."""
    if dialect == "codex":
        return _codex(server)
    form = {"cursor": "${{env:{}}}", "vscode": "${{env:{}}}", "opencode": "{{env:{}}}"}.get(dialect)
    if server.command and (server.cwd or (form and _has_default(server))):
        server = _through_shell(server)
    if form:
        if _has_default(server):
            raise ValueError("it cannot give a variable a default")
        server = server.spelled(lambda text: REFERENCE.sub(lambda found: form.format(found[1]), text))
    if dialect == "opencode":
        local = {"type": "local", "command": [server.command, *server.args], "environment": server.env}
        return _filled(local if server.command else {"type": "remote", "url": server.url, "headers": server.headers})
    address = "httpUrl" if dialect == "gemini" and server.type == "http" else "url"
    found = {"type": server.type * (dialect != "gemini"), "command": server.command, "args": server.args}
    found = _filled(found | {"env": server.env, address: server.url, "headers": server.headers})
    return (
        found | ({"args": server.args} if server.command else {}) | ({"tools": ["*"]} if dialect == "copilot" else {})
    )


def _codex(server: Server) -> Json:
    """Codex expands nothing, and only passes variables on by name."""
    if server.type == "sse":
        raise ValueError("it does not speak SSE")
    if server.command:
        passed = [key for key, value in server.env.items() if value == f"${{{key}}}"]
        env = {key: value for key, value in server.env.items() if key not in passed}
        rest = msgspec.structs.replace(server, env=env)
        if needed := [name for text in rest.texts() for name, _ in REFERENCE.findall(text)]:
            rest = _through_shell(rest)
        env = {key: value for key, value in rest.env.items() if key not in needed}
        names = list(dict.fromkeys([*passed, *needed]))
        return _filled({"command": rest.command, "args": rest.args, "cwd": rest.cwd, "env": env, "env_vars": names})
    found: Json = {"url": server.url, "http_headers": {}, "env_http_headers": {}}
    for key, value in server.headers.items():
        if bearer := key.lower() == "authorization" and re.fullmatch(r"Bearer \$\{(\w+)\}", value):
            found["bearer_token_env_var"] = bearer[1]
        elif whole := re.fullmatch(r"\$\{(\w+)\}", value):
            found["env_http_headers"][key] = whole[1]
        else:
            found["http_headers"][key] = value
    if REFERENCE.search(" ".join([server.url, *found["http_headers"].values()])):
        raise ValueError("it takes a variable only as a whole header or a bearer token")
    return _filled(found)


def _through_shell(server: Server) -> Server:
    """`sh` does what the host cannot. The script holds no `${`, which a host might expand into it."""

    def quoted(text: str) -> str:
        parts, at = [], 0
        for found in REFERENCE.finditer(text):
            default = f" || echo {shlex.quote(found[2])}" if found[2] else ""
            parts += [shlex.quote(text[at : found.start()]), f'"$(printenv {found[1]}{default})"']
            at = found.end()
        return "".join(part for part in [*parts, shlex.quote(text[at:])] if part != "''") or "''"

    words = ["env", *(f"{key}={value}" for key, value in server.env.items()), server.command, *server.args]
    script = f"cd {quoted(server.cwd)} && " * bool(server.cwd) + "exec " + " ".join(map(quoted, words))
    needed = {name: f"${{{name}}}" for text in server.texts() for name, _ in REFERENCE.findall(text)}
    return msgspec.structs.replace(server, command="sh", args=["-c", script], env=needed, cwd="")


def _plain(text: str) -> str:
    text = re.sub(r"\$\{workspace(Folder|Root)\}", ".", text).replace("${userHome}", "${HOME}")

    def variable(found: re.Match[str]) -> str:
        return "${" + (found[1] or found[3] or re.sub(r"\W", "_", found[2]).upper()) + "}"

    return _FOREIGN.sub(variable, text)


def _is_secret(key: str, value: str) -> bool:
    literal = REFERENCE.sub(lambda found: found[2] or "", value).removeprefix("Bearer").removeprefix("Basic").strip()
    harmless = literal.lower() in ("", "true", "false", "0", "1", "token") or literal.startswith(("/", "./", "~/"))
    return bool(secrets.find(value) or (_SECRET_KEY.search(key) and not harmless))


def _has_default(server: Server) -> bool:
    return any(default for text in server.texts() for _, default in REFERENCE.findall(text))


def _as_text(values: Any) -> Any:
    """People write ports and flags unquoted."""
    if isinstance(values, dict):
        return {key: _as_text(value) for key, value in values.items()}
    if isinstance(values, list):
        return [_as_text(value) for value in values]
    return str(values).lower() if isinstance(values, int | float) else values


def _filled(found: Json) -> Json:
    return {key: value for key, value in found.items() if value}
