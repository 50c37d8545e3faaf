from pathlib import Path

import click

from redfirst.cli.output import say
from redfirst.context import pages, skills
from redfirst.context.site import Site
from redfirst.errors import RedfirstError
from redfirst.policy.stored import write_whole
from redfirst.repo.git import Repo
from redfirst.reports.terminal import plain


@click.group("skill")
def command() -> None:
    """Create, list and validate skills."""


@command.command()
@click.argument("name")
@click.argument("description")
@click.option("--personal", is_flag=True, help="For all your projects, and kept out of this one.")
def new(name: str, description: str, personal: bool) -> None:
    """Start a skill. The DESCRIPTION says what it does and when to use it."""
    site = Site(None if personal else Repo(Path.cwd()))
    path = f"{site.folder}/skills/{name}/SKILL.md"
    text = pages.compose({"name": name, "description": description}, skills.TEMPLATE)
    if faults := list(skills.Skill(name, path, pages.Page(text)).faults()):
        raise RedfirstError(faults[0])
    if Path(path).exists():
        raise RedfirstError(f"{site.short(path)} is there already")
    write_whole(Path(path), text.encode())
    say(f"Write the steps in {site.short(path)}, then run `redfirst sync{' --personal' * personal}`.")


@command.command("list")
def list_all() -> None:
    """The project's skills and your own, with where each comes from."""
    for site in (Site(Repo(Path.cwd())), Site(None)):
        for skill in skills.load(site):
            say(plain(f"{skill.name} ({'shipped' if skill.shipped else site.short(skill.path)}): {skill.description}"))
        for problem in site.problems:
            click.echo(f"redfirst: {plain(site.short(problem))}", err=True)


@command.command()
def validate() -> int:
    """Hold each skill to the Agent Skills standard. Exits 1 if one falls short."""
    faults, count = [], 0
    for site in (Site(Repo(Path.cwd())), Site(None)):
        for skill in skills.load(site):
            count += 1
            faults += [f"{site.short(skill.path)}: {text}" for text in skill.faults()]
            for text in skill.remarks():
                say(plain(f"note: {site.short(skill.path)}: {text}"))
        faults += map(site.short, site.problems)
    say(plain("\n".join(faults)) or f"All {count} skills are valid.")
    return int(bool(faults))
