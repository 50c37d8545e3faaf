"""One adapter an agent host. An adapter only translates: the decisions are in `hooks`."""

from redfirst.hosts.base import Host

# Each host's hook file, then the other settings that could switch its hooks off.
FILES = {
    "claude": (".claude/settings.json", ".claude/settings.local.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "gemini": (".gemini/settings.json",),
    "copilot": (".github/hooks/redfirst.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    "cursor": (".cursor/hooks.json",),
    "opencode": (".opencode/plugins/redfirst.js",),
}
HOOK_FILES = [path for paths in FILES.values() for path in paths]
HOME_FILES = [*HOOK_FILES, ".copilot/settings.json", ".copilot/config.json"]  # from the home folder


def load(name: str) -> Host:
    host: Host = __import__(f"{__name__}.{name}", fromlist=["HOST"]).HOST
    return host
