"""Start javac, and the injected launcher, on the class path that the build tool was seen to use."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from redfirst import process
from redfirst.model import digest
from redfirst.runners.base import Job
from redfirst.runners.jvm.tool import Fork, quick_start

INJECT = Path(__file__).with_name("inject")


def javac(job: Job, java_home: str, class_path: Sequence[str], files: Iterable[Path], release: int = 0) -> process.Done:
    """Compile into the first entry of the class path."""
    joined = os.pathsep.join(class_path)
    # Other processors write classes of their own, and those that the build tool made are still there.
    processors = ["-processorpath", joined] if "lombok" in joined else ["-proc:none"]
    options = ["-d", class_path[0], "-cp", joined, *processors, "-sourcepath", "", "-encoding", "UTF-8", "-g"]
    options += ["-source", str(release), "-target", str(release)] * bool(release)
    options += ["-parameters", "-nowarn", "-Xmaxerrs", "10000", *map(str, files)]
    listed = job.checkout.out / "javac-options"
    listed.write_text(
        "\n".join('"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"' for word in options), "utf-8"
    )
    flags = (f"-J{flag}" for flag in (*quick_start(), "-Duser.language=en"))
    return job.execute([_program(java_home, "javac"), *flags, f"@{listed}"], job.checkout.out, job.environment())


def engine_of(fork: Fork) -> str:
    """Which of the injected engines can run the fork's tests: "" for none."""
    names = [Path(entry).name for entry in fork.class_path]
    if any(name.startswith("junit-platform-launcher") for name in names):
        return "Platform"
    return "Vintage" if any(name.startswith("junit-4") for name in names) else ""


def injected(job: Job, fork: Fork | None) -> Path | None:
    """The folder of our own classes, compiled once for each JDK and JUnit. Without a fork, only the probe."""
    engine = engine_of(fork) if fork else ""
    files = [INJECT / f"{name}.java" for name in ("Probe", "Nearby", *(("Engine", "Main", engine) if engine else ()))]
    libraries = [entry for entry in fork.class_path if entry.endswith(".jar") and "lombok" not in entry] if fork else []
    home = fork.java_home if fork else os.environ.get("JAVA_HOME", "")
    junit = [entry for entry in libraries if "junit" in Path(entry).name]
    folder = job.checkout.kept / f"jvm-inject-{digest(home, junit, [file.read_bytes() for file in files])[:12]}"
    if not (folder / "ready").exists():
        folder.mkdir(exist_ok=True)
        if javac(job, home, [str(folder), *libraries], files).code:
            return None
        (folder / "ready").touch()
    return folder


def contained(job: Job, forks: Sequence[Fork]) -> list[str]:
    """Options for a JVM that may be unable to write to /tmp. Mockito and MockK would attach their agent through it."""
    agents = [entry for fork in forks for entry in fork.class_path if Path(entry).name.startswith("byte-buddy-agent")]
    return [f"-Djava.io.tmpdir={job.checkout.temp}", *(f"-javaagent:{agent}" for agent in agents[:1])]


def launch(
    job: Job, fork: Fork, class_path: Sequence[str], orders: Iterable[Sequence[object]], env: dict[str, str]
) -> process.Done:
    file, events = job.checkout.out / "orders", Path(env["REDFIRST_EVENTS"])
    file.write_text("".join("\t".join(map(str, order)) + "\n" for order in orders), "utf-8")
    events.write_bytes(b"")
    quick = quick_start(" ".join(fork.arguments) + env.get("JAVA_TOOL_OPTIONS", ""))
    command = [_program(fork.java_home, "java"), *quick, *contained(job, [fork]), *fork.arguments]
    command += ["-cp", os.pathsep.join(class_path)]
    cwd = Path(fork.cwd) if os.path.isdir(fork.cwd) else job.checkout.root
    command += ["redfirst.Main", f"redfirst.{engine_of(fork)}", str(file)]
    return job.execute(command, cwd, env, lambda: events.stat().st_size)


def _program(java_home: str, name: str) -> str:
    """Java 8 has its runtime inside the JDK."""
    places = (Path(java_home, folder, name) for folder in ("bin", "../bin") if java_home)
    return next((str(place) for place in places if place.exists()), name)
