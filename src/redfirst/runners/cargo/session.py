"""The calls of cargo for one attempt at a job."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from redfirst import process
from redfirst.runners.base import Cause, Job, Result, Run, tail
from redfirst.runners.cargo import output
from redfirst.runners.cargo.options import options
from redfirst.runners.cargo.targets import DOC, Target, read_targets
from redfirst.runners.compiled.board import Place
from redfirst.runners.compiled.runner import MAX_CRASHES, Attempt

Watch = Callable[[Job, list[str], dict[str, str]], process.Done]


class Session:
    def __init__(self, job: Job, folder: str, scope: list[str], args: list[str], env: dict[str, str]) -> None:
        self._job, self._folder, self._options = job, folder, options(args)
        self.cwd, self.env = job.checkout.root / folder, env
        self.tried = Attempt(Run([]))
        self.only_lints = False  # every compile error is a lint that the project denies
        self.programs: dict[str, list[str]] = {}  # the tests that each ran
        asked = job.execute(["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"], self.cwd, env)
        self.tried.run.code, self.tried.run.output = asked.code, tail(asked.output, job) if asked.code else ""
        self.targets = [
            target
            for target in read_targets(asked.output, job.checkout.root)
            if target.folder in scope and target.package["name"] not in self._options.excluded
        ]

    def command(self, selection: Sequence[str], only: Target | None = None) -> list[str]:
        """The packages stay the same from call to call, or their features would differ and all be built again."""
        packages = dict.fromkeys(target.spec for target in ([only] if only else self.targets))
        return ["cargo", "test", *(f"--package={one}" for one in packages), *self._options.build, *selection]

    def having(self, tests: Sequence[str]) -> list[Target]:
        plain = [test for test in tests if f"::{DOC}" not in test]
        return [t for t in self.targets if t.tested and any(next(t.names(test), None) is not None for test in plain)]

    def build(self, selection: Sequence[str], only: Target | None = None) -> str:
        """Returns the first error."""
        job = self._job
        done = job.execute([*self.command(selection, only), "--no-run", "--message-format=json"], self.cwd, self.env)
        errors: list[dict[str, Any]] = []
        others: list[dict[str, Any]] = []  # with no place in the source, such as the linker's
        for message in output.messages(done.output):
            if message.get("executable") and message["profile"]["test"]:
                source = os.path.relpath(message["target"]["src_path"], job.checkout.root)
                for target in (target for target in self.targets if target.source == source):
                    target.program = Path(message["executable"])
            elif message.get("message", {}).get("level") == "error":
                (errors if message["message"]["spans"] else others).append(message["message"])
        hard = [error for error in errors if not re.match(r"[a-z]", (error["code"] or {}).get("code", ""))]
        self.only_lints, errors = bool(errors and not hard), hard or errors
        places = [self._place(error) for error in errors]
        self.tried.errors += places
        if not done.code:
            return ""
        said = output.without_messages(done.output)
        self.tried.run.code, self.tried.run.output = done.code, tail(said, job)
        if errors:
            return f"{places[0].path}:{places[0].line}: {errors[0]['message']}"
        return " ".join(tail(others[0]["rendered"] if others else said[said.find("error") :], job).split())[:500]

    def run(self, watch: Watch, *, give_up: Callable[[], bool]) -> None:
        """`give_up` is asked when the build fails."""
        tests = self._job.tests
        targets = [target for target in self.targets if target.tested] if tests is None else self.having(tests)
        selection = self._options.targets if tests is None else [*dict.fromkeys(t.flags for t in targets)]
        flags = [word for one in selection for word in ([one] if isinstance(one, str) else one)]
        filters = self._options.filters if tests is None else self._filters(targets, tests)
        if self.targets and (targets or tests is None):
            if flags == ["--doc"] or not self.build(flags):
                self._test(watch, flags, filters)
            elif give_up():
                return
            else:
                self._one_by_one(watch, targets, filters)
        examples = [test for test in tests or () if f"::{DOC}" in test or self._holds(test, b"```")]
        if examples and any(target.documented for target in self.targets):
            self._test(watch, ["--doc"], [self.doc_filter(test) for test in examples])

    def doc_filter(self, test: str) -> str:
        """A filter can hold no space, so it may take in some more."""
        path, _, item = test.partition(f"::{DOC}")
        return item.partition(" ")[0] or path.removeprefix(self._folder)

    def keyed(self, result: Result, target: Target | None) -> Result:
        if example := output.DOC_TEST.fullmatch(result.test):
            path = os.path.normpath(self._folder + example[1])
            result.test, result.line = f"{path}::{DOC}{example[2]}", int(example[3])
            result.seconds += 0.2  # each is a build
        elif target:
            result.test = target.key(result.test)
            result.source, result.line = target.function(result.test)
        return result

    def _filters(self, targets: list[Target], tests: Sequence[str]) -> list[str]:
        kept = [word for word in self._options.filters if word in ("--include-ignored", "--test-threads=1")]
        if any("::" not in test or test.endswith("::") for test in tests):
            return kept
        return [*kept, "--exact", *(name for target in targets for test in tests for name in target.names(test))]

    def _one_by_one(self, watch: Watch, targets: list[Target], filters: list[str]) -> None:
        """cargo runs nothing if one program does not build, and the others still have something to say."""
        broken: dict[str, str] = {}
        for target in targets:
            if error := broken.get(target.folder) or self.build(target.flags, target):
                if target.needs_features and "requires the features" in error:
                    continue
                paths = [path for path in target.files.values() if path == target.source or self._holds(path, b"test]")]
                self.tried.run.results += (Result(path, "", "failed", "load", error) for path in paths)
                broken |= {target.folder: error} if "(lib) due to" in self.tried.run.output else {}
            else:
                self._test(watch, target.flags, filters, target)
        for target in self.targets if self._job.tests is None and not self._options.targets else ():
            if target.documented and target.folder not in broken:
                self._test(watch, ["--doc"], filters, target)

    def _test(
        self, watch: Watch, selection: Sequence[str], filters: list[str], only: Target | None = None, crashes: int = 0
    ) -> None:
        job, run = self._job, self.tried.run
        done = watch(job, [*self.command(selection, only), "--no-fail-fast", "--", *filters], self.env)
        run.code, run.output = run.code or done.code, run.output or tail(done.output, job)
        for section in output.sections(done.output):
            target = next((t for t in self.targets if t.program and t.program.name == section.program), None)
            # Only when tests run one at a time is the last one named the one that did it.
            cause: Cause = "" if not crashes else "timeout" if done.timed_out else "exception"
            results = list(output.results(section.text, cause))
            names = [result.test for result in results]
            if target and not section.is_standard:  # `harness = false`: the program is one test
                failed = done.timed_out or "error: test failed" in section.text
                results = [Result("", "", "failed" if failed else "passed", "exception" if failed else "")]
            for result in (self.keyed(result, target) for result in results):
                known = self.programs.setdefault(section.program, [])
                result.row = str(known.count(result.test) + 1) if result.test in known else ""
                known.append(result.test)
                run.results.append(result)
            if section.crashed and target and crashes < MAX_CRASHES and cause != "timeout" and (names or not crashes):
                others = [word for word in filters if not word.startswith("--test-threads") and word != "--exact"]
                again = ["--test-threads=1", "--exact", *others, *(f"--skip={name}" for name in names)]
                self._test(watch, target.flags, again, target, crashes + 1)
            elif section.crashed:
                run.finished = False
        run.finished &= not done.timed_out

    def _holds(self, path: str, text: bytes) -> bool:
        file = self._job.checkout.root / path
        return "::" not in path and file.is_file() and text in file.read_bytes()

    def _place(self, error: dict[str, Any]) -> Place:
        # A value is used after a move if the branch that moved it no longer returns.
        moves = [span for span in error["spans"] if re.search(r"moved (here|due)", span["label"] or "")]
        span = next(iter(moves or (span for span in error["spans"] if span["is_primary"])), error["spans"][0])
        while span["expansion"]:
            span = span["expansion"]["span"]
        path = os.path.relpath(self.cwd / span["file_name"], self._job.checkout.root)
        before = span["text"][0]["text"][: span["column_start"] - 1] if span["text"] else ""
        return Place(path, span["line_start"], len(before.encode()) + 1, "statements" if moves else "")
