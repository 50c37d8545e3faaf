"""Bring each host's files into line with the sources, or take all of ours out."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from redfirst.context import instructions, pages, rules, skills, subagents
from redfirst.context.managed import Plan
from redfirst.context.parts import Part, generated, is_generated
from redfirst.context.server_files import ServerFiles
from redfirst.context.site import Site
from redfirst.errors import ConfigError


class Sources:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.rules = rules.load(site.root, site.problems) if site.repo else []
        self.skills = skills.load(site)
        self.agents = subagents.load(site)
        unread = len(site.problems)
        self.server_files = ServerFiles(site)
        self._has_all_servers = len(site.problems) == unread
        self.servers = self.server_files.servers

    def sync(self, plan: Plan) -> None:
        site = self.site
        wanted = [
            *instructions.parts(site),
            *self._rule_parts(),
            *skills.parts(site, [skill for skill in self.skills if site.wants(f"skill:{skill.name}")]),
        ]
        listed = [server for server in self.servers if site.wants(f"mcp:{server.name}")]
        wanted += subagents.parts(site, [agent for agent in self.agents if site.wants(f"agent:{agent.name}")], listed)
        adding, removing = self.server_files.parts(listed)
        # A source that cannot be read is not gone, so nothing is taken out until it is mended.
        if not site.problems:
            kept = {(os.path.realpath(f"{site.root}/{part.path}"), part.name) for part in wanted}
            stale = [p for p in _written(site) if (os.path.realpath(f"{site.root}/{p.path}"), p.name) not in kept]
            plan.offer(stale, removing=True)
        plan.offer(wanted)
        if self._has_all_servers:
            plan.offer(removing, removing=True)
            plan.offer(adding)
        else:
            site.notes.append("No MCP server is written until that is mended")

    def _rule_parts(self) -> Iterator[Part]:
        site = self.site
        private = site.private([rule.path for rule in self.rules if not rule.personal])
        for rule in self.rules:
            for host in site.hosts if rule.path not in private and site.wants(f"rule:{rule.name}") else ():
                if copy := rule.copy_for(host):
                    yield generated(copy, rule.written_for(host), site.short(rule.path))


def unsync(site: Site, plan: Plan) -> None:
    plan.offer([*_written(site), *ServerFiles(site).parts([])[1]], removing=True)


def _written(site: Site) -> Iterator[Part]:
    """Every block and copy of ours that may be there."""
    patterns = [f"{folder}/*/SKILL.md" for folder in skills.TARGETS]
    patterns += [f"{folder}/*" for folder in subagents.folders(site).values()]
    if site.repo:
        yield from map(instructions.part, (instructions.FILE, *instructions.IMPORTERS.values()))
        patterns += [f"{folder}/{rules.COPY}*" for folder, _ in rules.NATIVE.values()]
    for path in (path for pattern in patterns for path in sorted(Path(site.root).glob(pattern))):
        with suppress(ConfigError):
            if is_generated(pages.read(str(path))):
                yield generated(os.path.relpath(path, site.root))
