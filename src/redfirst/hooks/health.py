"""Whether each host's hooks are in place, and have really fired. Most ways of losing a hook print nothing."""

import os
import shutil
import time
import tomllib
from collections.abc import Iterator

from redfirst import hosts
from redfirst.context import jsonc, wiring
from redfirst.hooks.place import Place, read_text
from redfirst.hosts.base import Host
from redfirst.proof.drill import Outcome


def hook_health(place: Place) -> Iterator[Outcome]:
    wired = [name for name, paths in hosts.FILES.items() if "redfirst hook" in read_text(f"{place.root}/{paths[0]}")]
    if not wired:
        yield Outcome("fault", "No host has redfirst's hooks. Run `redfirst init`")
    elif not shutil.which("redfirst"):
        yield Outcome("fault", "`redfirst` is not on PATH, so the hooks do nothing")
    yield from (_host(place, hosts.load(name)) for name in wired)


def _host(place: Place, host: Host) -> Outcome:
    paths = hosts.FILES[host.name]
    for path in paths:
        text = read_text(f"{place.root}/{path}")
        try:
            if path == paths[0] and wiring.host_hooks(host).add(text) != text:
                return Outcome(
                    "fault", f"{host.title}: {path} lacks some hooks. Run `redfirst init --host {host.name}`"
                )
            if _is_off(host, path, text):
                return Outcome("fault", f"{host.title}: {path} turns the hooks off, with `{host.off_switch[0]}`")
        except ValueError as error:
            return Outcome("fault", f"{host.title}: cannot read {path}: {error}")
    beats = {kind: place.heartbeat(host.name, kind) for kind in ("prompt", "before", "stop")}
    fired = {kind: os.stat(path).st_mtime for kind, path in beats.items() if os.path.exists(path)}
    if "stop" not in fired:
        which = "its stop hook has not fired" if fired else "no hook has fired"
        return Outcome(
            "note", f"{host.title}: set up, but {which} in this clone, so nothing shows that it works. {host.trust}"
        )
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(fired["stop"]))
    if "before" not in fired:
        return Outcome("note", f"{host.title}: the stop hook last fired {when}, but the tool hook never has")
    return Outcome("ok", f"{host.title}: the hooks fire; the last stop was {when}")


def _is_off(host: Host, path: str, text: str) -> bool:
    if not text.strip() or path.endswith(".js"):
        return False
    keys, off = host.off_switch
    value = tomllib.loads(text) if path.endswith(".toml") else jsonc.parse(text).value
    for key in keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value is off
