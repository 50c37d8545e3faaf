from pathlib import Path

import click

from redfirst.cli.output import progress, say
from redfirst.context.health import context_health
from redfirst.context.server_files import ServerFiles
from redfirst.context.servers import require_sdk
from redfirst.context.site import Site
from redfirst.hooks.health import hook_health
from redfirst.hooks.session import place_of
from redfirst.proof.drill import Outcome, drill
from redfirst.repo.git import Repo
from redfirst.reports.terminal import plain

_MARKS = {"ok": ("✓", "green"), "fault": ("✗", "red"), "note": ("·", "yellow")}


@click.command("doctor")
@click.option("--mcp", is_flag=True, help="Also start or connect to each MCP server, and weigh its tools.")
def command(mcp: bool) -> int:
    """Show that the gate can go red, that its hooks fire, and that the agents' context is sound.

    Plants a failing assertion, a lint error and a type error in a scratch checkout. Exits 1 if it finds a fault.
    """
    return examine(Repo(Path.cwd()), mcp=mcp)


def examine(repo: Repo, *, mcp: bool = False) -> int:
    repo.head()
    with progress(in_pipe=False) as step:
        servers = {"MCP servers": _servers(repo)} if mcp else {}
        sections = {"Checks": list(drill(repo, step)), "Hooks": list(hook_health(place_of(repo)))}
        sections |= {"Context": list(context_health(repo))} | servers
    for title, outcomes in sections.items():
        say(click.style(title, bold=True))
        for outcome in outcomes or [Outcome("note", "None")]:
            mark, colour = _MARKS[outcome.state]
            say(f"  {click.style(mark, fg=colour)} {plain(outcome.text)}")
    return int(any(outcome.state == "fault" for outcomes in sections.values() for outcome in outcomes))


def _servers(repo: Repo) -> list[Outcome]:
    require_sdk()
    from redfirst.context.probe import probe

    return [probe(server, str(repo.root)) for site in (Site(repo), Site(None)) for server in ServerFiles(site).servers]
