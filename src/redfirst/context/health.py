"""What `doctor` says of a project's context: what is stale, what never loads, and what it costs."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress

from redfirst import hosts
from redfirst.context import bank, instructions, pages, skills
from redfirst.context.managed import Plan
from redfirst.context.site import Site
from redfirst.context.sync import Sources
from redfirst.errors import ConfigError
from redfirst.proof.drill import Outcome
from redfirst.repo.git import Repo, split_z

MAX_HOOK_TEXT = 10_000  # characters that Claude Code and Codex pass on from one hook
_ALWAYS = {
    "claude": ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    "gemini": ["GEMINI.md"],
    "copilot": ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"],
    "cursor": ["AGENTS.md", ".cursorrules"],
}
_BUILT_IN = ("cd", "export", "source", "if", "for", "set", "then", "do", "while", "unset", "eval")
_TASK = re.compile(r"(?:^|&& )(make|(?:npm|pnpm|yarn|bun) run) ([\w:][\w:.-]*)(?=\s|$)")


def tokens(size: int) -> str:
    return f"about {size // 4:,} tokens"


def context_health(repo: Repo) -> Iterator[Outcome]:
    site, plan = Site(repo), Plan(repo)
    try:
        sources = Sources(site)
        sources.sync(plan)
        remembered = bank.briefing(site.root, str(repo.common_dir))
        personal = skills.load(home := Site(None))
    except ConfigError as error:
        yield Outcome("fault", site.short(str(error)))
        return
    for store in bank.banks(site.root, str(repo.common_dir)):
        store.entries()
        site.problems += store.problems
    yield from (Outcome("fault", site.short(text)) for text in (*site.problems, *home.problems, *plan.left))
    yield from (Outcome("note", site.short(text)) for text in site.notes)
    if changed := list(plan.changes()):
        more = f" and {len(changed) - 1} more" * (len(changed) > 1)
        yield Outcome("note", f"Out of date: {changed[0]}{more}. Run `redfirst sync`")
    for skill in (*sources.skills, *personal):
        yield from skill_health(site, skill)
    files = split_z(repo.git("ls-files", "-zco", "--exclude-standard"))
    files = [path for path in files if os.path.lexists(f"{site.root}/{path}")]
    for name in (instructions.FILE, *instructions.IMPORTERS.values()):
        if not os.path.islink(f"{site.root}/{name}"):
            yield from _stale(site, name, files)
    for rule in sources.rules:
        if not (rule.personal or rule.covers(files)):
            yield Outcome("note", f"{site.short(rule.path)}: no file matches {', '.join(rule.globs)}")
    for host in site.hosts:
        yield from _cost(sources, host, remembered)


def skill_health(site: Site, skill: skills.Skill) -> Iterator[Outcome]:
    yield from (Outcome("fault", f"{site.short(skill.path)}: {text}") for text in skill.faults())
    yield from (Outcome("note", f"{site.short(skill.path)}: {text}") for text in skill.remarks())


def _cost(sources: Sources, host: str, remembered: str) -> Iterator[Outcome]:
    root, title = sources.site.root, hosts.load(host).title
    names = _ALWAYS.get(host, [instructions.FILE])
    names = [*names, *(name for one in names for name in re.findall(r"(?<!\S)@(\S+\.md)", _text(f"{root}/{one}")))]
    always = [rule for rule in sources.rules if not rule.globs]
    described = [s.name + s.description for s in sources.skills] + [a.name + a.description for a in sources.agents]
    sizes = {
        "instructions": sum(len(_text(path)) for path in {os.path.realpath(f"{root}/{name}") for name in names}),
        "rules": sum(len(rule.body) for rule in always),
        "skills and subagents": sum(map(len, described)),
        "memory": len(remembered),
    }
    shares = ", ".join(f"{name} {size // 4:,}" for name, size in sizes.items() if size)
    yield Outcome("ok", f"{title}: {tokens(sum(sizes.values()))} always loaded, at 4 characters each ({shares})")
    hooked = len(remembered) + sum(len(rule.body) for rule in always if not rule.is_native(host, root))
    if host in ("claude", "codex") and hooked > MAX_HOOK_TEXT:
        yield Outcome("note", f"{title} cuts a hook's text at about {MAX_HOOK_TEXT:,} characters. Scope some rules")
    if host == "codex" and sizes["instructions"] > 32 * 1024:
        yield Outcome("note", "Codex reads only the first 32 KiB of AGENTS.md")


def _stale(site: Site, name: str, files: list[str]) -> Iterator[Outcome]:
    text = _text(f"{site.root}/{name}")
    fenced = re.findall(r"^```(?:sh|bash|shell|zsh)\s*$(.*?)^```", text, re.M | re.S)
    commands = [line.strip().removeprefix("$ ") for part in fenced for line in part.replace("\\\n", " ").splitlines()]
    spans = re.findall(r"`([^`\n]+)`|\]\(([^)#:\s]+)[)#]", re.sub(r"^```.*?^```", "", text, flags=re.M | re.S))
    programs = [first[1] for line in commands if (first := re.match(r"([a-z][\w-]+) ", line))]
    commands += [span for span, _ in spans if " " in span]
    known = "".join(f"\n/{path}/" for path in files)
    suffixes = {os.path.splitext(path)[1] for path in files} - {""}
    found = []
    for command in commands:
        for tool, task in _TASK.findall(command):
            owners = ("Makefile", "makefile", ".mk") if tool == "make" else ("package.json",)
            defined = "\n".join(_text(f"{site.root}/{path}") for path in files if path.endswith(owners))
            if not re.search(rf"(?m)(^|[\s\"]){re.escape(task)}(\"\s*| [^\n]*)?:|^%", defined):
                found.append(Outcome("fault", f"{name}: `{tool} {task}` is not defined in any {owners[0]}"))
    for word in programs:
        if not (word in _BUILT_IN or shutil.which(word) or shutil.which(word, path=_local_tools(site))):
            found.append(Outcome("note", f"{name}: the command `{word}` is not installed here"))
    words = [word for command in commands for word in command.split()] + ["".join(pair) for pair in spans]
    for word in words:
        path = word.removeprefix("./").rstrip("/")
        is_path = word.startswith("./") or word.endswith("/") or os.path.splitext(word)[1] in suffixes
        if is_path and re.fullmatch(r"\.?\w[\w./-]*", path) and "..." not in path and word != "junit.xml":
            there = f"/{path}/" in known or os.path.lexists(f"{site.root}/{path}")
            if not (there or site.private([f"{site.root}/{path}/inside"])):  # or ignored, as build output is
                found.append(Outcome("note", f"{name}: {word} does not exist"))
    yield from {outcome.text: outcome for outcome in found}.values()


def _local_tools(site: Site) -> str:
    return os.pathsep.join(f"{site.root}/{folder}" for folder in (".venv/bin", "node_modules/.bin"))


def _text(path: str) -> str:
    with suppress(ConfigError):  # whoever needs the file has said so
        return pages.read(path).replace("\r\n", "\n")
    return ""
