"""Maven, with Surefire and Failsafe."""

import re
import shutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from redfirst.model import Role
from redfirst.runners.base import Job, Result
from redfirst.runners.jvm import pom
from redfirst.runners.jvm.results import TestClasses
from redfirst.runners.jvm.runner import JvmRunner
from redfirst.runners.jvm.tool import Fork, Invocation, quick_start

# A narrow run is an experiment, and its source may hold switches.
_CHECKERS = (
    *("checkstyle", "spotless.check", "spotless.apply", "spring-javaformat", "fmt", "formatter", "rat", "license"),
    *("enforcer", "jacoco", "animal.sniffer", "pmd", "spotbugs", "ktlint", "detekt"),
)
_CLASS_PATH = "surefire.test.class.path"
# An old Surefire, such as the default of Maven 3.8, shows its class path only in files that it keeps when debugging.
_KEEP_FORK_FILES = "-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.surefire.SurefirePlugin=debug"
_PROFILES = re.compile(r"\s(?:-P\s*|--activate-profiles[= ])([\w,!.-]+)")


class MavenRunner(JvmRunner):
    name = "maven"
    wrapper = "mvnw"
    output = "target"
    build_files = re.compile(r"(^|/)(pom\.xml|\.mvn/[^/]+)$")
    caches = (Path.home() / ".m2",)

    def role(self, path: str) -> Role | None:
        inside = path.removeprefix(self.module_of(path))
        return (
            "mixed" if inside == "pom.xml" else "runner" if re.fullmatch(r"\.mvn/[^/]+", inside) else super().role(path)
        )

    def blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        return pom.blend(code, harness)

    @cached_property
    def test_folders(self) -> tuple[str, ...]:
        named = (
            (m, pom.text(self.workspace.old.read(f"{m}pom.xml"), "build/testSourceDirectory")) for m in self.modules
        )
        return tuple(module + re.sub(r"^(\$\{.*?}|\.)/", "", name).rstrip("/") + "/" for module, name in named if name)

    def scope(self) -> list[str]:
        return [*sorted(self._wanted), *["verify"] * any(map(self._is_for_failsafe, self.changed))]

    def covers(self, module: str) -> bool:
        return module in self._wanted or not self._wanted

    def drop_stale(self, job: Job, changed: set[str]) -> None:
        """Maven keeps the copy of a resource that is gone, and trusts file times."""
        code = {self.module_of(path) for path in changed if self.role(path) != "harness"}
        tests = {self.module_of(path) for path in changed}
        for module in self._with_dependents(tests):
            inside = "" if module in self._with_dependents(code) else "test-classes"
            shutil.rmtree(job.checkout.root / module / "target" / inside, ignore_errors=True)

    def invoke(self, job: Job, classes: TestClasses, only: Sequence[str] | None) -> Invocation:
        env = self.tool_environment(job)
        own = env.get("MAVEN_OPTS", "") + env.get("JAVA_TOOL_OPTIONS", "")
        quick = quick_start(own + self.workspace.new.text(f"{self.folder}.mvn/jvm.config"))
        env["MAVEN_OPTS"] = " ".join([*quick, _KEEP_FORK_FILES, env.get("MAVEN_OPTS", "")])
        is_whole = only is None and not job.fail_fast
        flags = ["-B", "-q", "-Dkotlin.compiler.daemon=false", *self._reactor(job)]
        flags += (f"-P{names}" for names in _PROFILES.findall(self.workspace.test_command))
        if not is_whole:
            flags += [f"-D{checker}.skip=true" for checker in _CHECKERS]
        # Failsafe's tests are slow and often need services, so they run only when the change touches one.
        late = {Path(path).stem for path in self.in_play(job) if self._is_for_failsafe(path)}
        if only:
            for option, is_late in (("test", False), ("it.test", True)):
                names = [name for name in only if (name.rpartition(".")[2] in late) == is_late]
                flags.append(f"-D{option}={','.join(names) or 'redfirst.None'}")
            flags += (f"-D{plugin}.failIfNoSpecifiedTests=false" for plugin in ("surefire", "failsafe", "it"))
            flags.append("-DfailIfNoTests=false")
        goal = "test-compile" if only == [] else "verify" if late else "test"

        def attempt(command: list[str] | str) -> Invocation:
            for module in self.modules:
                target = job.checkout.root / module / "target"
                for folder in (*target.glob("*-reports"), *target.glob("surefire")):
                    shutil.rmtree(folder)
            done = job.execute(command, self.cwd(job), env)
            outcome = Invocation(done, [], [], crashed="forked VM terminated" in done.output)
            for module in self.modules:
                self._read_reports(job, module, classes, outcome)
            return outcome

        plain = [*self.command(job), *flags, goal]
        forgiving = [*plain, "-Dmaven.test.failure.ignore=true"]
        outcome = attempt((self.workspace.test_command or plain) if is_whole else forgiving)
        stops_early = is_whole and (len(self.modules) > 1 or goal == "verify") and not self.workspace.test_command
        if stops_early and outcome.done.code and any(result.outcome == "failed" for result in outcome.results):
            # A failure keeps the later modules from running. The first exit status still counts.
            code, outcome = outcome.done.code, attempt(forgiving)
            outcome.done.code = code
        return outcome

    def _read_reports(self, job: Job, module: str, classes: TestClasses, outcome: Invocation) -> None:
        files = sorted((job.checkout.root / module).glob("target/*-reports/**/TEST-*.xml"))
        files = [file for file in files if file.parent.name != "junitreports"]  # TestNG's second copy
        suites = [suite for file in files if (suite := pom.parse(file.read_bytes())) is not None]
        outcome.results += (_result(classes, module, one, case) for one in suites for case in one.iter("testcase"))
        properties = {one.get("name", ""): one.get("value", "") for s in suites[-1:] for one in s.iter("property")}
        if properties and _CLASS_PATH not in properties:
            kept = (job.checkout.root / module).glob("target/surefire/surefire*tmp")
            found = re.findall(r"(?m)^classPathUrl\.(\d+)=(.*)", "".join(file.read_text("latin-1") for file in kept))
            entries = (
                entry.encode("latin-1").decode("unicode_escape") for _, entry in sorted(found, key=lambda f: int(f[0]))
            )
            properties |= {_CLASS_PATH: ":".join(entries), "user.dir": str(job.checkout.root / module)}
        if properties.get(_CLASS_PATH):
            outcome.forks.append(self._fork(job, module, properties))

    def _fork(self, job: Job, module: str, properties: dict[str, str]) -> Fork:
        """Surefire reports the JVM's properties. Only those that the build names are kept: others may be secrets."""
        around = (job.checkout.root / folder for folder in self.modules if module.startswith(folder))
        files = (file for folder in around for file in (folder / "pom.xml", *folder.glob(".mvn/*.config")))
        settings = "".join(file.read_text(errors="replace") for file in files if file.exists())
        named = {*re.findall(r"(?:<|-D|<name>)([\w.-]+)", settings), "basedir"}
        arguments = ["-ea", *(f"-D{name}={value}" for name, value in properties.items() if name in named)]
        opened = re.findall(r"(--add-(?:opens|exports))[= ]\s*(java\.[\w./]+=ALL-UNNAMED)", settings)
        arguments += [*map("=".join, opened), *re.findall(r"--enable-preview|-Xss\w+", settings)]
        own = [str(job.checkout.root / module / "target" / name) for name in ("test-classes", "classes")]
        entries = [
            *own,
            *f"{properties[_CLASS_PATH]}:{properties.get('jdk.module.path', '')}".split(":"),
        ]
        class_path = []
        for entry in filter(None, entries):
            if jar := re.fullmatch(rf"({re.escape(str(job.checkout.root))}.*/target)/[^/]+?(-tests)?\.jar", entry):
                entry = f"{jar[1]}/{'test-' if jar[2] else ''}classes"
            class_path.append(entry)
            # Surefire brings the launcher itself, and an engine if the project has only the API.
            if "junit-platform-commons" in entry:
                class_path += (entry.replace("-commons", f"-{part}") for part in ("launcher", "engine"))
            elif "junit-jupiter-api" in entry:
                class_path.append(entry.replace("-api", "-engine"))
        class_path = [entry for entry in dict.fromkeys(class_path) if entry in own or Path(entry).exists()]
        return Fork(module, properties["java.home"], properties["user.dir"], class_path, arguments)

    def _reactor(self, job: Job) -> list[str]:
        """The changed modules and their dependents, with what those need."""
        wanted, listed = self._wanted, [self.folder]
        for folder in listed:  # grows as it is read
            file = job.checkout.root / folder / "pom.xml"
            listed += (m for m in pom.modules(folder, file.read_bytes() if file.exists() else None) if m not in listed)
        if self.folder in wanted or not wanted or not wanted.issubset(listed):
            return []
        return ["-am", "-pl", ",".join(module.removeprefix(self.folder).rstrip("/") for module in sorted(wanted))]

    def _with_dependents(self, modules: set[str]) -> set[str]:
        found = list(modules)
        for module in found:  # grows as it is read
            found += [other for other in self._dependents.get(module, ()) if other not in found]
        return set(found)

    @cached_property
    def _dependents(self) -> dict[str, list[str]]:
        """A module that holds another, or that a parent depends on, counts too."""
        poms = {module: self.workspace.new.read(f"{module}pom.xml") for module in self.modules}
        ids = {module: pom.text(content, "artifactId") for module, content in poms.items()}
        uses = {module: pom.artifacts(content) for module, content in poms.items()}
        unknown = {module for module, names in uses.items() if any("${" in name for name in names)}
        return {
            module: [one for one in poms if one.startswith(module) or ids[module] in uses[one] or one in unknown]
            for module in poms
        }

    @cached_property
    def _wanted(self) -> set[str]:
        return self._with_dependents({self.module_of(path) for path in self.changed})

    @cached_property
    def _failsafe_patterns(self) -> set[str]:
        trees = (self.workspace.old, self.workspace.new)
        return {one for tree in trees for m in self.modules for one in pom.failsafe_patterns(tree.read(f"{m}pom.xml"))}

    def _is_for_failsafe(self, path: str) -> bool:
        name = path.rpartition(".")[0]
        matches = any(fnmatchcase(name, pattern) for pattern in self._failsafe_patterns)
        return matches and path.endswith(self.suffixes) and self.role(path) == "harness"


def _result(classes: TestClasses, module: str, suite: Element, case: Element) -> Result:
    name = case.get("name", "")
    owner = classes.owner(module, suite.get("name", ""), case.get("classname", ""), name)
    problem = next((part for part in case if part.tag in ("failure", "error", "skipped")), None)
    if problem is None:
        result = classes.result(module, owner, name, "passed")
    elif problem.tag == "skipped":
        result = classes.result(module, owner, name, "skipped", problem.get("message", ""))
    else:
        error = f"{problem.get('type', '')}: {problem.get('message', '')}"
        result = classes.result(module, owner, name, "failed", error, problem.text or "")
    result.seconds = float(case.get("time", "").replace(",", "") or 0)
    return result
