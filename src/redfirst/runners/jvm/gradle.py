"""Gradle. An init script reports each test, and how its JVM was started."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from redfirst.model import Role
from redfirst.runners.base import Job, read_events
from redfirst.runners.jvm.launcher import INJECT
from redfirst.runners.jvm.results import TestClasses
from redfirst.runners.jvm.runner import JvmRunner
from redfirst.runners.jvm.tool import Fork, Invocation

_BUILDS_CODE = re.compile(rb"^[ \t]*(dependencies|dependencyManagement|plugins|repositories|java|kotlin)\s*\{", re.M)
_IDLE = re.compile(rb"(?m)^\s*(//.*|(val |def )?(\w*[vV]ersion|group|description|rootProject\.name)\s*=.*)$|\s")


class GradleRunner(JvmRunner):
    name = "gradle"
    wrapper = "gradlew"
    output = "build"
    build_files = re.compile(r"\.gradle(\.kts)?$|(^|/)(gradle\.properties|gradle/[^/]+\.toml|buildSrc/src/.*)$")
    caches = (Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle"), Path.home() / ".kotlin")

    def role(self, path: str) -> Role | None:
        return "mixed" if path.endswith((".gradle", ".gradle.kts")) else super().role(path)

    def blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        """A script can silence tests in any number of ways, so all but its dependencies and plugins is harness."""
        if code is None or harness is None:
            return code
        if "settings.gradle" in path:
            ours, theirs = (set(re.findall(rb"[\"']:?([\w:-]+)[\"']", text)) for text in (code, harness))
            return code if theirs <= ours else harness
        mine, others = list(_blocks(code)), list(_blocks(harness))
        if _IDLE.sub(b"", _swapped(code, mine, [])) == _IDLE.sub(b"", _swapped(harness, others, [])):
            return code
        return _swapped(harness, others, [(name, code[start:end]) for name, start, end in mine], keep=True)

    def scope(self) -> list[str]:
        return _suites(self.changed)

    def adapt(self, command: str) -> str:
        return re.sub(r"\bgradlew?(?= )", lambda word: f"{word[0]} {shlex.join(_FLAGS)}", command)

    def invoke(self, job: Job, classes: TestClasses, only: Sequence[str] | None) -> Invocation:
        events = job.checkout.out / "gradle-events"
        events.unlink(missing_ok=True)
        own = self.adapt(self.workspace.test_command) if only is None and not job.fail_fast else ""
        env = self.tool_environment(job) | {
            "REDFIRST_SUITES": "" if own else ",".join(_suites(self.in_play(job))),
            "REDFIRST_GRADLE_EVENTS": str(events),
            "REDFIRST_ONLY": ",".join(only or ()),
        }
        task = "testClasses" if only == [] else "test"
        done = job.execute(own or [*self.command(job), *_FLAGS, "--quiet", task], self.cwd(job), env)
        outcome = Invocation(
            done, [], [], crashed=bool(re.search(r"Test Executor \d+' finished with non-zero", done.output))
        )
        for event in read_events(events):
            module = self.module_of(f"{event.pop('folder')}/".removeprefix(f"{job.checkout.root}/"))
            if "class_path" in event:
                outcome.forks.append(Fork(module, **event))
            else:
                seconds = event.pop("seconds")
                outcome.results.append(classes.result(module, **event))
                outcome.results[-1].seconds = seconds
        return outcome


# A daemon would outlive the check, and either escape its confinement or stay confined.
_FLAGS = (
    *("--no-daemon", "--continue", "--console=plain", "--init-script", str(INJECT / "init.gradle")),
    *("-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.vfs.watch=false"),
    "-Pkotlin.compiler.execution.strategy=in-process",
)


def _suites(paths: Iterable[str]) -> list[str]:
    """The source sets other than `test`. By convention each has a task of its name."""
    return sorted({found[1] for path in paths if (found := re.search(r"(?:^|/)src/(\w+Tests?|it)/", path))})


def _blocks(script: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and end of each block that only builds the code."""
    at = 0
    while found := _BUILDS_CODE.search(script, at):
        depth, at = 1, len(script)
        for brace in re.finditer(rb"[{}]", script[found.end() :]):
            depth += 1 if brace[0] == b"{" else -1
            if not depth:
                at = found.end() + brace.end()
                break
        yield found[1], found.start(), at


def _swapped(
    script: bytes, blocks: list[tuple[bytes, int, int]], others: list[tuple[bytes, bytes]], *, keep: bool = False
) -> bytes:
    """Each block replaced by the next other one of its name. With `keep`, a block that has no match stays."""
    pieces, at, left = [], 0, list(others)
    for name, start, end in blocks:
        other = next((one for one in left if one[0] == name), None)
        pieces += [script[at:start], left.pop(left.index(other))[1] if other else script[start:end] * keep]
        at = end
    return b"".join([*pieces, script[at:], *(b"\n" + text for name, text in left if name != b"plugins")])
