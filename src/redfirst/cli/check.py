import re
from pathlib import Path

import click

from redfirst.cli.output import base_option, format_option, progress, report_option, show
from redfirst.model import Report
from redfirst.proof.check import Options, check
from redfirst.repo.pipeline import in_pipeline


@click.command("check")
@base_option
@format_option
@report_option
@click.option(
    "--sabotage",
    type=click.Choice(["needed", "all"]),
    default="needed",
    help="`all` tries every mutant of the changed lines, and lists them in the JSON.",
)
@click.option("--fresh", is_flag=True, help="Run everything again, reusing no stored result.")
@click.option(
    "--ci/--no-ci",
    default=None,
    help="Fetch the merge base, judge by the base branch's policy, and trust no stored result or unsigned approval."
    " Default: on in GitHub Actions and GitLab CI.",
)
@click.option("--accept", type=click.Choice(["needs-human"]), help="In CI, let the open questions through.")
@click.option("--shard", metavar="I/N", help="Make one share of the runs, and save it for --merge.")
@click.option("--merge", is_flag=True, help="Give the verdict from all the shards.")
@click.option(
    "--shard-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="redfirst-shards",
    show_default=True,
    help="Where shards are saved and looked for.",
)
def command(
    base: str | None,
    form: str,
    files: tuple[Path, ...],
    sabotage: str,
    fresh: bool,
    ci: bool | None,
    accept: str | None,
    shard: str | None,
    merge: bool,
    shard_dir: Path,
) -> int:
    """Prove or refuse the change from the base to the work tree.

    Exits 0 for proven, 1 for refused, 2 if it could not check, and 3 if a human must decide.
    """
    options = Options(base, everything=sabotage == "all", fresh=fresh, ci=in_pipeline() if ci is None else ci)
    if accept and not options.ci:
        raise click.UsageError("--accept is for CI. Here, the owner answers with `redfirst approve`")
    if shard and merge:
        raise click.UsageError("--merge is a step of its own, after every --shard")
    if shard or merge:
        from redfirst.proof.shards import Shards

        options.shards = Shards(shard_dir, *(_numbers(shard) if shard else ()))
    with progress() as step:
        report = check(Path.cwd(), options, step)
    if shard and not report.error:
        click.echo(f"Shard {shard} is saved in {shard_dir}. Nothing is proven until `check --merge`.", err=True)
        return 0
    if accept:
        from redfirst.proof.authority import with_questions_accepted

        report = with_questions_accepted(report)
    return show(Report(error=report.error) if shard else report, form, files)


def _numbers(shard: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,3})/(\d{1,3})", shard)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise click.BadParameter(f"{shard!r} is not like 2/3, from 1/N to N/N, with N under 1000", param_hint="--shard")
    return int(found[1]), int(found[2])
