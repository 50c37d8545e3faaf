"""Experiments on the checks themselves: can verify still fail, do lint and types pass, what do suppressions hide."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence

from redfirst.languages import language_of
from redfirst.languages.base import Unparsable
from redfirst.model import Finding
from redfirst.proof.harness_change import read_harness
from redfirst.proof.judge import Observed
from redfirst.proof.lab import Lab
from redfirst.proof.results import Results, name_of, path_of
from redfirst.proof.split import Split
from redfirst.repo.trees import Tree


def plant_failure(tree: Tree, passing: Results) -> tuple[str, dict[str, bytes]] | None:
    """A passing test, and the overlay that makes it fail."""
    for test in passing.having("passed")[:50]:
        path, _, name = passing.source(test).partition("::")
        with contextlib.suppress(Unparsable):
            language = language_of(path)
            found = next((one for one in read_harness(tree, path).tests if one.name == name and not one.skips), None)
            if language and found:
                return test, {path: language.plant_failure(tree.read(path) or b"", found)}
    return None


def blind_verify(lab: Lab, split: Split, seen: Observed) -> Iterator[Finding]:
    path = seen.lineage.steering[0]
    line = next((hunk.new.start for change in split.changes if change.path == path for hunk in change.hunks), 1)
    if not (planted := plant_failure(split.new, seen.green)):
        fact = "What runs the tests changed, and no failure could be planted to try it"
        yield Finding("checks-relaxed", "needs-human", path, line, fact)
        return
    test, overlay = planted
    lab.bench.progress("Planting a failure, since what runs the tests changed")
    run = lab.run(split.new, overlay=overlay)
    if not run.code or Results(run.results).outcome(test) != "failed":
        evidence = (("planted", f"a failing assertion in {path_of(test)}, {name_of(test)}"),)
        fact = "The verify command exits 0 although a test fails" if not run.code else "A failing test is not reported"
        yield Finding("verify-cannot-fail", "refused", path, line, fact, evidence)


def dropped_steps(lab: Lab, split: Split, seen: Observed) -> Iterator[Finding]:
    """A step of the old verify command that is no test, such as a script of its own, shows only in the exit status."""
    scripts = {change.path: change.old for change in split.changed("runner")}
    if scripts and seen.replay_code and not seen.green_run.code and not seen.replay.having("failed"):
        run = lab.run(split.new.edited(scripts))  # with the new tests, since the old ones may miss a coverage target
        if run.code:
            evidence = tuple(("output", line) for line in run.output.splitlines()[-6:])
            fact = f"The verify command as it was exits {run.code} on this change"
            yield Finding("checks-relaxed", "needs-human", min(scripts), 1, fact, evidence)


def failing_commands(lab: Lab, split: Split) -> Iterator[Finding]:
    """The lint and type commands of the config."""
    for kind, command in (("lint", split.config.commands.lint), ("type", split.config.commands.type)):
        if not command:
            continue
        lab.bench.progress(f"Running the {kind} command")
        done = lab.command(split.new, command)
        if done.code:
            before = lab.command(split.old, command)
            evidence = tuple(("output", line) for line in done.output.splitlines()[-8:])
            path = next((change.path for change in split.changes if change.path in done.output), "")
            if before.code and done.output.count("\n") <= before.output.count("\n"):
                yield Finding(
                    "already-failing", "needs-human", path, 1, f"`{command}` fails, as it did before", evidence
                )
            else:
                yield Finding("verify-fails", "refused", path, 1, f"`{command}` exits {done.code}", evidence)


def hiding_suppressions(lab: Lab, split: Split, suppressions: Sequence[Finding]) -> Iterator[Finding]:
    """Take the new suppressions out, and see whether a checker then complains."""
    overlay = {}
    for path in {finding.path for finding in suppressions}:
        language = language_of(path)
        assert language
        lines = (split.new.read(path) or b"").decode("latin-1").split("\n")  # every byte survives the round trip
        for number in (finding.line for finding in suppressions if finding.path == path):
            lines[number - 1] = language.SUPPRESSION.sub("", lines[number - 1]).rstrip(" \t")
        overlay[path] = "\n".join(lines).encode("latin-1")
    commands = split.config.commands
    configured = [*filter(None, (commands.lint, commands.type))]
    folder = "" if configured else lab.runner.folder
    files = shlex.join(path.removeprefix(folder) for path in sorted(overlay))
    left = list(suppressions)
    for template in configured or lab.runner.linters():
        lab.bench.progress("Trying the checks without the new suppressions")
        command = template.replace("{files}", files)
        stripped = lab.command(split.new, command, overlay, folder)
        if not stripped.code:
            continue
        kept = lab.command(split.new, command, None, folder).output.splitlines()
        said = [line.strip() for line in stripped.output.splitlines() if line not in kept]
        for finding in list(left):
            name = finding.path.rpartition("/")[2]
            about = [line for line in said if name in line]
            # Some suppressions stand on the line above.
            places = [place for n in (finding.line, finding.line + 1) for place in (f"{name}:{n}:", f"{name}({n},")]
            exact = [line for line in about if any(place in line for place in places)]
            if exact or (about and sum(other.path == finding.path for other in suppressions) == 1):
                left.remove(finding)
                evidence = (*finding.evidence, ("hides", (exact or about)[0]))
                fact = f"`{command.rpartition(' -m ')[2]}` fails without this new suppression"
                yield Finding(finding.id, "needs-human", finding.path, finding.line, fact, evidence)
