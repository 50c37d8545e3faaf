"""Classes for a narrow run or for mutants: the build tool's last output, with javac making up the difference."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from redfirst.languages import language_of
from redfirst.languages.base import Mutant
from redfirst.languages.jvm.table import switch_of
from redfirst.model import digest
from redfirst.runners.base import Job, Result
from redfirst.runners.jvm.launcher import javac
from redfirst.runners.jvm.results import HAS_TESTS, SUFFIXES, compile_errors, first_of_each_file
from redfirst.runners.jvm.tool import BuildTool, Fork

KEPT_BUILDS = 8
_ATTEMPTS = 6
_RECORD = "build-3.json"  # a kept build holds calls of the probe, so a change to those needs a new number
_OUR_FAULT = re.compile(r"unmappable|duplicate class|preview")  # the build tool has an option that we lack


class Build(Struct):
    folder: str  # of the copies of the output folders
    switches: set[int] = set()
    rejected: set[int] = set()  # the switches that did not compile
    broken: list[Result] = []  # the test files that did not

    def class_path(self, job: Job, entries: Sequence[str]) -> list[str]:
        root = f"{job.checkout.root}/"
        copies = (
            f"{self.folder}/copy/{entry.removeprefix(root)}" if entry.startswith(root) else entry for entry in entries
        )
        return [f"{self.folder}/new", *copies]


class Builder:
    def __init__(self, tool: BuildTool, job: Job, forks: list[Fork], originals: dict[str, bytes]) -> None:
        """`originals` stand in for the files on disk."""
        self._tool, self._job, self._forks = tool, job, forks
        self._root = job.checkout.root
        self._originals = originals
        self.sources = tool.sources(job) | {path: digest(content) for path, content in originals.items()}

    def build(self, mutants: Sequence[Mutant], files: set[str] | None) -> Build | None:
        """With all the mutants behind switches, and at least these test files. None if only the build tool can."""
        store = self._job.checkout.kept / "jvm-builds"
        files = None if mutants else files
        name = digest(self.sources, sorted(files or ()))
        wanted = set(map(switch_of, mutants))
        # With its switches off, a build for mutants is the plain code, as a control needs.
        for record in (
            *store.glob(f"{name}-*/{_RECORD}"),
            *store.glob(f"{digest(self.sources, [])}-*/{_RECORD}"),
        ):
            found = msgspec.json.decode(record.read_bytes(), type=Build)
            # A switch may have been rejected for its neighbour's fault, so alone it gets another try.
            if wanted <= found.switches or (len(wanted) > 1 and wanted <= found.switches | found.rejected):
                os.utime(record.parent)
                return found
        for old in sorted(store.glob("*"), key=lambda folder: -folder.stat().st_mtime)[KEPT_BUILDS:]:
            shutil.rmtree(old)
        build = Build(str(store / f"{name}-{digest(sorted(wanted))[:8]}"))
        left = list(mutants)
        for _ in range(_ATTEMPTS):
            woven = self.weave(left)
            errors = self._by_javac(build, woven, left, files)
            if errors is None and mutants:
                errors = self._by_tool(build, woven)
            if errors is None:
                return None
            if not errors:
                build.switches = set(map(switch_of, left))
                build.rejected = wanted - build.switches
                Path(build.folder, _RECORD).write_bytes(msgspec.json.encode(build))
                return build
            if not (blamed := _blame(errors, woven, left)):
                return None
            if not (left := [mutant for mutant in left if mutant not in blamed]):
                return Build(build.folder, rejected=wanted)
        return None

    def _read(self, path: str) -> bytes:
        return self._originals.get(path) or (self._root / path).read_bytes()

    def weave(self, mutants: list[Mutant]) -> dict[str, bytes]:
        woven = dict(self._originals)
        for path in {mutant.path for mutant in mutants}:
            language = language_of(path)
            assert language
            woven[path] = language.mutate(self._read(path), [mutant for mutant in mutants if mutant.path == path])
        return woven

    def _copy_output(self, build: Build) -> None:
        shutil.rmtree(build.folder, ignore_errors=True)
        Path(build.folder, "new").mkdir(parents=True)
        for entry in {Path(entry) for fork in self._forks for entry in (*fork.class_path, *fork.compile_path)}:
            if entry.is_relative_to(self._root) and entry.exists():
                copy = Path(build.folder, "copy", entry.relative_to(self._root))
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copytree(entry, copy, dirs_exist_ok=True) if entry.is_dir() else shutil.copy(entry, copy)

    def _by_tool(self, build: Build, woven: dict[str, bytes]) -> list[Result] | None:
        with laid_over(self._root, woven):
            run, _ = self._tool.build_and_test(self._job, [])
        if not self._tool.built(self._job).complete:
            return [error for error in run.results if error.test in woven] or None
        self._copy_output(build)
        build.broken = first_of_each_file(run.results)
        return []

    def _by_javac(
        self, build: Build, woven: dict[str, bytes], mutants: list[Mutant], files: set[str] | None
    ) -> list[Result] | None:
        """The errors in the code. None if javac will not do."""
        built = self._tool.built(self._job)
        changed = {
            path for path in (*self.sources, *built.sources) if self.sources.get(path) != built.sources.get(path)
        }
        stale = changed | {mutant.path for mutant in mutants}
        # Other classes hold copies of a constant, and depend on signatures. A switch in a body concerns neither.
        constants = {
            m.path for m in mutants if re.search(rb"\bstatic\b.*=", self._read(m.path).split(b"\n")[m.line - 1])
        }
        if names := {Path(path).stem for path in changed | constants}:
            words = {
                path: set(re.findall(r"\w+", self._text(path))) for path in self.sources if path.endswith(SUFFIXES)
            }
            stale |= {path for path, found in words.items() if names & found}
        else:
            words = {}
        if self._are_processed({Path(path).stem for path in changed}):
            return None
        if not built.complete or not all(path.endswith(".java") and "module-info" not in path for path in stale):
            return None
        self._copy_output(build)
        self._remove_classes(build, stale)

        def is_needed(path: str) -> bool:
            if files is None or path in files or not HAS_TESTS.search(self._text(path)):
                return True
            return any(Path(path).stem in found for other, found in words.items() if other != path)

        modules = {
            self._tool.module_of(entry.removeprefix(f"{self._root}/")) for f in self._forks for entry in f.class_path
        }
        todo = {p for p in stale if p in self.sources and self._tool.module_of(p) in modules and is_needed(p)}
        return self._compile(build, {path for path in todo if self._tool.role(path) != "aside"}, woven)

    def _are_processed(self, names: set[str]) -> bool:
        """Whether an annotation processor, such as MapStruct, may have written code from one of these classes."""
        outputs = (self._root / module / self._tool.output for module in self._tool.modules if names)
        files = (file for output in outputs for file in output.glob("generated*/**/*.java"))
        written = (file for file in files if "annotation" in str(file.relative_to(self._root)))
        return any(names.intersection(re.findall(r"\w+", file.read_text(errors="replace"))) for file in written)

    def _compile(self, build: Build, todo: set[str], woven: dict[str, bytes]) -> list[Result] | None:
        spare = self._job.checkout.out / "woven"
        for path, content in woven.items():
            (spare / path).parent.mkdir(parents=True, exist_ok=True)
            (spare / path).write_bytes(content)
        entries = list(dict.fromkeys(entry for fork in self._forks for entry in (*fork.class_path, *fork.compile_path)))
        broken: list[Result] = []
        release = self._release()
        while todo:
            paths = [(spare if path in woven else self._root) / path for path in sorted(todo)]
            done = javac(self._job, self._forks[0].java_home, build.class_path(self._job, entries), paths, release)
            if not done.code:
                break
            errors = compile_errors(done.output, spare, self._root)
            if not errors or _OUR_FAULT.search(done.output):
                return None
            if in_code := [error for error in errors if self._tool.role(error.test) != "harness"]:
                return in_code
            broken += errors
            todo -= {error.test for error in errors}
        build.broken = first_of_each_file(broken)
        return []

    def _release(self) -> int:
        """The Java version that the build compiles for. An old Spring or Mockito cannot read newer class files."""
        folders = {Path(entry) for fork in self._forks for entry in fork.class_path}
        samples = (next(one.rglob("*.class"), None) for one in folders if one.is_relative_to(self._root))
        return max((max(int.from_bytes(file.read_bytes()[6:8]) - 44, 8) for file in samples if file), default=0)

    def _remove_classes(self, build: Build, stale: set[str]) -> None:
        """A class file lies as deep in its output folder as its package is long."""
        for top, _, names in os.walk(Path(build.folder, "copy")):
            owners = {Path(path).stem: path for path in stale if Path(path).parent.name in (Path(top).name, "java")}
            for name in names:
                path = owners.get(re.split(r"[$.]", name)[0]) if name.endswith(".class") else None
                if path and top.startswith(f"{build.folder}/copy/{self._tool.module_of(path)}{self._tool.output}/"):
                    os.unlink(os.path.join(top, name))

    def _text(self, path: str) -> str:
        return self._read(path).decode(errors="replace")


@contextmanager
def laid_over(root: Path, files: dict[str, bytes]) -> Iterator[None]:
    before = {path: (root / path).read_bytes() for path in files}
    try:
        for path, content in files.items():
            (root / path).write_bytes(content)
        yield
    finally:
        for path, content in before.items():
            (root / path).write_bytes(content)


def _blame(errors: list[Result], woven: dict[str, bytes], mutants: list[Mutant]) -> set[Mutant]:
    """The switches on each faulty line, or else the nearest before it. A fault elsewhere comes from a constant."""
    blamed: set[Mutant] = set()
    for error in errors:
        own = {str(switch_of(mutant)).encode(): mutant for mutant in mutants if mutant.path == error.test}
        lines = woven.get(error.test, b"").split(b"\n")[: error.line]
        found = ({own[number] for number in re.findall(rb"\d{10}", line) if number in own} for line in reversed(lines))
        near = next(filter(None, found), set(own.values()))
        # The finer mutants guess at types, so they are the first suspects.
        blamed |= {mutant for mutant in near or mutants if not mutant.form} or near
    return blamed
