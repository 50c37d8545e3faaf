"""The report as one JSON object."""

import msgspec

from redfirst.model import Report, as_json
from redfirst.reports.catalog import message

VERSION = 1


def render(report: Report) -> str:
    data = {"version": VERSION, "verdict": report.verdict, **msgspec.structs.asdict(report)}
    data["findings"] = [{**msgspec.structs.asdict(finding), "message": message(finding)} for finding in report.findings]
    return as_json(data)
