"""The report as SARIF 2.1.0."""

import os
import re
from importlib.metadata import version
from urllib.parse import quote

from redfirst.model import EXIT_CODES, Finding, Report, as_json
from redfirst.reports.catalog import CATALOG, message
from redfirst.reports.terminal import plain

_LEVELS = {"refused": "error", "needs-human": "warning", "note": "note"}


def render(report: Report) -> str:
    rules = [_rule(name) for name in sorted({finding.id for finding in report.findings})]
    notices = [("error", report.error)] * bool(report.error) + [("note", f"Not checked: {u}") for u in report.unchecked]
    invocation = {
        "executionSuccessful": not report.error,
        "exitCode": EXIT_CODES[report.verdict],
        "toolExecutionNotifications": [{"level": level, "message": _text(text)} for level, text in notices],
    }
    run = {
        "tool": {"driver": {"name": "redfirst", "version": version("redfirst"), "rules": rules}},
        "invocations": [invocation],
        "results": [_result(finding) for finding in report.findings],
        "properties": {"verdict": report.verdict, "base": report.base, "tree": report.tree},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return as_json(log)


def _rule(name: str) -> dict[str, object]:
    """GitHub requires all four, and takes the short description for the alert's title."""
    texts = {"shortDescription": name, "fullDescription": CATALOG[name].meaning, "help": CATALOG[name].advice}
    return {"id": name, **{key: {"text": text} for key, text in texts.items()}}


def _result(finding: Finding) -> dict[str, object]:
    # GitHub rejects a result with no place, so one about the whole project goes to its top.
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path or ".")), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(finding.line, 1)},
    }
    return {
        "ruleId": finding.id,
        "level": _LEVELS[finding.level],
        "message": _text(message(finding)),
        "locations": [{"physicalLocation": place}],
    }


def _text(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", plain(text)))}
