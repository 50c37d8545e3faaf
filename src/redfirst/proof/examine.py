"""Read a change, audit it, and have each affected project prove it."""

from redfirst.errors import RunnerError
from redfirst.languages.base import shorten
from redfirst.model import ChangedFile, Report
from redfirst.proof.audit import audit_change
from redfirst.proof.code_change import CodeChange
from redfirst.proof.harness_change import HarnessChange
from redfirst.proof.size import require_readable_size
from redfirst.proof.split import Split
from redfirst.repo.trees import SUBMODULE


class Examination:
    def __init__(self, split: Split, report: Report) -> None:
        require_readable_size(split)
        self.split = split
        self.code = CodeChange(split)
        self.harness = HarnessChange(split, self.code.moves)
        report.files = [ChangedFile(path, role) for path, role in split.roles.items()]
        report.findings = audit_change(split, self.code, self.harness)
        unread = [change.path for change in self.code.unread if change.new and split.roles[change.path] == "code"]
        report.unchecked += (
            f"{path}: redfirst cannot read it, so it had no audit and no knock-outs" for path in unread
        )
        report.unchecked += (f"{path}: generated" for path in self.code.generated)
        report.unchecked += (f"{c.path}: a submodule" for c in split.changes if c.new and c.new.mode == SUBMODULE)

    def require_runners(self, report: Report) -> None:
        split = self.split
        if not split.runners:
            raise RunnerError(
                "no test runner was found. Add tests, or set `commands.test` in .redfirst/config.toml to a command"
                " that writes JUnit XML to {junit}"
            )
        for path in sorted({path for path, _, _ in self.code.branches if split.role(path) != "aside"}):
            if not split.owners(path):
                raise RunnerError(f"{path} changed, and no test runner was found for it")
        outside: dict[str, list[str]] = {}
        for path, names in (*self.code.changed_values(), *self.code.changed_rest()):
            outside[path] = list(dict.fromkeys([*outside.get(path, ()), *names]))
        for path, names in sorted(outside.items()):
            if split.roles[path] != "aside":
                report.unchecked.append(
                    f"{path}: no knock-out covers {shorten(', '.join(names))}, outside any function"
                )
        if not split.changes:
            report.unchecked.append("Nothing differs from the base. To judge commits, pass --base")
