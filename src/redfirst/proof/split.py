"""Split a change into its code and its harness, and cross old with new."""

import re
from collections.abc import Callable
from functools import cached_property

from redfirst import runners
from redfirst.errors import RedfirstError
from redfirst.languages import SOURCE_SUFFIXES
from redfirst.model import Cell, Role
from redfirst.policy.config import CONFIG_PATH, Config, parse_config
from redfirst.policy.patterns import Patterns
from redfirst.repo.git import Repo
from redfirst.repo.trees import Change, Entry, Tree
from redfirst.runners.base import Runner, Workspace

_HARNESS = re.compile(
    r"(^|/)(tests|__tests__|__mocks__|__snapshots__|__fixtures__|test_?data|goldens?)/"
    r"|^(test|spec|fixtures|snapshots|expected|cassettes)/|[._](test|spec)\.\w+$|\.(snap(shot)?|ambr|golden)$"
)
_FOREIGN = r"(^|/)(migrations|_?vendor|third_party)/"
ASIDE = re.compile(
    r"^(docs?|examples?|samples?|demos?|playground|scripts|tools|ci|\.\w+)/|^(bench(marks?|es)?|perf(ormance)?)[/._]"
    rf"|^[^/]+\.(md|rst)$|^(typing|type)[_-]?(tests?|checks?|safety)/|{_FOREIGN}"
)


class Split:
    def __init__(self, repo: Repo, base: str, tree: str, policy: str = "") -> None:
        self.repo = repo
        self.old = Tree(repo, repo.resolve(f"{base}^{{tree}}"))
        self.new = Tree(repo, tree)
        self.policy = Tree(repo, policy) if policy else self.old
        self.changes: list[Change] = self.new.changes_since(self.old)
        if odd := next((change.path for change in self.changes if re.search("[\udc80-\udcff]", change.path)), None):
            raise RedfirstError(f"the name of {odd!a} is not UTF-8. Rename it, or add it to .gitignore")
        proposed = parse_config(self.new.read(CONFIG_PATH))
        # The base's policy judges. A first config is followed as to how to run, never as to what counts as a test.
        first = CONFIG_PATH not in self.old.entries and CONFIG_PATH not in self.policy.entries
        self.config = proposed if first else parse_config(self.policy.read(CONFIG_PATH))
        self._configured = [] if first else _configured_roles(self.config)
        self.runners = self._detect()
        self._imported: set[str] = set()
        self.roles = {change.path: self.role(change.path) for change in self.changes}
        self._imported = set(filter(self._is_imported, (change.path for change in self.changed("aside"))))
        self.roles |= dict.fromkeys(self._imported, "code")

    def role(self, path: str) -> Role:
        for role, matches in self._configured:
            if matches(path):
                return role
        if path in self._imported:
            return "code"
        for runner in self.runners:
            if path.startswith(runner.folder) and (known := runner.role(path)):
                return known
        inside = path.removeprefix(next((r.folder for r in self.runners if path.startswith(r.folder)), ""))
        return "harness" if _HARNESS.search(inside) else "aside" if ASIDE.search(inside) else "code"

    def has_configured_role(self, path: str) -> bool:
        return any(matches(path) for _, matches in self._configured)

    def could_steer(self, path: str) -> bool:
        """Whether the file is a test, or something that a runner would load unasked."""
        role = self.role(path)
        return role in ("runner", "mixed") or (role == "harness" and path.endswith(SOURCE_SUFFIXES))

    def changed(self, *roles: Role) -> list[Change]:
        return [change for change in self.changes if self.roles[change.path] in roles]

    def owners(self, path: str) -> list[Runner]:
        """The nearest project in the file's language, or for any other file, the nearest projects."""
        around = [runner for runner in self.runners if path.startswith(runner.folder)]
        native = [runner for runner in around if path.endswith(runner.suffixes) or runner.role(path)]
        return [runner for runner in native or around if runner.folder == (native or around)[0].folder]

    def affected(self) -> list[Runner]:
        """The projects that own a changed file, and those that depend on them. With no owner, all."""
        owned = [(change.path, self.owners(change.path)) for change in self.changes]
        telling = [owners for path, owners in owned if path.endswith(SOURCE_SUFFIXES) or self.roles[path] != "aside"]
        found = list(dict.fromkeys(runner for owners in telling for runner in owners))
        for runner in found:  # grows as it is read
            found += [other for other in self.runners if other not in found and other.depends_on(runner)]
        return [runner for runner in self.runners if runner in found or not found]

    def code_in(self, tree: Tree, path: str) -> str:
        """A file's text without its tests."""
        role = self.role(path)
        if role == "mixed" and path.endswith(SOURCE_SUFFIXES):
            return (self._blend(path, tree.read(path), None) or b"").decode(errors="replace")
        return "" if role == "harness" else tree.text(path)

    def concerns(self, runner: Runner, path: str) -> bool:
        """False for the source of another project, unless this one depends on it."""
        others = [owner for owner in self.owners(path) if owner is not runner and path.endswith(owner.suffixes)]
        return not others or runner in self.owners(path) or any(map(runner.depends_on, others))

    def trees_for(self, runner: Runner) -> dict[Cell, Tree]:
        """A project need not be replayed for a change to the tests of another."""
        edited = [*(change.path for change in self.changed("harness", "runner")), *self.mixed_with_new_harness]
        if any(self.concerns(runner, path) for path in edited):
            return self.trees
        return {"baseline": self.old, "red": self.old, "replay": self.new, "green": self.new}

    @cached_property
    def trees(self) -> dict[Cell, Tree]:
        new_harness: dict[str, Entry | bytes | None] = {}
        old_harness: dict[str, Entry | bytes | None] = {}
        for change in self.changed("harness", "runner"):
            new_harness[change.path], old_harness[change.path] = change.new, change.old
        for path in self.mixed_with_new_harness:
            old, new = self.old.read(path), self.new.read(path)
            new_harness[path], old_harness[path] = self._blend(path, old, new), self._blend(path, new, old)
        red, replay = self.old.edited(new_harness), self.new.edited(old_harness)
        return {"baseline": self.old, "red": red, "replay": replay, "green": self.new}

    @cached_property
    def mixed_with_new_harness(self) -> list[str]:
        paths = (change.path for change in self.changed("mixed"))
        return [p for p in paths if self._blend(p, self.new.read(p), self.old.read(p)) != self.new.read(p)]

    def _is_imported(self, path: str) -> bool:
        """What the product imports is part of it, in whichever folder."""
        if self.has_configured_role(path) or re.search(_FOREIGN, path):
            return False
        users = (user for runner in self.runners if path.startswith(runner.folder) for user in runner.importers(path))
        return any(self.role(user) == "code" for user in users)

    def _blend(self, path: str, code: bytes | None, harness: bytes | None) -> bytes | None:
        runner = next(r for r in self.runners if path.startswith(r.folder) and r.role(path))
        return runner.blend(path, code, harness)

    def _detect(self) -> list[Runner]:
        commands = self.config.commands
        workspace = Workspace(self.old, self.new, self.repo.work_trees(), commands.test, self.config.python)
        found = runners.detect(workspace)
        if commands.junit or "{junit}" in commands.test:
            from redfirst.runners.command import CommandRunner

            return [CommandRunner(workspace, commands.junit, found)]
        return found


def _configured_roles(config: Config) -> list[tuple[Role, Callable[[str], str]]]:
    roles: dict[Role, list[str]] = {"code": config.roles.code, "harness": config.roles.harness}
    roles["aside"] = config.roles.aside
    return [(role, Patterns(patterns).match) for role, patterns in roles.items() if patterns]
