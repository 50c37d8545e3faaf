"""Before a tool runs: keep it inside the edit scope, and keep the person's commands for the person."""

import json
import os

from redfirst.errors import ConfigError
from redfirst.hooks.effects import Effects
from redfirst.hooks.place import Place, read_text, write_text
from redfirst.hosts import HOME_FILES, HOOK_FILES
from redfirst.hosts.base import Event, Reply
from redfirst.policy.plan import live_task
from redfirst.policy.scope import CONFIG_PATH, Scope, is_memory

PERSONS_COMMANDS = ("approve", "uninstall", "hook", "run", "task drop", "task reopen", "review --agent")
WAY_OUT = 'If the task cannot be done without it, run `redfirst escalate "why"` and stop.'
MAX_WALKED = 5000  # files of a folder that is removed or moved; the stop sees the rest


def before_tool(event: Event, place: Place) -> Reply:
    effects = Effects(event)
    for arguments in effects.ours:
        flags = [word.partition("=")[0] for word in arguments[1:] if word.startswith("--")]
        for called in (" ".join([*arguments[:1], word]).strip() for word in ("", *arguments[1:2], *flags)):
            if called in PERSONS_COMMANDS and "--help" not in arguments:
                return Reply(block=f"redfirst: only the person may run `redfirst {called}`. Ask them. {WAY_OUT}")
        if arguments[:2] == ["memory", "switch"] and "on" in arguments:
            return Reply(block="redfirst: only the person may turn a switch on, since some spend tokens. Ask them.")
    reply = _limits(event, place, effects) if effects.reads or effects.writes else Reply()
    for arguments in effects.ours:
        # Noted here, since a host's sandbox may keep the command itself from writing, and it knows no chat.
        if arguments[:1] == ["escalate"] and arguments[1:] not in ([], ["--help"], ["-h"]) and not reply.block:
            place.leave("escalation", " ".join(arguments[1:]).replace("\0", "…"))
    return reply


def _limits(event: Event, place: Place, effects: Effects) -> Reply:
    scope = live_scope(place)
    for path in effects.reads:
        for name in place.spellings(path):
            limit = scope.limit(name, folder=os.path.isdir(path)) if name else None
            if limit and limit[0] == "hidden":
                return Reply(block=f"redfirst: do not read {name}: it {limit[1]}. Work without it. {WAY_OUT}")
    return _writes(event, place, scope, effects.writes) if effects.writes else Reply()


def _writes(event: Event, place: Place, scope: Scope, writes: list[str]) -> Reply:
    settings = [os.path.realpath(os.path.expanduser(f"~/{name}")) for name in HOME_FILES]
    machinery = (f"{place.common_dir}/redfirst/", f"{place.common_dir}/hooks/", f"{place.state}/")
    mending, asked = place.note("mend").split("\0"), {}
    task = live_task(lambda path: read_text(os.path.join(place.root, path)), place.git_dir, place.common_dir)
    for written in writes:
        ignored = None
        for path in _with_contents(written):
            real = os.path.realpath(path)
            if f"{real}/".startswith(machinery) or real in settings:
                return Reply(block=f"redfirst: do not change {real}: the gate depends on it. {WAY_OUT}")
            for name in place.spellings(path):
                if is_memory(name):  # the command refuses secrets, and keeps the index
                    return Reply(block=f"redfirst: change {name} only through `redfirst memory`. See its --help.")
                if not name or name.startswith(".git/"):
                    continue
                limit = scope.limit(name, folder=os.path.isdir(path))
                limit = task.narrow(name, limit) if task and not os.path.isdir(path) else limit
                if not limit or name in mending:
                    continue
                # These two are about the project, not its build output.
                if limit[0] in ("outside", "ask") and name not in scope.problems:
                    ignored = _is_ignored(place, written) if ignored is None else ignored
                    if ignored:
                        continue
                if limit[0] != "ask":
                    return Reply(block=f"redfirst: do not change {name}: it {limit[1]}. Leave it as it is. {WAY_OUT}")
                if name not in place.granted() and not os.path.isdir(path):
                    asked[name] = limit[1]
    if not asked:
        return Reply()
    name, why = next(iter(asked.items()))
    if event.host.asks and not event.twin:
        place.leave("asked", "\0".join(asked))
        return Reply(ask=f"redfirst: {name} {why}." + f" So do {len(asked) - 1} more." * (len(asked) > 1))
    return Reply(
        block=f"redfirst: ask the person before you change {name}: it {why}."
        f" They can allow it with `redfirst approve --edit {name}`."
    )


def _is_ignored(place: Place, path: str) -> bool:
    import subprocess

    asked = ["git", "check-ignore", "--quiet", "--", os.path.realpath(path)]
    return not subprocess.run(asked, cwd=place.root, capture_output=True).returncode


def live_scope(place: Place) -> Scope:
    """From the files as they are now, so that the person's edit to a list holds at once."""

    def read(name: str) -> str:
        try:
            return read_text(f"{place.root}/{name}")
        except OSError as error:
            raise ConfigError(f"{name} cannot be read: {error.strerror}") from error

    ignore_case = os.path.exists(f"{place.root}/.GIT")
    try:
        return Scope(read, *_configured(place, read(CONFIG_PATH)), HOOK_FILES, ignore_case=ignore_case)
    except ConfigError as error:
        scope = Scope(read, [], [], HOOK_FILES, ignore_case=ignore_case)
        scope.rules.insert(-1, scope.unreadable("outside", CONFIG_PATH, error))
        return scope


def _configured(place: Place, config: str) -> tuple[list[str], list[str]]:
    """Parsing TOML would take longer than all the rest, so the answer is kept beside the text that gave it."""
    if "scope" not in config.replace("\0", ""):  # as UTF-16 spells it too
        return [], []
    cache = f"{place.state}/scope-1.json"
    text, allow, ask = json.loads(read_text(cache) or '["", [], []]')
    if text != config:
        from redfirst.policy.config import parse_config

        scope = parse_config(os.fsencode(config)).scope
        allow, ask = scope.allow, scope.ask
        write_text(cache, json.dumps([config, allow, ask]))
    return allow, ask


def _with_contents(path: str) -> list[str]:
    found = [path]
    for top, _, names in () if os.path.islink(path) else os.walk(path):
        found += [os.path.join(top, name) for name in names]
        if len(found) > MAX_WALKED:
            break
    return found
