"""Markdown with frontmatter, as people write it. Hooks load this: keep imports light.

YAML parsers reject `globs: *.ts` and `description: Use when: x`, and cut `fix #12` short, so the flat keys that
rules, skills and memories use are read here.
"""

import json
import os

from redfirst.errors import ConfigError

TEAM = ".redfirst"


class Page:
    def __init__(self, text: str) -> None:
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self.keys: dict[str, list[str]] = {}  # each key's lines as written, by its folded name
        self.body = "\n".join(lines).strip()
        while self._take_head(self.body.split("\n")):  # some tools write the block twice
            pass

    def _take_head(self, lines: list[str]) -> bool:
        if lines[0].rstrip() != "---":
            return False
        end = next((at for at, line in enumerate(lines) if at and line.rstrip() == "---"), 0)
        if not (end or self.keys):
            raise ValueError("its frontmatter has no closing `---`")
        found: dict[str, list[str]] = {}
        current: list[str] = []
        for line in lines[1:end]:
            if "\x1b" in line:
                raise ValueError("its frontmatter holds a terminal's colour codes")
            key, colon, _ = line.partition(":")
            if colon and line[0] not in " \t-#":
                current = found[fold(key)] = [line]
            elif not line.startswith("#"):
                current.append(line)
        if self.keys and found.keys().isdisjoint(self.keys):
            return False
        self.keys = found | self.keys
        self.body = "\n".join(lines[end + 1 :]).strip()
        return True

    def text(self, key: str) -> str:
        """On one line."""
        first, *rest = self._lines(key)
        value = " ".join(" ".join(rest if first.rstrip("+-") in (">", "|") else [first, *rest]).split())
        return "" if value in ("null", "~") else _unquote(value)

    def word(self, key: str) -> str:
        """One of a fixed set, so a `#` can only begin a comment."""
        return self.text(key).partition(" #")[0].strip().lower()

    def items(self, key: str) -> list[str]:
        """From a block list, a flow list, or words joined by commas."""
        lines = [_uncomment(line) for line in self._lines(key) if not line.startswith("#")]
        value = ",".join(line.removeprefix("- ") for line in lines if line.rstrip("+-") not in ("", ">", "|"))
        if value.startswith("[") and value.endswith("]"):
            value = value[1:-1]
        return [item for part in _split(value) if (item := part.strip().strip("\"'").strip()) not in ("", "null")]

    def written(self, fields: dict[str, object], body: str) -> str:
        """With these fields set, and the other keys as they were."""
        changed = {fold(key): [f"{key}: {json.dumps(value, ensure_ascii=False)}"] for key, value in fields.items()}
        head = "".join(f"{line}\n" for lines in (self.keys | changed).values() for line in lines)
        return f"---\n{head}---\n\n" * bool(head) + f"{body}\n"

    def _lines(self, key: str) -> list[str]:
        first, *rest = self.keys.get(fold(key), [""])
        return [line.strip() for line in (first.partition(":")[2], *rest)]


def compose(fields: dict[str, object], body: str) -> str:
    return Page("").written(fields, body)


def fold(key: str) -> str:
    return key.strip("\"' \t").lower().replace("_", "").replace("-", "")


def read(path: str, limit: int = 1) -> str:
    """Empty if there is no such file. The limit is in MB."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limit * 10**6:
                raise ConfigError(f"{path} is over {limit} MB")
            text = file.read().decode().removeprefix("\ufeff")
    except FileNotFoundError, NotADirectoryError:
        return ""
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8")
    return text


def load(path: str) -> Page:
    try:
        return Page(read(path))
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error


def listing(folder: str, top: str = "") -> list[str]:
    """The Markdown files in and below a folder. A link out of `top` could bring a private file into a prompt."""
    found = []
    for inside, _, names in os.walk(folder):
        if not top or is_within(inside, top):
            paths = [f"{inside}/{name}" for name in names if name.lower().endswith((".md", ".mdc")) and name[0] != "."]
            found += [path for path in paths if not (top and os.path.islink(path)) or is_within(path, top)]
    return sorted(found)


def is_within(path: str, top: str) -> bool:
    return f"{os.path.realpath(path)}/".startswith(f"{top}/")


def personal_folder() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "redfirst")


def settings(path: str, defaults: dict[str, object]) -> dict[str, object]:
    """A small JSON file of ours. Each value has the type of its default, and a list holds text."""
    try:
        given = json.loads(read(path).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(given, dict) or given.pop("version", 1) != 1:
        raise ConfigError(f'{path} must be an object with "version": 1')
    for key, value in given.items():
        if key not in defaults:
            raise ConfigError(f"{path}: unknown key `{key}`. The keys are {', '.join(defaults)}")
        if type(value) is not type(defaults[key]) or (type(value) is list and not all(type(v) is str for v in value)):
            wanted = "a list of strings" if defaults[key] == [] else "true or false"
            raise ConfigError(f"{path}: `{key}` must be {wanted}")
    return defaults | given


def choices(folder: str) -> dict[str, list[str]]:
    """`skip` names what is not wanted, as in `skill:onboard`. `notes` go into AGENTS.md."""
    return settings(f"{folder}/context.json", {"skip": [], "notes": []})  # type: ignore[return-value]


def _unquote(value: str) -> str:
    bare = _uncomment(value)
    if len(bare) < 2 or bare[0] != bare[-1] or bare[0] not in "\"'":
        return value
    if bare[0] == "'":
        return bare[1:-1].replace("''", "'")
    try:
        return " ".join(str(json.loads(bare)).split())
    except ValueError:
        return bare[1:-1]


def _uncomment(value: str) -> str:
    quoted = value.rfind(value[0]) if value.startswith(("'", '"')) else 0
    return value[:quoted] + value[quoted:].partition(" #")[0].rstrip()


def _split(value: str) -> list[str]:
    """At the commas outside braces."""
    parts: list[str] = []
    for piece in value.split(","):
        if parts and parts[-1].count("{") > parts[-1].count("}"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts
