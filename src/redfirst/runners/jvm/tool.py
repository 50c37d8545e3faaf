"""What Maven and Gradle projects share: roles, and runs by the build tool."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from redfirst import process
from redfirst.errors import RunnerError
from redfirst.model import Role, digest
from redfirst.runners.base import Job, Result, Run, Runner, Workspace, tail
from redfirst.runners.jvm.results import SUFFIXES, TestClasses, compile_errors, first_of_each_file

Sources = dict[str, str]  # path: a digest of its content

_TEST_SOURCES = re.compile(r"(^|/)src/(test\w*|it|[\w-]+[tT]ests?)/")
_TEST_LIST = re.compile(r"(?:suiteXmlFiles?|(?:in|ex)cludesFile|\bsuites)[>\s(=]+([^<\n]*)")
_BOILERPLATE = re.compile(
    r"(?m)^(\[ERROR\] *($|To see the full|Re-run Maven|For more info|After correcting|mvn <|(-> )?\[Help \d).*"
    r"|.{0,8}\[DEBUG].*|\* Try:|> (Run with|Get more help).*|={70,}|BUILD FAILED.*|\d+ actionable task.*)\n?"
)


def quick_start(options: str = "") -> list[str]:
    """For a short-lived JVM that has these options already. It would refuse a second garbage collector."""
    return ["-XX:TieredStopAtLevel=1", *["-XX:+UseSerialGC"] * ("GC" not in options)]


class Fork(Struct):
    """How the build tool started the JVM for one module's tests."""

    module: str
    java_home: str
    cwd: str
    class_path: list[str]
    arguments: list[str]
    compile_path: list[str] = []  # what only the compiler needs
    suite: str = ""  # the folder in `src` that it is for, unless that is the usual one


class Built(Struct):
    """What the build output in a checkout was made from."""

    version: int = 1
    sources: Sources = {}
    complete: bool = False


class Invocation(Struct):
    done: process.Done
    results: list[Result]
    forks: list[Fork]
    crashed: bool = False


class BuildTool(Runner):
    suffixes = SUFFIXES
    wrapper = ""
    output = ""  # the folder that it builds each module in
    build_files = re.compile("")

    def __init__(self, workspace: Workspace, folder: str, modules: list[str]) -> None:
        super().__init__(workspace, folder)
        self.modules = modules
        self.keep = tuple(f"/{module}{name}/" for module in modules for name in (self.output, ".gradle", ".kotlin"))

    def invoke(self, job: Job, classes: TestClasses, only: Sequence[str] | None) -> Invocation:
        """Build and test. `only` has the classes to run: none to just build."""
        raise NotImplementedError

    def drop_stale(self, job: Job, changed: set[str]) -> None:
        """Remove the output that the tool would wrongly keep after these files changed."""

    def covers(self, module: str) -> bool:
        """Whether the change calls for the module's tests."""
        return True

    def role(self, path: str) -> Role | None:
        inside = path.removeprefix(self.module_of(path))
        scripts = re.findall(r"[\w./-]+\.sh", self.workspace.test_command.replace("./", ""))
        if inside in (self.wrapper, *scripts) or path.rpartition("/")[2] in self._test_lists:
            return "runner"
        if _TEST_SOURCES.search(inside) or path.startswith(self.test_folders):
            return (
                "runner"
                if re.search(r"junit-platform\.properties$|services/org\.(junit|testng)\.", inside)
                else "harness"
            )
        if re.match(r"src/main/(java|kotlin|resources)/", inside):
            return "code"  # whatever its packages are called
        return "aside" if re.match(r"src/(jmh|site|docs?|changes)/|buildSrc/|\.mvn/wrapper/", inside) else None

    @cached_property
    def test_folders(self) -> tuple[str, ...]:
        """Those that do not follow the convention."""
        return ()

    @cached_property
    def changed(self) -> list[str]:
        return [path for path in self.workspace.changed() if path.startswith(self.folder)]

    @cached_property
    def _test_lists(self) -> set[str]:
        """The names of the files from which the build reads which tests to run."""
        paths = [
            path for path in self.workspace.paths() if path.startswith(self.folder) and self.build_files.search(path)
        ]
        scripts = (text for tree in (self.workspace.old, self.workspace.new) for text in tree.read_all(paths).values())
        found = (line for text in scripts for line in _TEST_LIST.findall(text.decode(errors="replace")))
        return {name for line in found for name in re.findall(r"[\w.-]+\.[a-z]+(?=[\s,'\"]|$)", line)}

    def module_of(self, path: str) -> str:
        return max((module for module in self.modules if path.startswith(module)), key=len, default=self.folder)

    def verify_command(self) -> str:
        has_wrapper = self.folder + self.wrapper in self.workspace.new.entries
        return f"./{self.wrapper} test" if has_wrapper else f"{self.command_name} test"

    def watched(self) -> list[Path]:
        return [Path(found).resolve() for name in ("java", self.command_name) if (found := shutil.which(name))]

    @property
    def command_name(self) -> str:
        return self.wrapper.removesuffix("w")

    def command(self, job: Job) -> list[str]:
        """The project's wrapper, if it has one."""
        if (script := self.cwd(job) / self.wrapper).exists():
            return [str(script)] if os.access(script, os.X_OK) else ["sh", str(script)]
        if not shutil.which(self.command_name):
            raise RunnerError(f"{self.command_name} is not on PATH, and the project has no {self.wrapper}")
        return [self.command_name]

    def sources(self, job: Job) -> Sources:
        return {path: digest((job.checkout.root / path).read_bytes()) for path in self._inputs(job)}

    def test_classes(self, job: Job) -> TestClasses:
        found = (path for path in self._inputs(job) if path.endswith((*SUFFIXES, ".groovy", ".scala")))
        return TestClasses(job.checkout.root, (path for path in found if self.role(path) == "harness"))

    def settings(self, sources: Sources) -> str:
        """A digest of all that the class path depends on."""
        return digest({path: content for path, content in sources.items() if self.build_files.search(path)})

    def built(self, job: Job) -> Built:
        file = self._record(job)
        return msgspec.json.decode(file.read_bytes(), type=Built) if file.exists() else Built()

    def build_and_test(self, job: Job, only: Sequence[str] | None = None) -> tuple[Run, list[Fork]]:
        """One test file that does not compile would silence them all, so it is taken out and the rest are run."""
        classes = self.test_classes(job)
        broken: list[Result] = []
        first = None
        while True:
            sources, before = self.sources(job), self.built(job).sources
            self.drop_stale(job, {path for path in (*sources, *before) if sources.get(path) != before.get(path)})
            self._note(job, Built(sources=sources))
            outcome = self.invoke(job, classes, only)
            first = first or outcome.done
            failed = outcome.done.code and re.search(r"(?i)compilation (error|fail)", outcome.done.output)
            errors = compile_errors(outcome.done.output, job.checkout.root) if failed else []
            broken += errors
            if not errors or any(self.role(error.test) != "harness" for error in errors):
                break
            for error in errors:
                (job.checkout.root / error.test).unlink(missing_ok=True)
        complete = not (errors or outcome.done.timed_out) and bool(outcome.results or not outcome.done.code)
        self._note(job, Built(sources=sources, complete=complete))
        # A helper that does not compile shows in the tests that use it.
        shown = [error for error in broken if classes.has_tests(error.test) or error in errors] or broken
        results = [*(shown if only == [] else first_of_each_file(shown)), *outcome.results]
        output = tail(_BOILERPLATE.sub("", first.output), job)
        return Run(results, first.code, output, finished=not (outcome.crashed or outcome.done.timed_out)), outcome.forks

    def _inputs(self, job: Job) -> Iterator[str]:
        root = job.checkout.root
        for top, folders, names in os.walk(self.cwd(job)):
            prefix = f"{top}/".removeprefix(f"{root}/")
            skipped = (".git", ".gradle", ".kotlin", "node_modules", self.output * (prefix in self.modules))
            folders[:] = [name for name in folders if name not in skipped]
            for path in (prefix + name for name in names):
                matters = "/src/" in f"/{path}" or path.endswith(SUFFIXES) or self.build_files.search(path)
                if matters and (root / path).is_file():
                    yield path

    def _record(self, job: Job) -> Path:
        """Among the output, so that the two go together."""
        return self.cwd(job) / self.output / "redfirst-sources.json"

    def _note(self, job: Job, built: Built) -> None:
        self._record(job).parent.mkdir(exist_ok=True)
        draft = self._record(job).with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(built))
        draft.replace(self._record(job))
