"""Run a package's or a workspace's tests in a scratch checkout, with our code preloaded into Node."""

import os
import re
import shlex
from functools import cached_property
from pathlib import Path

from redfirst.languages import SOURCE_SUFFIXES
from redfirst.model import Role
from redfirst.runners import managers
from redfirst.runners.base import Fate, Job, Run, Runner, Trial, Workspace
from redfirst.runners.node import layout, packages, scripts
from redfirst.runners.node.modules import find_node, link_modules
from redfirst.runners.node.packages import Package

_TITLES = {"vitest": "Vitest", "jest": "Jest", "node": "node --test", "playwright": "Playwright"}
_MANAGERS = {"pnpm-workspace.yaml": "pnpm"} | managers.NODE
_DATABASES = {"pg", "postgres", "mysql", "mysql2", "mongodb", "mongoose", "redis", "ioredis", "@prisma/client", "mssql"}
# Left by a test run that redfirst itself was started from.
_INHERITED = ("NODE_TEST_CONTEXT", "REDFIRST_RUNNER", "REDFIRST_PORTS", "FORCE_COLOR")
# No package manager may install or ask.
_QUIET = {
    **{"npm_config_yes": "false", "npm_config_update_notifier": "false", "VITEST_SKIP_INSTALL_CHECKS": "1"},
    **{"npm_config_verify_deps_before_run": "false", "pnpm_config_verify_deps_before_run": "false"},
}


class NodeRunner(Runner):
    suffixes = (*layout.SUFFIXES, ".vue", ".svelte")
    keep = ("node_modules",)
    caches = (Path.home() / ".npm",)

    def __init__(self, workspace: Workspace, members: list[Package]) -> None:
        super().__init__(workspace, members[0].folder)
        self.packages = members
        tools = {tool for one in members for tool in one.scripted or one.tools(members[0]) * bool(one.tests)}
        self.name = " and ".join(title for tool, title in _TITLES.items() if tool in tools) or "Node.js"

    @cached_property
    def affected(self) -> list[Package]:
        return packages.affected(self.workspace, self.packages)

    def role(self, path: str) -> Role | None:
        package = packages.nearest(self.packages, path)
        assert package
        inside = path.removeprefix(package.folder)
        if inside == "package.json":
            return "mixed"
        if layout.CONFIG.search(inside) or self._holds_test_settings(path):
            return "runner"
        if layout.stem(path) in self._steering(package, old=True):
            return "runner"
        if path not in self.workspace.old.entries and layout.stem(path) in self._steering(package, old=False):
            return "runner"
        if path.endswith(SOURCE_SUFFIXES) and not path.endswith(self.suffixes):
            return None
        if layout.is_test_file(inside) or layout.SUPPORT.search(inside):
            return "harness"
        is_aside = layout.TOOLING.search(inside) or re.match(r"(scripts|examples?|bench(marks?)?|docs?)/", inside)
        return "aside" if is_aside and path.endswith(self.suffixes) else None

    def blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        if code is None or harness is None:
            return code
        manifests = (packages.parse_manifest(path, one.decode(errors="replace")) for one in (code, harness))
        return layout.blend(*manifests) or code

    def depends_on(self, other: Runner) -> bool:
        theirs = {package.name for package in other.packages} if isinstance(other, NodeRunner) else set()
        return any(theirs & package.dependencies for package in self.packages)

    def watched(self) -> list[Path]:
        """Naming the affected packages also keeps a whole run of some from standing for a whole run of others."""
        folders = [root / package.folder / "node_modules" for root in self.workspace.roots for package in self.affected]
        records = (".package-lock.json", ".modules.yaml")
        return [find_node(), *folders, *(folder / record for folder in folders for record in records)]

    def runs_alone(self) -> bool:
        return any(package.has_playwright or package.dependencies & _DATABASES for package in self.affected)

    def verify_command(self) -> str:
        top = self.packages[0]
        names = scripts.entry_scripts(top.manifests[-1])
        return " && ".join(map(self._typed, names)) or " && ".join(
            f"npx {scripts.DEFAULTS[tool]}".replace("npx node", "node") for tool in top.tools(top)
        )

    def lint_commands(self) -> list[str]:
        return [
            self._typed(name) for name in scripts.CHECKERS if name in self.packages[0].manifests[-1].get("scripts", ())
        ]

    def linters(self) -> list[str]:
        found: list[str] = []
        for package in self.affected:
            commands = scripts.checkers(package.manifests[-1])
            if f"{package.folder}tsconfig.json" in self.workspace.new.entries and "tsc" not in " ".join(commands):
                commands.append("tsc --noEmit")
            inside = shlex.quote(package.folder.removeprefix(self.folder))
            found += (
                f"cd {inside} && PATH=node_modules/.bin:$PATH {one}" if package.folder != self.folder else one
                for one in commands
            )
        return found

    def environment(self, job: Job) -> dict[str, str]:
        link_modules(self.workspace, self.packages, job.checkout.root)
        env = {name: value for name, value in job.environment().items() if name not in _INHERITED}
        path = os.pathsep.join([str(self.cwd(job) / "node_modules" / ".bin"), env.get("PATH", os.defpath)])
        return env | _QUIET | {"PATH": path, "NODE_COMPILE_CACHE": str(job.checkout.kept / "node")}

    def run(self, job: Job) -> Run:
        from redfirst.runners.node.session import Session

        return Session(self, job).run()

    def sabotage(self, job: Job, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
        from redfirst.runners.node.sabotage import attack
        from redfirst.runners.node.session import Session

        return attack(Session(self, job), groups, workers)

    def _typed(self, script: str) -> str:
        locked = (name for file, name in _MANAGERS.items() if self.folder + file in self.workspace.new.entries)
        return f"{next(locked, 'npm')} run {script}"

    def _holds_test_settings(self, path: str) -> bool:
        trees = (self.workspace.old, self.workspace.new)
        is_vite = re.search(r"(^|/)vite\.config\.\w+$", path)
        return bool(is_vite and any(re.search(r"\btest\s*:", tree.text(path)) for tree in trees))

    def _steering(self, package: Package, *, old: bool) -> set[str]:
        """The files that the package's test config and scripts load, without their endings."""
        if (package.folder, old) not in self._loaded:
            tree = self.workspace.old if old else self.workspace.new
            beside = (p for p in tree.entries if p.startswith(package.folder) and "/" not in p[len(package.folder) :])
            configs = [p for p in beside if layout.CONFIG.search(p) or re.search(r"vite\.config|package\.json", p)]
            names = layout.loaded_by("\n".join(map(tree.text, configs)))
            names |= layout.called_by(package.manifests[0 if old else -1])
            self._loaded[package.folder, old] = {
                package.folder + name
                for name in names
                if not layout.is_test_file(f"{name}.js") or "setup" in name.lower()
            }
        return self._loaded[package.folder, old]

    @cached_property
    def _loaded(self) -> dict[tuple[str, bool], set[str]]:
        return {}
