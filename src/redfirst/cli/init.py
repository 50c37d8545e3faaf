import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from redfirst import hosts
from redfirst.cli import onboarding
from redfirst.cli.output import say
from redfirst.cli.plan import carry_out, dry_run_option, report_left, yes_option
from redfirst.context import instructions, servers, wiring, workflow
from redfirst.context.managed import Plan
from redfirst.context.server_files import OURS, listing_ours
from redfirst.context.site import Site
from redfirst.context.sync import Sources
from redfirst.errors import RedfirstError
from redfirst.repo.git import Repo


@click.command("init")
@click.option(
    "--host",
    "names",
    multiple=True,
    type=click.Choice(list(hosts.FILES), case_sensitive=False),
    help="Set up this host. Repeat it for more. Default: those found in the project or on PATH.",
)
@click.option("--git-hooks", is_flag=True, help="Also run `audit` before each commit and `check` before each push.")
@click.option("--agentignore", is_flag=True, help="Copy the patterns of .agentignore into .writeignore.")
@click.option("--mcp", is_flag=True, help="Also give each host redfirst's own MCP server.")
@click.option("--ci", is_flag=True, help="Also write a GitHub workflow that checks each pull request.")
@click.option(
    "--action",
    metavar="OWNER/REPO@COMMIT",
    help="Where that workflow gets redfirst. Default: where this copy came from.",
)
@yes_option
@dry_run_option
def command(
    names: tuple[str, ...],
    git_hooks: bool,
    agentignore: bool,
    mcp: bool,
    ci: bool,
    action: str | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Put the gate and the agents' context into this project's hosts.

    Hooks are merged into each host's project settings, and all else in those files stays as it is. At a terminal it
    asks a few questions, lets you untick what it proposes, and ends with `doctor`.
    """
    repo = Repo(Path.cwd())
    chosen = [hosts.load(name) for name in dict.fromkeys(names)] or wiring.detect_hosts(repo)
    ci = ci or bool(action)
    if not (chosen or git_hooks or ci):
        raise RedfirstError(f"no agent host was found. Name one with --host: {', '.join(hosts.FILES)}")
    _describe(repo)
    say(f"Hosts: {', '.join(host.title for host in chosen) or 'none'}")
    plan, asking = Plan(repo), not (yes or dry_run) and sys.stdin.isatty()
    plan.add(map(wiring.host_hooks, chosen))
    plan.add(wiring.git_hooks(repo) if git_hooks else [])
    plan.add([workflow.workflow(repo, action)] if ci else [])
    if (repo.root / ".agentignore").is_file():
        if asking and not agentignore:
            agentignore = click.confirm("Keep agents from changing the files that .agentignore names?", default=False)
        if agentignore:
            plan.add([wiring.adopted_ignores(repo)])
        else:
            say(".agentignore means different things to different tools, so it binds only if you pass --agentignore.")
    elif agentignore:
        raise RedfirstError("there is no .agentignore at the top of this repository")
    sources = Sources(Site(repo, [host.name for host in chosen]))
    answers = onboarding.interview(sources, mcp) if asking and chosen else onboarding.Answers([], "", mcp)
    plan.add(answers.parts)
    if answers.our_server and not any(server.name == "redfirst" for server in sources.servers):
        plan.add([listing := listing_ours()])
        sources.servers += filter(None, [servers.parse("redfirst", OURS, listing.path)])
    sources.sync(plan)
    say()
    report_left(plan, sources.site)
    if not carry_out(plan, yes=yes, dry_run=dry_run):
        return
    if answers.preferences:
        onboarding.save_preferences(answers.preferences)
    steps = [f"{host.title}: {host.trust}" for host in chosen]
    if not shutil.which("redfirst"):
        steps.insert(0, "Put `redfirst` on PATH. The hooks call it by name, and do nothing without it.")
    if answers.our_server and not find_spec("mcp"):
        steps.append("Install redfirst with its extra, as in `pipx install '.[mcp]'`, or its MCP server cannot start.")
    if ci:
        steps.append(f"See that {workflow.PATH} installs what your tests need, and make its job a required check.")
    steps.append("Commit these files. The hooks do nothing for a teammate who has not installed redfirst.")
    steps.append("After an agent's first turn, run `redfirst doctor` to see that the hooks fired.")
    say("\nStill to do:")
    for step in steps:
        say(click.wrap_text(step, 100, initial_indent="  - ", subsequent_indent="    "))
    if asking:
        from redfirst.cli.doctor import examine

        say()
        try:
            examine(repo)
        except RedfirstError as error:  # the set-up itself went through
            say(f"`redfirst doctor` could not run: {error}")


def _describe(repo: Repo) -> None:
    split = instructions.current(repo)
    for runner in split.runners:
        verify = split.config.commands.test or runner.verify_command()
        say(f"Tests: {runner.name} in {runner.folder or './'}" + f", through `{verify}`" * bool(verify))
    if not split.runners:
        say("Tests: none found. Nothing can be proven until there are some, or `commands.test` is set.")
