"""Skills, to the Agent Skills standard: ours, the shipped ones, and those that a project already has."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from redfirst.context import pages
from redfirst.context.pages import Page
from redfirst.context.parts import Part, generated, is_generated
from redfirst.context.site import Site
from redfirst.errors import ConfigError

SHIPPED = Path(__file__).with_name("shipped")
TARGETS = (".agents/skills", ".claude/skills")
# The folders that each host reads. Its copies go to the first.
READS = {
    "claude": (".claude/skills",),
    "codex": (".agents/skills",),
    "gemini": (".agents/skills", ".gemini/skills"),
    "copilot": (".agents/skills", ".claude/skills", ".github/skills"),
    "cursor": (".agents/skills", ".claude/skills", ".cursor/skills"),
    "opencode": (".agents/skills", ".claude/skills", ".opencode/skills"),
}
NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
NAME_RULE = "a name is 1 to 64 lower-case letters, digits and single inner hyphens"
TEMPLATE = "1. (The first step.)\n\n## Done when\n\n- [ ] (Something that can be checked.)"


class Skill(Struct):
    name: str  # of its folder
    path: str
    page: Page
    places: list[str] = []  # the folders that hold a skill of this name that a person wrote

    @property
    def description(self) -> str:
        return self.page.text("description")

    @property
    def shipped(self) -> bool:
        return Path(self.path).is_relative_to(SHIPPED)

    def faults(self) -> Iterator[str]:
        """Why a host would refuse it or never pick it up."""
        if os.path.basename(self.path) != "SKILL.md":
            yield "hosts look for SKILL.md, in those capitals"
        if not NAME.fullmatch(self.name):
            yield NAME_RULE
        elif (name := self.page.text("name")) != self.name:
            yield f"its name is {name!r}, and must be that of its folder" if name else "it has no name"
        if not self.description:
            yield "it has no description, so no agent can tell when to use it"
        for key, limit in (("description", 1024), ("compatibility", 500)):
            if len(self.page.text(key)) > limit:
                yield f"its {key} is over {limit} characters"

    def remarks(self) -> Iterator[str]:
        for_explyt = "/.explyt/" in self.path or "agent" in self.page.keys
        if for_explyt and not (self.page.word("agent") or self.page.items("used-by")):
            yield "Explyt never picks it up by itself: it has no `agent` and no `used-by`"
        if self.page.word("disable-model-invocation") == "true":
            yield "it sets disable-model-invocation, so it runs only when you call it"
        if self.page.body.count("\n") > 500:
            yield "it is over 500 lines. Move the detail to references/"


def load(site: Site) -> list[Skill]:
    """The first of a name wins."""
    theirs = [".explyt/skills", *(dict.fromkeys(place for row in READS.values() for place in row) if site.repo else ())]
    folders = [f"{site.folder}/skills", *(f"{site.root}/{place}" for place in theirs)]
    folders += [f"{SHIPPED}/skills"] * bool(site.repo)
    paths = [str(path) for folder in folders for path in sorted(Path(folder).glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))]
    found: dict[str, Skill] = {}
    for path in paths:
        folder, name = os.path.split(os.path.dirname(path))
        try:
            if not is_generated(pages.read(path)):
                skill = found.setdefault(name, Skill(name, path, pages.load(path)))
                skill.places.append(os.path.relpath(folder, site.root))
        except ConfigError as error:
            site.problems.append(str(error))
    return [skill for skill in found.values() if site.wants(f"skill:{skill.name}")]


def parts(site: Site, skills: list[Skill]) -> Iterator[Part]:
    """Only SKILL.md is copied. It points at its scripts and assets where they lie."""
    private = site.private([skill.path for skill in skills if not skill.shipped])
    for skill in skills:
        if skill.path in private:
            continue
        if not (skill.description and NAME.fullmatch(skill.name)):
            site.notes.append(f"{skill.path} is not copied: {'; '.join(skill.faults())}")
            continue
        folder, body = os.path.dirname(skill.path), skill.page.body
        if len(os.listdir(folder)) > 1:
            body = f"This skill's other files are in `{site.short(folder)}/`. Its relative paths start there.\n\n{body}"
        text = skill.page.written({"name": skill.name, "description": skill.description}, body)
        held = set(skill.places)
        for host in site.hosts:
            if held.isdisjoint(READS[host]):
                held.add(READS[host][0])
                source = "" if skill.shipped else site.short(skill.path)
                yield generated(f"{READS[host][0]}/{skill.name}/SKILL.md", text, source)
