"""The shell commands that test the packages of one checkout."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from redfirst.runners.node.packages import Package, nearest, parse_manifest
from redfirst.runners.node.scripts import DEFAULTS, Manifest, Step, entry_scripts, split, steps_of

_COVERAGE = re.compile(r"^(c8|nyc) .*?(?<!\S)(?=(node|tsx|jest|vitest) )")  # a wrapper that only whole runs need


class Suite:
    """One package's tests, as this checkout's manifest has them."""

    def __init__(
        self, root: Path, package: Package, top: Package, command: str = "", handed: Sequence[str] = ()
    ) -> None:
        """`handed` has the words of the top package's steps that call a script in each package."""
        self.package = package
        self._root, self._top = root, top
        file = root / package.folder / "package.json"
        text = file.read_text(errors="replace") if file.is_file() else ""
        self.manifest: Manifest = parse_manifest(f"{package.folder}package.json", text)
        self._command = command
        self._scripts = [] if command else entry_scripts(self.manifest)
        asked = [name for name in handed if name in self.manifest.get("scripts", ()) and name != "build"]
        self._scripts = (
            asked if any(s.tool for name in asked for s in steps_of(self.manifest, name)) else [*asked, *self._scripts]
        )
        self._scripts = list(dict.fromkeys(self._scripts))
        self.steps = split(self.manifest, command) + [
            s for name in self._scripts for s in steps_of(self.manifest, name)
        ]
        self.is_scripted = bool(command or entry_scripts(self.manifest) or self.tools)
        tools = package.tools(top)
        missing = (
            tools
            if not self.is_scripted and (package.tests or package is top)
            else ["playwright"]
            if package.has_playwright and not command
            else []
        )
        self._added = [Step("test", DEFAULTS[tool], tool) for tool in missing if tool not in self.tools]
        self.steps += self._added

    @property
    def tools(self) -> set[str]:
        return {step.tool for step in self.steps if step.tool}

    @property
    def preparation(self) -> list[Step]:
        """What runs before the tests, and may build them."""
        last = max((at for at, step in enumerate(self.steps) if step.tool), default=len(self.steps))
        return [step for step in self.steps[:last] if step.kind == "other" and not self._only_checks(step.command)]

    def verify(self) -> list[str]:
        """The project's own commands, as they are. Steps that install or fan out are the exception."""
        if any(step.kind in ("install", "each") for step in self.steps):
            kept = [step.command for step in self.steps if step.kind not in ("install", "each")]
            return [self.shell(" && ".join(kept))] if kept else []
        commands = [self._command, *map(self._script, self._scripts), *(step.command for step in self._added)]
        return [self.shell(command) for command in commands if command]

    def direct(self, tools: set[str] | None, *, build: bool) -> str:
        """The tests alone. A build that reports errors may still have written its output, so nothing stops it."""
        needed = [step for step in self.preparation if build or not step.builds]
        steps = [s for s in self.steps if s in needed or (s.tool and (tools is None or s.tool in tools))]
        return self.shell("\n".join(_COVERAGE.sub("", step.command) for step in steps) or ":")

    def compilation(self) -> str:
        steps = [step.command for step in self.preparation if step.builds or re.match(r"(cd|export) ", step.command)]
        return self.shell("\n".join(steps)) if steps else ""

    def fallback(self) -> str:
        """For a script that does not get as far as a runner."""
        return self.shell("\n".join(DEFAULTS[tool] for tool in self.package.tools(self._top)) or ":")

    def build(self) -> str:
        steps = [step.command for step in steps_of(self.manifest, "build") if step.kind == "other"]
        return self.shell("\n".join(steps) or ":")

    def shell(self, command: str) -> str:
        """What a package manager would set up. Starting one costs more than many suites, and it may install."""
        folder = self._root / self.package.folder
        bins = ":".join(
            f"{one}/node_modules/.bin" for one in (folder, *folder.parents) if one.is_relative_to(self._root)
        )
        known = {f"npm_package_{key}": str(self.manifest.get(key, "")) for key in ("name", "version")}
        known |= {"npm_lifecycle_event": "".join(self._scripts[:1]), "INIT_CWD": str(folder)}
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in known.items())
        return f'cd {shlex.quote(str(folder))} || exit\nexport PATH={shlex.quote(bins)}:"$PATH" {exports}\n{command}'

    def _only_checks(self, command: str) -> bool:
        """Whether it is a `tsc` whose config has it write nothing."""
        call = re.match(r"(?:vue-)?tsc\b(?:.*(?:-p|--project) (\S+))?", command)
        config = self._root / self.package.folder / (call[1] or "tsconfig.json") if call else None
        return bool(config and config.is_file() and re.search(rb'(?m)^[^/]*?"noEmit": *true', config.read_bytes()))

    def _script(self, name: str) -> str:
        scripts = self.manifest["scripts"]
        rc = self._root / self.package.folder / ".npmrc"
        if "npm_package_config" in scripts[name] or (rc.is_file() and re.search(rb"script-shell", rc.read_bytes())):
            return f"npm run {name}"
        return " && ".join(f"({scripts[one]}\n)" for one in (f"pre{name}", name, f"post{name}") if scripts.get(one))


def suites_of(root: Path, packages: list[Package], top: Package, command: str) -> list[Suite]:
    """The suites of the affected packages, and last that of the top one."""
    first = Suite(root, top, top, command)
    handed = [word for step in first.steps if step.kind == "each" for word in re.findall(r"[\w:-]+", step.command)]
    others = [Suite(root, one, top, "", handed) for one in packages if one is not top and (root / one.folder).is_dir()]
    if first.is_scripted and first.tools - {"playwright"} and not handed:
        # With no tests of its own, its runner is there for those of the packages.
        others = [suite for suite in others if suite.is_scripted and top.tests]
    others = [suite for suite in others if suite.package.tests or (suite.steps and handed and not suite.tools)]
    return [*others, *[first] * bool(first.is_scripted or top.tests or not others)]


def needed_builds(
    members: list[Package], affected: list[Package], suites: list[Suite], tests: list[str] | None
) -> list[Package]:
    """The affected packages whose build output a run of these tests may load."""
    if len(members) == 1:
        return []  # its own script says whether it is built first
    busy = (suite for suite in suites if any(step.kind in ("check", "other") for step in suite.steps))
    tested = {one for one in affected if one.tests} | {suite.package for suite in busy}
    if tests is not None:
        tested = {nearest(members, test) or members[0] for test in tests}
    # What runs at the top may use any package, as `tsc` and end-to-end tests do.
    users = list(affected if members[0] in tested else tested)
    for user in users:  # grows as it is read
        users += [one for one in affected if one not in users and one.name in user.dependencies]
    used = {name for user in users for name in user.dependencies}
    return [one for one in affected if one.is_built() and (one.name in used or (one in users and one.tests_its_build))]
