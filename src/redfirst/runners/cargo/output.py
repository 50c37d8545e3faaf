"""Read what `cargo test` prints: the compiler's messages, and each test program's own report."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from redfirst.runners.base import Cause, Outcome, Result

_HEADING = re.compile(r"^ +(?:Running .*?([^/\s]+?)\)?|Doc-tests \S+)\r?$", re.MULTILINE)
# A program that a test starts can write between a test's name and its outcome.
_TEST = re.compile(
    r"(?<![\w`])test (\S[^\n]*?)(?: - (?:should panic|compile fail|compile))? \.\.\. "
    r"(?:(?:(?!\ntest ).)*?(?:(ok|FAILED)$|(ignored)(?:, ([^\n]*))?$))?",
    re.MULTILINE | re.DOTALL,
)
_REPORT = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- .+ stdout ----$|^failures:$)", re.MULTILINE | re.DOTALL)
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")


class Section(NamedTuple):
    """The output of one test program, or of one crate's doc tests."""

    program: str
    text: str

    @property
    def is_standard(self) -> bool:
        return bool(re.search(r"^running \d+ tests?$", self.text, re.MULTILINE))

    @property
    def crashed(self) -> bool:
        begun = len(re.findall(r"\nrunning \d+ test", self.text))
        return self.is_standard and self.text.count("\ntest result: ") < begun


def messages(output: str) -> Iterator[dict[str, Any]]:
    for line in output.splitlines():
        if line.startswith('{"reason":"compiler-'):
            with contextlib.suppress(ValueError):
                yield json.loads(line)


def without_messages(output: str) -> str:
    return re.sub(r'(?m)^\{"reason":.*\n', "", output)


def sections(output: str) -> list[Section]:
    parts = _HEADING.split(without_messages(output))
    return [Section(program or "", text) for program, text in zip(parts[1::2], parts[2::2], strict=True)]


def results(text: str, unfinished: Cause = "") -> Iterator[Result]:
    """The key is the name as printed. A test with no outcome is left out, or fails for the given cause."""
    reports = dict(_REPORT.findall(text))
    found = [one for run in re.split(r"\nrunning \d+ tests?\n", text)[1:] for one in _TEST.findall(_listing(run))]
    seconds = sum(map(float, re.findall(r"; finished in ([\d.]+)s", text))) / max(len(found), 1)
    for name, ended, ignored, reason in found:
        if outcome := _OUTCOMES.get(ended or ignored):
            result = Result(name, "", outcome, message=reason, seconds=seconds)
            yield _explained(result, reports.get(name, "")) if outcome == "failed" else result
        elif unfinished:
            said = re.search(r"(?m)^.*(overflowed its stack|signal: |exit status: ).*", text)
            yield Result(name, "", "failed", unfinished, said[0].strip()[-200:] if said else "it ended the process")


def _listing(run: str) -> str:
    return re.split(r"\n\n(?:failures:|successes:|test result: )", run)[0]


def _explained(result: Result, report: str) -> Result:
    panic = re.search(r"panicked at .*\n((?s:.*?))(?:\nnote: |\nstack backtrace:|\n\n|\Z)", report)
    result.message = " ".join((panic[1] if panic else report).split())[:500]
    result.cause = "assertion" if re.search(r"assertion|did not panic", report) else "exception"
    if "Couldn't compile the test" in report:
        result.cause = "missing"
    return result
