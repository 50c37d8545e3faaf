import shutil
from pathlib import Path

from jvm_support import need_maven

EXAMPLE = Path(__file__).parents[2] / "examples/spring-orders"
OUTCOMES = {
    "status-below-500": "refused code-unpinned",
    "mocked-bean": "refused code-untested not-checked-here test-weakened",  # the constructor never runs either
    "disabled": "refused code-untested",
    "real": "proven",
}


def test_the_rate_limit(project):
    """One attempt after another, as an agent would make them, so that builds and runs are used again."""
    need_maven()
    shutil.copytree(EXAMPLE / "project", project.root, dirs_exist_ok=True)
    project.commit()
    reports = {}
    for patch in OUTCOMES:
        project.git("stash", "--include-untracked")
        project.git("apply", str(EXAMPLE / "changes/limiter.patch"), str(EXAMPLE / f"changes/{patch}.patch"))
        reports[patch] = project.check()

    assert {patch: report.outcome for patch, report in reports.items()} == OUTCOMES
    assert [patch for patch, report in reports.items() if report["red_first"]] == ["real"]
