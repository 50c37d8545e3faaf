"""What an agent may read and write. One list of rules serves the before-tool hook and the tree check at stop."""

from redfirst.errors import ConfigError
from redfirst.policy.patterns import Patterns

TYPE_CHECKING = False  # `typing` is too slow for a hook to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    # hidden: no reads or writes. denied: no writes. own: redfirst's files. ask: only with the person's leave.
    # outside: no writes to any file that the patterns do not cover.
    Kind = Literal["hidden", "denied", "own", "ask", "outside"]

CONFIG_PATH = ".redfirst/config.toml"
READ_LISTS = (".readignore", ".explyt/tools/.readignore")
WRITE_LISTS = (".writeignore", ".explyt/tools/.writeignore")
OWN = ["/.redfirst/*", *(f"/{name}" for name in (*READ_LISTS, *WRITE_LISTS))]
# What agents are told decides no verdict, so they may change it with the person's leave.
CONTEXT = ["/.redfirst/rules/", "/.redfirst/skills/", "/.redfirst/agents/"]
ASK = [
    *("/.github/workflows/", "/.circleci/", "/.buildkite/", ".gitlab-ci.yml", "azure-pipelines.yml", "Jenkinsfile"),
    *("pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", ".coveragerc", "jest.config.*", "vitest.config.*"),
    *(".mocharc.*", "playwright.config.*", "**/.mvn/maven.config", "**/.config/nextest.toml"),
    *("*.lock", "*.lockfile", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum"),
]


class Rule:
    def __init__(self, kind: Kind, source: str, patterns: Patterns) -> None:
        self.kind = kind
        self._source = source
        self._patterns = patterns

    def why(self, path: str, folder: bool) -> str:
        """How it binds the path, as the end of a sentence, or ""."""
        pattern = self._patterns.match(path, folder=folder)
        if self.kind == "outside":
            return "" if pattern or folder else f"is outside {self._source}"
        return pattern and f"matches `{pattern}` in {self._source}"


class _Unreadable(Rule):
    def why(self, path: str, folder: bool) -> str:
        return f"is closed until the person has this mended: {self._source.rstrip('.')}"


class Scope:
    def __init__(
        self,
        read: Callable[[str], str],
        allow: list[str],
        ask: list[str],
        hook_files: list[str],
        *,
        ignore_case: bool = False,
    ) -> None:
        """`read` gives a file's text, from the work tree or from a snapshot."""

        def patterns(lines: list[str]) -> Patterns:
            return Patterns(lines, ignore_case=ignore_case)

        def from_file(kind: Kind, name: str) -> Rule:
            try:
                return Rule(kind, name, patterns(listed(read, name)))
            except ConfigError as error:
                return self.unreadable(kind, name, error)

        self.problems: dict[str, ConfigError] = {}  # of the lists that cannot be read
        own = [*OWN, *(f"!{folder}" for folder in CONTEXT)]
        # The first rule that binds a path decides. A task narrows the scope by putting in rules of its own.
        self.rules = [
            *(from_file("hidden", name) for name in READ_LISTS),
            Rule("own", "the gate's own files", patterns([*own, *(f"/{name}" for name in hook_files)])),
            *(from_file("denied", name) for name in WRITE_LISTS),
            *([Rule("outside", f"`scope.allow` in {CONFIG_PATH}", patterns(allow))] if allow else []),
            Rule("ask", "the paths to ask about first", patterns([*ASK, *CONTEXT, *ask])),
        ]

    def unreadable(self, kind: Kind, name: str, error: ConfigError) -> Rule:
        """Such a list may name any file, so it covers all but itself."""
        self.problems[name] = error
        return _Unreadable(kind, str(error), Patterns([]))

    def limit(self, path: str, *, folder: bool = False) -> tuple[Kind, str] | None:
        if path in self.problems:
            return "ask", f"needs mending ({self.problems[path]})"
        rules = [rule for rule in self.rules if rule.kind == "hidden"] if is_memory(path) else self.rules
        return next(((rule.kind, why) for rule in rules if (why := rule.why(path, folder))), None)


def listed(read: Callable[[str], str], name: str) -> list[str]:
    """A list that cannot be read must not pass for one that protects nothing."""
    if "\0" in (text := read(name)):
        raise ConfigError(f"{name} is not UTF-8 text. Save it as UTF-8")
    return text.replace("\r", "\n").split("\n")


def is_memory(path: str) -> bool:
    """A note for later chats is no part of the change, whatever the task."""
    return path.rpartition("/")[0] in (".redfirst/memory", ".explyt/memory") and path.endswith(".md")
