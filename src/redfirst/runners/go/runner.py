"""Run `go test` in a scratch checkout."""

import json
import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from redfirst.errors import RunnerError
from redfirst.languages.base import Mutant
from redfirst.model import Role
from redfirst.runners.base import Job, Result, Run, Runner, Workspace, tail
from redfirst.runners.compiled.board import Board, Place
from redfirst.runners.compiled.members import affected
from redfirst.runners.compiled.runner import MAX_CRASHES, Attempt, CompiledRunner, Launch
from redfirst.runners.compiled.verify import Call
from redfirst.runners.go.events import ERROR, Transcript
from redfirst.runners.go.modules import ignored, module_name, options
from redfirst.runners.go.sources import PACKAGE, announce, tests_in

_SUPPORT = re.compile(r"(^|/)(test_?(utils?|helpers?)|mocks?|fakes?)/")
_SYSTEMS = "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos"
_FOR_A_SYSTEM = re.compile(
    rf"_({_SYSTEMS}|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)(_test)?\.go$"
)


class GoRunner(CompiledRunner):
    name = "go test"
    tool = "go"
    suffixes = (".go",)

    def __init__(self, workspace: Workspace, folder: str, modules: list[str]) -> None:
        super().__init__(workspace, folder)
        self._modules = {module: module_name(workspace.new.text(f"{module}go.mod")) for module in modules}
        self._parallel: dict[str, list[str]] = {}  # of the last run: the tests that may run beside each

    def role(self, path: str) -> Role | None:
        inside = path.removeprefix(self.folder)
        if inside in self.verify.files:
            return "runner"
        # A package of fakes with tests of its own is a product.
        supports = _SUPPORT.search(inside) and path.endswith(".go") and _folder_of(path) not in self._tested
        if path.endswith("_test.go") or supports:
            return "harness"
        return (
            "aside"
            if path.endswith(".go")
            and "testdata/" not in path
            and re.search(r"(^|/)(_\w*|examples?|magefiles)/", inside)
            else None
        )

    def depends_on(self, other: Runner) -> bool:
        names = other._modules.values() if isinstance(other, GoRunner) else ()
        replaced = "".join(re.findall(r".*=>\s*\..*\n?", "".join(map(self._manifest, self._modules))))
        return not set(names).isdisjoint(replaced.split())

    def scope(self) -> list[str]:
        return self._scope

    @cached_property
    def _scope(self) -> list[str]:
        words = {module: set(self._manifest(module).split()) for module in self._modules}
        # In a workspace a module can import another without requiring it.
        quoted = {f'"{name}': folder for folder, name in self._modules.items()} if len(self._modules) > 1 else {}
        needs = {module: {f for f, name in self._modules.items() if name in said} for module, said in words.items()}
        for text, folder in quoted.items():
            for path in self.workspace.new.grep([text]).get(text, ()):
                if owner := [module for module in needs if path.startswith(module) and path.endswith(".go")]:
                    needs[max(owner, key=len)].add(folder)
        return affected(self.workspace, self.folder, needs, ("go.work",))

    def is_elsewhere(self, path: str) -> bool:
        head = self.workspace.new.text(path).partition("\npackage ")[0]
        return bool(_FOR_A_SYSTEM.search(path)) or "//go:build " in head

    def stranded(self) -> list[str]:
        old, new = self.workspace.old, self.workspace.new
        was, now = ({it for m in self._modules for it in ignored(m, side.text(f"{m}go.mod"))} for side in (old, new))
        tests = (path for path in new.entries if path.endswith("_test.go") and path in old.entries) if now - was else ()
        return [path for path in tests if any(part in f"/{path}" for part in now - was)]

    def watched(self) -> list[Path]:
        return [Path(found).resolve()] if (found := shutil.which("go")) else []

    @cached_property
    def caches(self) -> tuple[Path, ...]:  # type: ignore[override]
        asked = shutil.which("go") and subprocess.run(["go", "env", "GOCACHE"], cwd="/", capture_output=True, text=True)
        return (Path(asked.stdout.strip()),) if asked and asked.stdout.strip() else ()

    def tool_environment(self, job: Job) -> dict[str, str]:
        if not shutil.which("go"):
            raise RunnerError(f"{self.folder}go.mod needs Go, and `go` is not on the PATH")
        work = self.cwd(job) / "go.work"
        # A GOWORK of the user's would point at their own tree.
        return job.environment() | {"GOWORK": str(work) if work.exists() else "off"}

    def attempt(self, job: Job, call: Call) -> Attempt:
        flags, patterns = options(call.args)
        tried = Attempt(Run([]))
        self._parallel = {}
        # A package that vet rejects is asked about as a whole, and must then fare the same.
        if job.planted or (job.tests and all("::" in test for test in job.tests)):
            flags = ["-vet=off", *(flag for flag in flags if not flag.startswith("-vet="))]
        if job.tests is None:
            whole = [f"./{module.removeprefix(self.folder)}..." for module in self._scope]
            self._test(job, call, patterns if patterns not in ([], ["./..."]) else whole, flags, tried)
            return tried
        if wanted := self._by_folder(job, job.tests):
            names = sorted({name for found in wanted.values() for name in found})
            self._test(job, call, [*map(self._pattern, wanted)], _only(names, flags), tried)
        return tried

    def build(self, job: Job, call: Call) -> Attempt:
        env = self.tool_environment(job) | call.env
        # `go test` links without debug symbols too, but only if it runs the program itself.
        flags = ["-vet=off", *["-ldflags=-s -w"] * ("ldflags" not in env.get("GOFLAGS", ""))]
        flags += (flag for flag in options(call.args)[0] if not flag.startswith(("-run=", "-skip=", "-vet=")))
        tried = Attempt(Run([]))
        for folder in self._by_folder(job, job.tests or ()):
            command = ["go", "test", "-c", "-o", str(_binary(job, folder)), self._pattern(folder), *flags]
            done = job.execute(command, self.cwd(job), env)
            tried.errors += self._errors(job, done.output)
        return tried

    def launches(self, job: Job, call: Call, tests: Sequence[str]) -> Iterator[Launch]:
        flags = ["-test.v", "-test.failfast", "-test.paniconexit0"]
        flags += (f"-test.{flag[1:]}" for flag in options(call.args)[0] if flag.startswith(("-short", "-skip=")))
        for folder in dict.fromkeys(map(_folder_of, tests)):
            mine = [test for test in tests if _folder_of(test) == folder]
            command = [str(_binary(job, folder)), *flags, f"-test.run={_any_of(t.partition('::')[2] for t in mine)}"]
            if _binary(job, folder).exists():
                yield Launch(command, job.checkout.root / folder, self.tool_environment(job) | call.env, mine)

    def culprit(self, launch: Launch, printed: str) -> str | None:
        names = re.findall(r"^\s*--- FAIL: (\w+)", printed, re.M)[:1] or re.findall(r"=== (?:RUN|CONT) +(\w+)", printed)
        return next((test for test in launch.tests if names and test.endswith(f"::{names[-1]}")), None)

    def equipped(self, job: Job, board: Board, switched: dict[str, bytes]) -> dict[str, bytes]:
        files = dict(switched)
        support = Path(__file__).with_name("switches.go.txt").read_text()
        support = support.replace("FOLDER", json.dumps(str(job.checkout.out), ensure_ascii=False))
        for path, content in switched.items():
            if package := PACKAGE.match(content):
                added = posixpath.join(_folder_of(path), "redfirst_switches.go").removeprefix("./")
                files[added] = support.encode().replace(b"PACKAGE", package[1])
        for path in self._sources(job, tests=True):
            files[path] = announce(path, board.original(path))
        return files

    def listeners(self, job: Job, run: Run, who: str, mutant: Mutant) -> list[str] | None:
        return [who, *self._parallel.get(who, ())] if who else None

    def entries(self, job: Job) -> list[Mutant]:
        from redfirst.languages.go import entries

        paths = (path for path in self._sources(job, tests=False) if not self.role(path))
        sources = ((path, (job.checkout.root / path).read_bytes()) for path in paths)
        return [probe for path, source in sources if b"build ignore" not in source for probe in entries(path, source)]

    def _test(
        self, job: Job, call: Call, packages: list[str], flags: list[str], tried: Attempt, crashes: int = 0
    ) -> None:
        # The packages come first, since all that follows a flag of the tests' own is handed to them.
        command = ["go", "test", "-json", "-count=1", "-failfast=false", *packages, *flags]
        done = self.watch(job, command, self.tool_environment(job) | call.env)
        transcript, run = Transcript(done.output), tried.run
        run.code, run.output = run.code or done.code, run.output or tail(transcript.text, job)
        run.finished &= not done.timed_out
        tried.errors += self._errors(job, transcript.build)
        for name, package in transcript.packages.items():
            folder = self._folder_of_package(job, name)
            places = tests_in(job.checkout.root, folder)
            results = list(package.results(hung=done.timed_out))
            for result in results:
                path, result.line = places.get(result.test, (folder, 0))
                result.test = f"{path}::{result.test}"
            beside = [f"{places[test][0]}::{test}" for test in package.parallel if test in places]
            self._parallel |= dict.fromkeys([*beside, *(result.test for result in results[-1:])], beside)
            if package.outcome == "failed" and not package.tests:
                said = transcript.complaint(package) if package.build else package.message("")
                results = [Result(folder, "", "failed", "load", tail(said, job))]
            elif package.outcome == "failed" and all(result.outcome != "failed" for result in results):
                results.append(Result(folder, "", "failed", "exception", package.message("")))  # as in TestMain
            run.results += results
            if package.crashed and not done.timed_out:
                # A panic takes the process with it, so the tests after it get one of their own.
                over = {result.test.partition("::")[2] for result in results}
                asked = next((arg[5:] for arg in reversed(flags) if arg.startswith("-run=")), "")
                left = [test for test in places if test not in over and re.search(asked.partition("/")[0], test)]
                if left and over and crashes < MAX_CRASHES:
                    self._test(job, call, [name], _only(left, flags), tried, crashes + 1)
                elif left:
                    run.finished = False

    def _errors(self, job: Job, output: str) -> list[Place]:
        found = ((self.cwd(job) / path, line, column) for path, line, column, _ in ERROR.findall(output))
        return [Place(os.path.relpath(file, job.checkout.root), int(n), int(column or 1)) for file, n, column in found]

    def _by_folder(self, job: Job, tests: Iterable[str]) -> dict[str, list[str]]:
        """The names of the tests in each package that this tree has."""
        found: dict[str, list[str]] = {}
        for test in tests:
            path, _, name = test.partition("::")
            folder = _folder_of(path) if path.endswith(".go") else path
            if places := tests_in(job.checkout.root, folder):
                whole = [one for one, (where, _) in places.items() if path in (where, folder)]
                found.setdefault(folder, []).extend([name] if name else whole)
        return found

    def _pattern(self, folder: str) -> str:
        return f"./{posixpath.relpath(folder, self.folder or '.')}"

    def _folder_of_package(self, job: Job, package: str) -> str:
        files = {folder: job.checkout.root / folder / "go.mod" for folder in {*self._modules, ""}}
        names = {module_name(file.read_text(errors="replace")): f for f, file in files.items() if file.exists()}
        module = max((name for name in names if f"{package}/".startswith(f"{name}/")), key=len, default=None)
        return posixpath.normpath(self.folder if module is None else names[module] + package[len(module) + 1 :])

    def _sources(self, job: Job, *, tests: bool) -> Iterator[str]:
        for top in self._scope:
            for folder, inner, names in os.walk(job.checkout.root / top):
                ignored = re.compile(r"[._].*|testdata|vendor|node_modules")
                inner[:] = [n for n in inner if not (ignored.fullmatch(n) or Path(folder, n, "go.mod").exists())]
                wanted = (name for name in names if name.endswith(".go") and name.endswith("_test.go") == tests)
                yield from (os.path.relpath(Path(folder, name), job.checkout.root) for name in sorted(wanted))

    @cached_property
    def _tested(self) -> set[str]:
        return {_folder_of(path) for path in self.workspace.old.entries if path.endswith("_test.go")}

    def _manifest(self, module: str) -> str:
        return self.workspace.new.text(f"{module}go.mod")


def _folder_of(test: str) -> str:
    return posixpath.dirname(test.partition("::")[0]) or "."


def _binary(job: Job, folder: str) -> Path:
    return job.checkout.out / f"{folder.replace('/', '%')}.test"


def _only(names: list[str], flags: list[str]) -> list[str]:
    return [f"-run={_any_of(names)}"] * bool(names) + [flag for flag in flags if not flag.startswith("-run=")]


def _any_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(names)})$"
