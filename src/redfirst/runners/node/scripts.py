"""Take a package's scripts apart, so that the tests can be run without the linters around them."""

import re
from fnmatch import fnmatch
from typing import Any, Literal, NamedTuple

Manifest = dict[str, Any]

_TOOLS = {
    "vitest": re.compile(r"(?<![\w.-])vitest(\.mjs)?(?![\w./-])(?! (bench|typecheck)\b)"),
    "jest": re.compile(r"(?<![\w.-])jest(\.js)?(?![\w./-])|\b(react-scripts|craco) test\b"),
    "playwright": re.compile(r"\bplaywright test\b"),
    "node": re.compile(r"\b(node|tsx)\b.* --test(\s|$)"),
}
# Runners whose results we cannot read.
_FOREIGN = re.compile(
    r"(?<![\w.:-])(_?mocha|ava|tape?|uvu|jasmine|karma|borp|poku|qunit|wtr|(bun|deno|ng) test|cypress run)(?![\w./:-])"
)
CHECKERS = ("lint", "typecheck", "type-check", "check-types", "check:types", "types", "test:types", "tsc")
DEFAULTS = {"vitest": "vitest run", "jest": "jest", "playwright": "playwright test", "node": "node --test"}
_PIECE = re.compile(r"(?:\"[^\"]*\"|'[^']*'|\([^()]*\)|(?<!&)&(?!&)|[^&;\n])+")
_MANAGER = r"(?:npm|pnpm|yarn|bun)(?: -s| --silent)?"
_CALL = re.compile(rf"(?:{_MANAGER}(?: run(?:-script)?)?(?: -s| --silent)?|node --run) ([\w:.-]+)(?: --(?= ))?(.*)")
_EACH = re.compile(
    r"\b(npm|pnpm)\b.* (-r|--recursive|--filter|-F|-ws?|--workspaces?)\b|\b(turbo|nx|lerna)\b|\byarn workspaces\b"
)
# These write to node_modules, which is the user's own.
_INSTALLS = re.compile(
    rf"\b{_MANAGER} (i|ci|install|rebuild|link|dedupe|prune)\b|^yarn$"
    r"|\b(patch-package|prisma generate|playwright install)\b"
)
_CHECKS = re.compile(
    r"(npx |pnpm (exec )?)?(\w*lint|xo|standard|prettier|biome|oxfmt|tsd|knip|attw|size-limit|svelte-check|tstyche"
    r"|(vue-)?tsc\b.*--noEmit|vitest typecheck)\b"
)
_CHECK_SCRIPT = re.compile(r"lint|format|fmt|type(s|-?check|script)|check[:-]types?")


class Step(NamedTuple):
    kind: Literal["test", "check", "install", "each", "other"]  # "each" hands a script to the workspace's packages
    command: str
    tool: str = ""
    scripts: tuple[str, ...] = ()  # that lead to it

    @property
    def builds(self) -> bool:
        """Whether its work lasts, unlike resetting a database or starting a server."""
        by_name = any(re.match(r"(pre|post)?(build|compile|clean)", script) for script in self.scripts)
        return by_name or bool(re.match(r"(tsc|babel|swc|esbuild|rollup|tsup|tsdown|webpack)\b", self.command))


def steps_of(manifest: Manifest, name: str, extra: str = "", through: tuple[str, ...] = ()) -> list[Step]:
    scripts = manifest.get("scripts", {})
    if name not in scripts or name in through:
        return []
    parts = ((f"pre{name}", ""), (name, extra), (f"post{name}", ""))
    return [
        step
        for script, more in parts
        if script in scripts
        for step in split(manifest, f"{scripts[script]}{more}", (*through, script))
    ]


def split(manifest: Manifest, command: str, through: tuple[str, ...] = ()) -> list[Step]:
    scripts = manifest.get("scripts", {})
    found: list[Step] = []
    pieces = [command] if re.search(r";\s*(then|do|\})(\s|$)", command) else _PIECE.findall(command)
    for piece in filter(None, map(str.strip, pieces)):
        call = _CALL.fullmatch(re.sub(r"^npm t\b", "npm test", piece))
        tool = next((tool for tool, sign in _TOOLS.items() if sign.search(piece)), "")
        if _INSTALLS.search(piece):
            found.append(Step("install", piece, "", through))
        elif _EACH.search(piece):
            found.append(Step("each", piece, "", through))
        elif call and call[1] in scripts and not piece.startswith("bun test"):
            found += steps_of(manifest, call[1], call[2], through)
        elif re.match(r"(run-[sp]|npm-run-all2?) ", piece):
            wanted = [word.strip("'\"") for word in piece.split()[1:]]
            found += (
                s
                for glob in wanted
                for name in scripts
                if fnmatch(name, glob)
                for s in steps_of(manifest, name, "", through)
            )
        elif _CHECKS.match(piece) or (not tool and any(map(_CHECK_SCRIPT.search, through))):
            found.append(Step("check", piece, "", through))
        else:
            found.append(Step("test" if tool else "other", piece, tool, through))
    return found


def entry_scripts(manifest: Manifest) -> list[str]:
    """The verify script, and the one for Playwright if that leaves it out."""
    scripts = manifest.get("scripts", {})
    found = [name for name in ("verify", "test") if name in scripts and "no test specified" not in scripts[name]][:1]
    if not any(step.tool == "playwright" for name in found for step in steps_of(manifest, name)):
        plain = (name for name in scripts if re.fullmatch(r"(test[:-])?(e2e|playwright|integration)", name))
        found += [name for name in plain if any(step.tool == "playwright" for step in steps_of(manifest, name))][:1]
    return found


def foreign_runner(steps: list[Step]) -> str:
    return next((found[0] for step in steps if step.kind == "other" and (found := _FOREIGN.search(step.command))), "")


def checkers(manifest: Manifest) -> list[str]:
    return [step.command for name in CHECKERS for step in steps_of(manifest, name) if step.kind in ("check", "other")]
