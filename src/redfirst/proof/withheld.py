"""A suite that is broken on both sides may only lack a secret that the scratch checkout was not given."""

import json

from redfirst.model import Finding, Report
from redfirst.policy.config import CONFIG_PATH
from redfirst.repo.carried import withheld


def hint(ignored: list[str], copy: list[str]) -> str:
    """A sentence, or "" if nothing was withheld."""
    paths = withheld(ignored, copy)[:3]
    setting = f"`copy = {json.dumps([*copy, *paths], ensure_ascii=False)}`"
    return f"The tests ran without {', '.join(paths)}. If they need that, set {setting} in {CONFIG_PATH}" * bool(paths)


def explain(report: Report, ignored: list[str], copy: list[str]) -> None:
    if not (text := hint(ignored, copy)):
        return
    if report.error:
        report.error = f"{report.error.rstrip('.')}. {text}"
    elif any(finding.id == "already-failing" for finding in report.findings):
        report.findings.append(Finding("secret-withheld", "note", "", 0, text))
