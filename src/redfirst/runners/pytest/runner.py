"""Run a project's pytest in a scratch checkout, with our plugin injected by path."""

import contextlib
import glob
import marshal
import os
import re
import shlex
import shutil
import zlib
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from redfirst import landlock
from redfirst.errors import RunnerError
from redfirst.languages.python import doctests
from redfirst.model import Role
from redfirst.runners import make
from redfirst.runners.base import Fate, Job, Run, Runner, Trial, is_killed, read_events, tail
from redfirst.runners.pytest import interpreter, layout
from redfirst.runners.pytest.events import read_run
from redfirst.runners.pytest.importers import Importers
from redfirst.runners.pytest.roles import Roles
from redfirst.runners.pytest.standby import Standby

INJECT = Path(__file__).with_name("inject")
_DATABASE_DRIVERS = {"psycopg", "psycopg2", "asyncpg", "MySQLdb", "pymysql", "pymongo", "redis", "pyodbc", "oracledb"}
_SETS_PATH = re.compile(r"\bPYTHONPATH(?:=| *:= *| += *)(?!\$\{REDFIRST)")
_PYTEST_CALL = re.compile(r"((?:\w+=\S* +)*)(?:[\w./=-]+ +)*?(?:\S*/)?pytest( [^;&|]*)?")
_LINTERS = {"ruff": "ruff check --no-fix", "flake8": "flake8", "mypy": "mypy", "pyright": "pyright"}


class PytestRunner(Runner):
    name = "pytest"
    suffixes = (".py", ".pyi")
    keep = ("__pycache__", ".mypy_cache", ".ruff_cache")
    repeats = True
    _standby: Standby | None = None

    def role(self, path: str) -> Role | None:
        return self._roles.of(path)

    def is_elsewhere(self, path: str) -> bool:
        return self._importers.is_elsewhere(path)

    def importers(self, path: str) -> set[str]:
        found = self._importers.by_full_name(path, path.removeprefix(self.folder).removeprefix("src/"))
        return {user for user in found if not self._roles.is_outside_packages(user)}

    def is_loose(self, path: str) -> bool:
        return self._roles.is_outside_packages(path) and not self._importers.is_named(path)

    def blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        return doctests.blend(code, harness) if path.endswith(".py") else layout.blend(path, code, harness)

    def depends_on(self, other: Runner) -> bool:
        name = re.search(r"^name\s*=\s*[\"']([\w.-]+)", self.workspace.text(f"{other.folder}pyproject.toml"), re.M)
        mine = self.workspace.text(f"{self.folder}pyproject.toml")
        return bool(name and re.search(rf"(^|[\"']){re.escape(name[1])}(?![\w-])", mine, re.M))

    def watched(self) -> list[Path]:
        return [self._python.path, *self._python.sites]

    def runs_alone(self) -> bool:
        return bool(self._python.installed & _DATABASE_DRIVERS)

    def verify_command(self) -> str:
        return f"make {self._target}" if self._target else ""

    def linters(self) -> list[str]:
        if commands := make.lint_commands(self._makefile):
            return commands
        entries = self.workspace.new.entries
        settings = "".join(self.workspace.text(self.folder + name) for name in layout.MIXED_FILES)
        names = "".join(
            path for path in entries if path.startswith(self.folder) and "/" not in path[len(self.folder) :]
        )
        used = [tool for tool in _LINTERS if tool in self._python.installed and tool in settings + names]
        return [f"{shlex.quote(str(self._python.path))} -m {_LINTERS[tool]} {{files}}" for tool in used]

    def environment(self, job: Job, **orders: object) -> dict[str, str]:
        root, out = job.checkout.root, job.checkout.out
        for path in job.touched:
            _drop_bytecode(root / path)
        for script in (self.cwd(job) / name for name in (*make.MAKEFILES, *self._scripts)):
            if script.is_file() and not script.is_symlink() and "PYTHONPATH" in (text := script.read_text("latin-1")):
                script.write_text(self.adapt(text), "latin-1")
        probes: dict[str, list[object]] = {}
        for key, mutant in enumerate(job.probes):
            probes.setdefault(str(root / mutant.path), []).append((key, mutant.span, mutant.replacement, mutant.form))
        orders |= {
            "root": str(root),
            "originals": [str(path) for path in self.workspace.roots],
            "source": str(self.cwd(job) / "src"),
            "out": str(out),
            "probes": probes,
        }
        (out / "orders").write_bytes(marshal.dumps(orders, 4))
        env = job.environment()
        if self._python.prefix.joinpath("pyvenv.cfg").exists():
            env["VIRTUAL_ENV"] = env["UV_PROJECT_ENVIRONMENT"] = str(self._python.prefix)
        return env | {
            "PATH": os.pathsep.join([str(self._python.path.parent), env.get("PATH", os.defpath)]),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(INJECT), env.get("PYTHONPATH")])),
            "REDFIRST_INJECT": str(INJECT),
            "REDFIRST_ORDERS": str(out / "orders"),
            "UV_NO_SYNC": "1",
        }

    def adapt(self, command: str) -> str:
        return _SETS_PATH.sub(lambda setting: setting[0] + "${REDFIRST_INJECT}:", command)

    def run(self, job: Job) -> Run:
        if not (job.probes and job.tree):
            return self._run(job)
        self.close()
        self._standby = Standby(job)
        with self._standby.invited(job) as address:
            return self._run(job, standby=address)

    def close(self) -> None:
        if self._standby:
            self._standby.close()

    def _run(self, job: Job, **orders: object) -> Run:
        env = self._plugin_environment(job, **orders)
        verify = self._verify_command(job, env) if job.tests is None and not job.fail_fast else ""
        if not verify:
            return self._execute(job, *self._direct(job, env))
        run = self._execute(job, verify, self.cwd(job), env)
        if not run.recipe and run.finished:
            # It stopped before pytest, or runs it out of our sight. Its exit status still counts.
            direct = self._execute(job, *self._direct(job, env))
            if run.code or direct.code == 1:
                direct.code, direct.output = run.code, run.output
            return direct
        return run

    def sabotage(self, job: Job, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
        fates: list[dict[str, Fate]] = [{} for _ in groups]
        if self._standby and self._standby.fits(job):
            fates = self._try(replace(job, probes=self._standby.probes), groups, workers, self._standby)
        # The standby's tests may need something that the first run cleared away as it ended.
        left = [
            [] if is_killed(known) else [trial for trial in group if trial.mutant.id not in known]
            for group, known in zip(groups, fates, strict=True)
        ]
        if any(left):
            for path in job.checkout.out.iterdir():
                path.rmdir() if path.is_dir() else path.unlink()
            fates = [known | more for known, more in zip(fates, self._try(job, left, workers), strict=True)]
        return fates

    def _try(
        self, job: Job, groups: list[list[Trial]], workers: int, standby: Standby | None = None
    ) -> list[dict[str, Fate]]:
        keys = {mutant.id: key for key, mutant in enumerate(job.probes)}

        def order(trial: Trial) -> object:
            tests = [
                (test, trial.rows[test], seconds) for test, seconds in zip(trial.tests, trial.seconds, strict=True)
            ]
            return keys[trial.mutant.id], trial.mutant.form, tests

        alone = {number for number, group in enumerate(groups) if any(trial.alone for trial in group)}
        env = self._plugin_environment(
            job,
            groups=[[*map(order, group)] for group in groups],
            alone=alone,
            workers=workers,
            landlock=landlock.__file__,
            writable=[*map(str, job.writable or ())],
        )
        events = job.checkout.out / "events"
        if standby:
            events.touch()
            standby.serve(job, lambda: events.stat().st_size)
        else:
            self._execute(job, *self._direct(job, env))
        fates: list[dict[str, Fate]] = [{} for _ in groups]
        for event in read_events(events):
            if event["is"] == "fate":
                fates[event["group"]][job.probes[event["key"]].id] = Fate(event["outcome"], event["by"])
        return fates

    def _plugin_environment(self, job: Job, **orders: object) -> dict[str, str]:
        orders |= {"avoid": list(job.avoid), "again": list(job.again), "fail_fast": job.fail_fast, "trace": job.trace}
        own = {name: zlib.crc32(os.fsencode(value)) for name, value in job.environment().items()}
        env = self.environment(job, tests=job.tests, own=own, **orders)
        return env | {"PYTEST_PLUGINS": ",".join(filter(None, ["redfirst_plugin", env.get("PYTEST_PLUGINS")]))}

    def _direct(self, job: Job, env: dict[str, str]) -> tuple[list[str], Path, dict[str, str]]:
        """pytest itself, called the way that the verify command was seen to call it."""
        if not self._python.has_pytest:
            raise RunnerError(
                f"pytest is not installed for {self._python.path}. Install it there, or set `python` or"
                " `commands.test` in .redfirst/config.toml"
            )

        def here(text: str) -> str:
            return text.replace("\0", str(job.checkout.root))

        command = [str(self._python.path), "-m", "pytest", *map(here, job.recipe.get("args", ()))]
        if job.tests is not None or job.fail_fast:
            extras = {"xdist": ["-n0"], "pytest_cov": ["--no-cov"], "pytest_randomly": ["-p", "no:randomly"]}
            loaded = job.recipe.get("plugins", ())
            command += [word for plugin, words in extras.items() if plugin in loaded for word in words]
        cwd = Path(here(job.recipe["cwd"])) if job.recipe else self.cwd(job)
        added = {name: here(value) for name, value in job.recipe.get("env", {}).items()}
        return command, cwd if cwd.is_dir() else self.cwd(job), env | added

    def _execute(self, job: Job, command: list[str] | str, cwd: Path, env: dict[str, str]) -> Run:
        events = job.checkout.out / "events"
        events.touch()
        done = job.execute(command, cwd, env, lambda: events.stat().st_size)
        run = read_run(events, job, timed_out=done.timed_out)
        run.code, run.output = done.code, tail(done.output, job)
        if run.recipe:
            seen = run.recipe["env"].items()
            own = {name: value.replace(str(job.checkout.root), "\0") for name, value in env.items()}
            noise = ("MAKE", "MFLAGS", "REDFIRST", "PWD", "OLDPWD", "SHLVL", "_", "PYTEST_VERSION", "COV")
            run.recipe["env"] = {k: v for k, v in seen if own.get(k) != v and not k.startswith(noise)}
        return run

    def _verify_command(self, job: Job, env: dict[str, str]) -> str:
        if self.workspace.test_command:
            return self.adapt(self.workspace.test_command)
        cwd = self.cwd(job)
        makefile = next((cwd / name for name in make.MAKEFILES if (cwd / name).exists()), None)
        if not (self._target and makefile and self._target in make.targets(makefile.read_text(errors="replace"))):
            return ""
        # A target that builds the environment from a stamp file must find it as fresh as it is for the user.
        for path in cwd.iterdir():
            with contextlib.suppress(OSError):
                if path.is_file() and not path.is_symlink() and path.suffix != ".py":
                    status = (self.workspace.roots[0] / self.folder / path.name).stat()
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        plan = job.execute(["make", "--dry-run", self._target], cwd, env).output
        alone = self.adapt(_pytest_call(plan))
        if make.INSTALLS.search(plan) or (alone and self._lacks_a_tool(plan, job, env)):
            return alone
        return f"make {self._target}"

    def _lacks_a_tool(self, plan: str, job: Job, env: dict[str, str]) -> bool:
        """Then the target was a wrong guess. A tool that the change brings in is the author's to install."""
        known = re.findall(r"[\w.-]+", "".join(self.workspace.old.text(self.folder + name) for name in make.MAKEFILES))
        tools = [] if self._target == "verify" else make.programs(plan).intersection(known)
        return any(job.execute(f"command -v {tool}", self.cwd(job), env).code for tool in tools)

    @cached_property
    def _python(self) -> interpreter.Interpreter:
        return interpreter.find(self.workspace, self.folder)

    @cached_property
    def _makefile(self) -> str:
        return "".join(self.workspace.text(self.folder + name) for name in make.MAKEFILES)

    @cached_property
    def _target(self) -> str:
        rules = make.targets(self._makefile) if shutil.which("make") else {}
        if "verify" in rules:
            return "verify"
        # A guess must be safe: one call of pytest, through nothing that could be missing or could build an environment.
        plain = (name for name in ("test", "check") if len(re.findall(r"\bpytest\b", rules.get(name, ""))) == 1)
        for name in plain:
            tools = re.findall(r"\b(docker|tox|nox|hatch|uv|poetry|pipenv|pdm)\b", rules[name])
            if all(tool in ("uv", "poetry", "pipenv", "pdm") and shutil.which(tool) for tool in tools):
                return name
        return ""

    @cached_property
    def _scripts(self) -> set[str]:
        """The scripts that the verify command calls."""
        command = self.workspace.test_command or make.targets(self._makefile).get(self._target, "")
        words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
        return {
            word for word in words if word.endswith((".sh", ".mk")) or word.startswith(("scripts/", "bin/", ".ci/"))
        }

    @cached_property
    def _importers(self) -> Importers:
        return Importers(self.workspace, lambda path: not self.role(path))

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self.workspace, self.folder, self._makefile, self._scripts)


def _pytest_call(plan: str) -> str:
    """A target's call of pytest with its variables and arguments, if it can stand alone. They may add tests."""
    lines = (line for line in reversed(plan.replace("\\\n", "").split("\n")) if not make.INSTALLS.search(line))
    found = next(filter(None, map(_PYTEST_CALL.fullmatch, lines)), None)
    return f"{found[1]}python -m pytest{found[2] or ''}" if found else ""


def _drop_bytecode(file: Path) -> None:
    """Python trusts bytecode whose source has the same size and the same second."""
    if file.suffix == ".py":
        cache = file.with_name("__pycache__")
        for stale in cache.glob(f"{glob.escape(file.stem)}.*"):
            stale.unlink()
        with contextlib.suppress(OSError):  # an emptied folder would still import, as a namespace package
            os.removedirs(cache)
