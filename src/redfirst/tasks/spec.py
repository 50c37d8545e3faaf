"""Read a task's spec, and say what keeps it from being approved."""

import graphlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct

from redfirst.model import Finding
from redfirst.policy.tasks import Criterion, Task
from redfirst.tasks import foreign
from redfirst.tasks.outline import Item, Section, outline, within

MAX_BYTES = 500_000
KEEP = re.compile(r"must not change|shall continue to", re.IGNORECASE)
PARTS = {
    "Context": "TODO: what exists today, and why it must change.",
    "Goal": "TODO: the outcome, in a sentence or two.",
    "Requirements": "1. TODO: one checkable statement each.\n2. Must not change: TODO",
    "Out of scope": "- TODO",
    "Design": "TODO: the approach.\n\nRejected: TODO: one alternative, and why not.",
    "Files to touch": "- TODO: one path or gitignore pattern an item, in backticks. Tests need no entry.",
    "Files not to touch": '- TODO: the same, or "None".',
    "Acceptance criteria": "- AC1: TODO: what a test can observe.\n- AC2: Must not change: TODO",
    "Plan": "1. TODO",
}
_PLACEHOLDER = re.compile(
    r"\bTBD\b|^\W*(TODO|FIXME)\b|\b(TODO|FIXME)\b(?=[:.)\]]|\W*$)"  # not a mention, as in "find TODO comments"
    r"|\?\?\?|(?i:\[needs clarification)|^(\.\.\.|…)$|^[<\[][^<>\[\]]{4,}[>\]]$"
    r"|(?i:\b(given|when|then)\W{0,3} \[[a-z ]+\](?![(\[]))"
)


class Spec(Struct):
    texts: dict[str, str] = {}  # by path
    criteria: list[Criterion] = []
    touch: list[str] = []
    avoid: list[str] = []
    needs: list[str] = []
    parts: dict[str, Spec] = {}  # of a split plan, by path, each after those that it depends on
    problems: list[Finding] = []

    def lacks(self, path: str, line: int, fact: str) -> None:
        self.problems.append(Finding("spec-incomplete", "refused", path, line, fact))


def template(title: str) -> str:
    return f"# {title}\n" + "".join(f"\n## {part}\n\n{hint}\n" for part, hint in PARTS.items())


def read_spec(root: Path, task: Task) -> Spec:
    plans = [file for file in (root / task.folder).glob("*") if file.name.lower() == "plan.md"]
    if plans and task.specs == [f"{task.folder}/spec.md"]:
        return _read_plan(root, task.folder, f"{task.folder}/{plans[0].name}")
    return read_files(root, task.specs, native=not task.papers)


def read_files(root: Path, paths: list[str], *, native: bool) -> Spec:
    spec = Spec()
    for path in paths:
        if not (sections := _load(spec, root, path)):
            continue
        by_key = {section.key: list(within(sections, section)) for section in reversed(sections)}
        spec.touch += _patterns(by_key.get("files to touch", []))
        spec.avoid += _patterns(by_key.get("files not to touch", []))
        depends = (part.text for one in sections for part in one.prose if re.match(r"(?i)\W*depends on", part.text))
        spec.needs += [name.lower() for text in depends for name in re.findall(r"(?i)task-\d+", text)]
        if native or "files to touch" in by_key:
            for line, fact in _native(spec, by_key):
                spec.lacks(path, line, fact)
        else:
            for text in (text.replace("**", "") for text in foreign.criteria(sections)):
                spec.criteria.append(Criterion(f"AC{len(spec.criteria) + 1}", text, bool(KEEP.search(text))))
    if paths and not (spec.criteria or spec.problems):
        spec.lacks(paths[0], 1, "No acceptance criteria were found in the form of spec-kit, OpenSpec or Kiro")
    return spec


def _load(spec: Spec, root: Path, path: str) -> list[Section]:
    file = root / path
    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 1000} kB")
        text = file.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")
    except (OSError, ValueError) as error:
        why = "it is not UTF-8 text" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
        spec.texts[path] = ""
        spec.lacks(path, 1, f"It cannot be read: {why}")
        return []
    spec.texts[path] = text
    sections = outline(text)
    for part in (part for section in sections for part in section.prose):
        if found := _PLACEHOLDER.search(re.sub(r"`[^`]*`", "code", part.text)):
            spec.lacks(path, part.line, f"A placeholder is left: {found[0][:60]}")
    return sections


def _native(spec: Spec, by_key: dict[str, list[Section]]) -> Iterator[tuple[int, str]]:
    whole = {}
    for part in PARTS:
        if not (sections := by_key.get(part.lower())):
            yield 1, f'The section "{part}" is missing'
        elif not any(section.prose or section.code for section in sections):
            yield sections[0].line, f'The section "{part}" is empty'
        else:
            whole[part] = sections
    if sections := whole.get("Requirements"):
        if not any(item.number or re.match(r"\W*[A-Z]*-?\d", item.text) for item in _items(sections)):
            yield sections[0].line, "The requirements are not numbered"
        if not KEEP.search(_words(sections)):
            yield sections[0].line, 'No requirement says what "Must not change"'
    if (sections := whole.get("Design")) and not re.search(r"(?i)\breject", _words(sections)):
        yield sections[0].line, 'The design names no "Rejected" alternative'
    if (sections := whole.get("Files to touch")) and not spec.touch:
        yield sections[0].line, "No file to touch is listed. Give one path an item, in backticks"
    if sections := whole.get("Acceptance criteria"):
        for at, item in enumerate(_items(sections), 1):
            found = re.match(r"(?i)(?:\[[ x]\] )?\W*AC-?(\d+)[*_:.) ]*", item.text)
            name = f"AC{int(found[1]) if found else at}"
            if any(criterion.id == name for criterion in spec.criteria):
                yield item.line, f"{name} is used twice"
            text = item.text[found.end() if found else 0 :]
            spec.criteria.append(Criterion(name, text, bool(KEEP.search(text))))
        if not spec.criteria:
            yield sections[0].line, "The acceptance criteria are not a list"


def _read_plan(root: Path, folder: str, plan: str) -> Spec:
    spec = Spec()
    _load(spec, root, plan)
    files = sorted(file for file in (root / folder).iterdir() if re.fullmatch(r"(?i)task-\d+\.md", file.name))
    paths = {file.stem.lower(): f"{folder}/{file.name}" for file in files}
    parts = {name: read_files(root, [path], native=True) for name, path in paths.items()}
    if not parts:
        spec.lacks(plan, 1, "The plan has no task-01.md beside it")
    for name, part in parts.items():
        spec.texts |= part.texts
        spec.problems += part.problems
        for unknown in sorted(set(part.needs) - parts.keys()):
            spec.lacks(paths[name], 1, f"It depends on {unknown}, which does not exist")
    try:
        order = graphlib.TopologicalSorter({name: part.needs for name, part in parts.items()}).static_order()
        spec.parts = {paths[name]: parts[name] for name in order if name in parts}
    except graphlib.CycleError as error:
        spec.lacks(plan, 1, f"Its tasks wait for each other: {' → '.join(error.args[1])}")
    return spec


def _items(sections: list[Section]) -> list[Item]:
    return [item for section in sections for item in section.items]


def _words(sections: list[Section]) -> str:
    return " ".join(text for one in sections for text in (one.title, *(part.text for part in one.prose)))


def _patterns(sections: list[Section]) -> list[str]:
    """The paths that each item starts with. What follows them is a remark."""
    found = []
    for item in _items(sections):
        lead = re.match(r"(`[^`]+`(,| and| )*)+", item.text)
        names = re.findall(r"`([^`]+)`", lead[0] if lead else item.text) or [item.text.partition(" ")[0].rstrip(":,")]
        found += [name for name in names if name.rstrip(".").lower() not in ("", "none", "nothing", "todo")]
    return [f"/{PurePosixPath(name)}" if name.startswith("./") else name for name in found]
