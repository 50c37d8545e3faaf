"""Turn class and method names into tests, and what the JVM and the compilers said into results."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from redfirst.languages.base import Unparsable
from redfirst.languages.jvm import outline
from redfirst.runners.base import Cause, Outcome, Result

SUFFIXES = (".java", ".kt")
HAS_TESTS = re.compile(r"@\[?(\w+\.)*\w*Test(Factory|Template)?\b|extends \w*TestCase\b")

_PACKAGE = re.compile(r"^\s*package\s+([\w.`]+)", re.MULTILINE)
_TOP_CLASS = re.compile(r"^(?:@\w+(?:\(.*\))? +)*(?:[a-z]+ +)*class +(\w+)", re.MULTILINE)
_RUNS = re.compile(r"(?m)^\s*@\[?(\w+\.)*((Parameterized|Repeated)?Test|TestFactory)\b|extends \w*TestCase\b")
_PARAMETERS = re.compile(r"(?<! )\([^()]*\)$")
_ARRAY_TYPES = re.compile(r"(?<=\S)\([\w$., ]+\[][\w$., \[\]]*\)(?=\[\d|$)")  # parameters such as `(int[], Item)`
_PARENT = re.compile(r"\bclass \w+[^{]*?(?:extends|implements|:) +(\w+)")
_OF_THE_CLASS = ("", "initializationError", "classMethod", "executionError")
_CAUSES: dict[Cause, str] = {
    "missing": r"NoClassDefFoundError|NoSuch(Method|Field)Error|ClassNotFoundException",
    "assertion": r"Assert|ComparisonFailure|MultipleFailures|mockito\.exceptions\.verification",
}
_COMPILE_ERROR = re.compile(
    r"^(?:\[ERROR\] |e: |\s*)(?:file://)?"
    r"(/.+?\.(?:java(?=:\[|:\d+: error)|kt))[:\[( ]+(\d+)[,: \d\])]*(?:error: )?(.*)",
    re.MULTILINE,
)


class TestClasses:
    """Which file holds each top-level class of a checkout's harness."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._texts = {path: (root / path).read_text("utf-8-sig", errors="replace") for path in paths}
        self._files: dict[str, list[str]] = {}
        self._classes: dict[str, dict[str, str]] = {}
        self._outlines: dict[str, list[outline.Class]] = {}
        for path, text in self._texts.items():
            package = found[1].replace("`", "") + "." if (found := _PACKAGE.search(text)) else ""
            self._classes[path] = {name: package + name for name in (Path(path).stem, *_TOP_CLASS.findall(text))}
            for name in self._classes[path].values():
                self._files.setdefault(name, []).append(path)

    def result(
        self, module: str, owner: str, reported: str, outcome: Outcome, error: str = "", trace: str = ""
    ) -> Result:
        """`owner` is the class, `reported` the name in a report, and `error` the type and message of the failure."""
        top, *inner = owner.split("$")
        path = self._file(module, top)
        name, row = self._split(path, reported)
        name = "" if name in (*_OF_THE_CLASS, owner) else name
        test = "::".join([path, top.rpartition(".")[2], *inner, name]) if name else path
        result = Result(test, row, outcome, message=" ".join(error.split())[:500])
        if outcome == "failed":
            kind = error.partition(": ")[0]
            result.cause = next((cause for cause, sign in _CAUSES.items() if re.search(sign, kind)), "exception")
            result.message = re.sub(r"^(\w+\.)+(Assertion\w*Error: )?", "", result.message)
        frames = re.findall(rf"\({re.escape(Path(path).name)}:(\d+)\)", trace)
        result.line = int(frames[-1]) if frames else self._line(path, name)
        if name and not result.line:
            result.source = self._inherited(path, name)
        return result

    def owner(self, module: str, suite: str, shown: str, reported: str) -> str:
        """The class behind a label of Surefire's, which since 3.5.4 may be a display name, or end in a row number."""
        name, top = re.sub(r"(\[\d+])+", "", shown), suite.partition("$")[0]
        if name.partition("$")[0] in self._files or top not in self._files:
            return name
        path = self._file(module, top)
        method = self._split(path, reported)[0]
        named = [one for one in self._outline(path) if one.shown]
        best = max(named, key=lambda one: (f'"{shown}"' in one.shown, method in one.methods), default=None)
        return "".join(top.rpartition(".")[:2]) + best.name if best else name

    def selectors(self, test: str) -> list[tuple[str, str]]:
        """The classes and methods behind a test or a file. An empty method means all."""
        path, *names = test.split("::")
        classes = self._classes.get(path, {})
        if not names:
            return [(name, "") for name in classes.values()]
        return [("$".join([classes[names[0]], *names[1:-1]]), names[-1])] if names[0] in classes else []

    def has_tests(self, path: str) -> bool:
        return bool(HAS_TESTS.search(self._texts.get(path, "")))

    def without_results(self, results: Iterable[Result]) -> list[str]:
        """The files whose tests could have run, and did not."""
        ran = {key.partition("::")[0] for result in results for key in (result.test, result.source)}
        silent = (path for path, text in self._texts.items() if path not in ran and _RUNS.search(text))
        return sorted(
            p for p in silent if "/resources/" not in p and not any(c.is_abstract for c in self._outline(p)[:1])
        )

    def _file(self, module: str, top: str) -> str:
        files = self._files.get(top, [top])
        return next((path for path in files if path.startswith(module)), files[0])

    def _split(self, path: str, reported: str) -> tuple[str, str]:
        """The method and the row of JUnit's `name(int)[1]`, or TestNG's `name[200, x](1)` and `name[0](200, x)`."""
        name, _, row = _ARRAY_TYPES.sub("()", reported, count=1).partition("[")
        # A name in Kotlin's backticks may itself end in brackets.
        return name if self._line(path, name) else _PARAMETERS.sub("", name), re.sub(r"](\(.*\))?$", "", row)

    def _outline(self, path: str) -> list[outline.Class]:
        if path not in self._outlines:
            self._outlines[path] = []
            with contextlib.suppress(Unparsable):
                self._outlines[path] += outline.classes(path, self._texts[path].encode())
        return self._outlines[path]

    def _line(self, path: str, name: str) -> int:
        text = self._texts.get(path, "")
        found = re.search(rf"\b(void|fun) +`?{re.escape(name)}`? *\(", text)
        return text.count("\n", 0, found.start()) + 1 if found else 0

    def _inherited(self, path: str, name: str) -> str:
        """Where a superclass defines the test."""
        line = [path]
        for child in line:  # grows as it is read
            for parent in _PARENT.findall(self._texts.get(child, "")):
                for other in (other for other, classes in self._classes.items() if parent in classes):
                    if self._line(other, name):
                        return f"{other}::{parent}::{name}"
                    line += [other] * (other not in line)
        return ""


def compile_errors(output: str, *roots: Path) -> list[Result]:
    """From javac, kotlinc, Maven or Gradle. Each names a file under one of the roots."""
    found = {}
    for file, line, message in _COMPILE_ERROR.findall(output):
        path = Path(unquote(file))
        if root := next((root for root in roots if path.is_relative_to(root)), None):
            name = str(path.relative_to(root))
            found[name, line] = Result(name, "", "failed", "load", message.strip(), line=int(line))
    return list(found.values())


def first_of_each_file(errors: Iterable[Result]) -> list[Result]:
    return list({error.test: error for error in reversed(list(errors))}.values())


def read_events(file: Path) -> Iterator[list[str]]:
    """Lines of tab-separated fields. The last piece is empty, or was cut short by a kill."""
    content = file.read_bytes() if file.exists() else b""
    return (line.split("\t") for line in content.decode(errors="replace").split("\n")[:-1])
