"""What a change did to the code: what it renamed or moved, and which branches now behave differently."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from keyword import iskeyword

from msgspec.structs import replace

from redfirst.languages import MAX_SOURCE_BYTES, SOURCE_SUFFIXES, language_of
from redfirst.languages.base import (
    FIELD,
    Branch,
    Code,
    Function,
    Moves,
    Mutant,
    Tokens,
    Unparsable,
    touches,
)
from redfirst.model import Finding
from redfirst.proof.dependents import dependents
from redfirst.proof.likeness import Likeness
from redfirst.proof.matching import Matching, Target, matters, same_but_for_names
from redfirst.proof.rearranged import CodeSide, rearranged
from redfirst.proof.split import Split
from redfirst.repo.trees import Change, Tree

# What a tool writes of its own output, as against prose about something that is generated.
GENERATED = re.compile(
    rb"@generated|DO NOT EDIT|(?im:(this (\w+ ){1,3}|^[ \t]*[#/*\"'!<-]+[ \t]*(\w+ )?)"
    rb"(auto\w*[- ]?)?generated( automatically)?( (by|from|with|using|file|code)\b|[^\w ]| \W))"
)
_NO_CODE = re.compile(rb"\s*($|#|//|/?\*)")


class CodeChange:
    def __init__(self, split: Split) -> None:
        self._split = split
        self.old: dict[str, Code] = {}
        self.new: dict[str, Code] = {}
        self.unread: list[Change] = []  # source that cannot be taken apart
        self.notes: list[Finding] = []
        self.generated: list[str] = []
        self._texts: tuple[list[bytes], list[bytes]] = [], []  # of the files that were read, before and after
        self._lines = {change.path: [hunk.new for hunk in change.hunks] for change in split.changes}
        changes = [c for c in split.changed("code", "aside", "mixed") if c.path.lower().endswith(SOURCE_SUFFIXES)]
        changes = [change for change in changes if is_read(split, change)]
        for tree in (split.old, split.new):
            tree.read_all(change.path for change in changes)
        for change in changes:
            self._read(change, split.old, split.new)

    def _read(self, change: Change, old: Tree, new: Tree) -> None:
        path = change.path
        before, after = old.read(path) or b"", new.read(path) or b""
        language = language_of(path)
        # The base decides for a file that it has, so that a new header cannot excuse it.
        if GENERATED.search((before or after)[:400]):
            self.generated.append(path)
        elif not language or len(after) > MAX_SOURCE_BYTES:
            self.unread.append(change)
        else:
            old_lines, new_lines = map(_up_to_code, change.surroundings(), (before, after), strict=True)
            try:
                self.new[path] = _only_on(self._lines[path], language.read_code(path, after, new_lines))
            except Unparsable as error:
                self.unread.append(change)
                self.notes.append(unparsable(path, error))
                return
            self._texts[0].append(before)
            self._texts[1].append(after)
            try:
                self.old[path] = language.read_code(path, before, old_lines)
            except Unparsable:
                self.old[path] = Code()
            if not change.new:
                del self.new[path]

    @cached_property
    def moves(self) -> Moves:
        old, new = _definitions(self.old), _definitions(self.new)
        gone = {key: tokens for key, tokens in old.items() if key not in new}
        come = {key: tokens for key, tokens in new.items() if key not in old}
        old_names, new_names = ({_leaf(key) for key in side} for side in (old, new))
        by_name = {key.partition("::")[2]: key for key in come}
        by_letters = {_letters(key): key for key in come}
        likeness = Likeness({key: tokens for key, tokens in come.items() if _leaf(key) not in old_names})
        moves = Moves()
        for key, tokens in gone.items():
            path, _, name = key.partition("::")
            heir = by_name.get(name) or by_letters.get(_letters(key))
            heir = heir or next((found for found, _ in likeness.alike(tokens, 0.7)), None)
            if not heir and _is_alias(name, tokens) and name not in new_names:
                moves.names[name] = tokens[0]
            if heir and _leaf(key) not in new_names and _is_found_alike(_leaf(key), _leaf(heir)):
                moves.names[_leaf(key)] = _leaf(heir)
            if heir and not heir.startswith(f"{path}::"):
                moves.symbols[path, name] = heir.partition("::")[0]
        for key in old.keys() & new.keys():
            if old[key] != new[key] and same_but_for_names(old[key], new[key]):
                pairs = zip(old[key], new[key], strict=True)
                moves.keywords |= {a[1:]: b[1:] for a, b in pairs if a != b and a.startswith("$")}
        for path in self.old.keys() - self.new.keys():
            targets = Counter(target for (origin, _), target in moves.symbols.items() if origin == path)
            if targets:
                moves.files[path] = targets.most_common(1)[0][0]
        return moves

    @cached_property
    def matching(self) -> Matching:
        return Matching(self._old_by_new_names, self.new, self._renamed, self._lines)

    @cached_property
    def branches(self) -> list[Target]:
        """Those that may behave differently. One that only moved, or uses a new name, is not among them."""
        changed = [(path, one, self._with_inner_knockouts(path, one, it)) for path, one, it in self.matching.changed]
        return [*changed, *(target for target, _ in self._affected.values())]

    def why_affected(self, path: str, branch: Branch) -> str:
        """For a branch that is as it was, what has changed around it."""
        found = self._affected.get((path, branch.line, branch.tokens))
        return found[1] if found else ""

    @cached_property
    def _affected(self) -> dict[tuple[str, int, Tokens], tuple[Target, str]]:
        changed = {(path, branch.line, branch.tokens) for path, _, branch in self.matching.changed}
        every = [*self.matching.affected, *dependents(self._split, self.old, self.new, self.moves, self.matching)]
        found = {(path, it.line, it.tokens): ((path, one, it), why) for (path, one, it), why in every if matters(it)}
        return {key: value for key, value in found.items() if key not in changed}

    def is_rearranged(self, branch: Branch) -> bool:
        return id(branch) in self._rearranged

    @cached_property
    def _rearranged(self) -> set[int]:
        before, after = (b"\n".join(texts).decode(errors="replace") for texts in self._texts)
        sides = CodeSide(self._old_by_new_names, before, after), CodeSide(self.new, after, before)
        return set(map(id, rearranged(*sides)))

    @cached_property
    def fine_mutants(self) -> list[Mutant]:
        changed = {id(function): function for _, function, _ in self.matching.changed}
        outside = (mutant for code in self.new.values() for mutant in code.mutants)
        return [*(mutant for function in changed.values() for mutant in function.mutants), *outside]

    def _with_inner_knockouts(self, path: str, function: Function, branch: Branch) -> Branch:
        """If its own result was not edited, a branch changed for what is nested in it, so a kill in there pins it."""
        if not branch.knockouts or touches(self._lines[path], *branch.knockouts[0].span[::2]):
            return branch
        inner = (b for b in function.branches if b is not branch and branch.line <= b.line and b.end <= branch.end)
        ways = [*branch.knockouts, *(other.knockouts[0] for other in inner if other.knockouts)]
        branch.knockouts = list(dict.fromkeys(ways))[:12]
        return branch

    def changed_values(self) -> Iterator[tuple[str, list[str]]]:
        """The constants and tables of each file that are new or different. No knock-out covers them."""
        anywhere = {self._renamed(tokens) for code in self.old.values() for tokens in code.names.values()}
        for path, code in self.new.items():
            owners = {name.rpartition(".")[0] for name in code.defined()}
            before = {name: {self._renamed(tokens)} for name, tokens in self.old[path].names.items()}
            changed = (n for n, it in code.names.items() if it not in before.get(n, anywhere) and FIELD not in it[:1])
            if names := [name for name in changed if name not in owners and not name.startswith("__")]:
                yield path, names

    def changed_rest(self) -> Iterator[tuple[str, list[str]]]:
        """The same for all else outside functions, with what was removed. A class's head counts if the class stays."""
        for path, new in self.new.items():
            old, one_sided = self.old[path], self.old[path].names.keys() ^ new.names.keys()
            was, now = ({self._renamed(tuple(it.value.split())): it.text for it in side.rest} for side in (old, new))
            texts = [now[it] for it in now if it not in was] or [was[it] for it in was if it not in now]
            if texts := [text for text in dict.fromkeys(texts) if text not in one_sided]:
                yield path, texts

    @cached_property
    def _old_by_new_names(self) -> dict[str, Code]:
        """So that a function which is renamed and edited is still compared with what it was."""

        def renamed(function: Function) -> Function:
            return replace(function, name=".".join(self._renamed(tuple(function.name.split(".")))))

        return {path: replace(code, functions=[*map(renamed, code.functions)]) for path, code in self.old.items()}

    def _renamed(self, tokens: Tokens) -> Tokens:
        names = self.moves.names
        return tuple(names.get(token, token) for token in tokens) if names else tokens


def is_read(split: Split, change: Change) -> bool:
    """Deleted vendored code, examples and scripts can be large, and nothing is learnt from them."""
    return bool(change.new) or split.roles[change.path] != "aside"


def unparsable(path: str, error: Unparsable) -> Finding:
    return Finding("unparsable", "note", path, error.line, f"This file could not be parsed: {error}")


def _up_to_code(surroundings: list[range], content: bytes) -> list[range]:
    """Each reaches over blank lines and comments, since the function that it belongs to may lie beyond them."""
    lines = content.split(b"\n")
    code = [-1, *(number for number, line in enumerate(lines, 1) if not _NO_CODE.match(line)), len(lines) + 2]
    return [range(code[bisect_right(code, it.start) - 1], code[bisect_left(code, it[-1])] + 1) for it in surroundings]


def _only_on(lines: list[range], code: Code) -> Code:
    holders: list[Code | Function] = [code, *code.functions]
    for holder in holders:
        holder.mutants = [mutant for mutant in holder.mutants if touches(lines, mutant.line, mutant.span[2])]
    return code


def _definitions(side: dict[str, Code]) -> dict[str, Tokens]:
    def each(code: Code) -> Iterator[tuple[str, Tokens]]:
        yield from code.names.items()
        yield from ((function.name, function.tokens) for function in code.functions)

    return {f"{path}::{name}": tokens for path, code in side.items() for name, tokens in each(code)}


def _leaf(key: str) -> str:
    return re.split(r"[.:]", key)[-1]


def _letters(key: str) -> str:
    """The same for `addUp`, `add_up` and `_add_up`."""
    return key.replace("_", "").lower()


def _is_alias(name: str, value: Tokens) -> bool:
    return "." not in name and len(value) == 1 and value[0].isidentifier() and not iskeyword(value[0])


def _is_found_alike(old: str, new: str) -> bool:
    """Python calls a `__name__` by itself, and hides a `__name` from other classes."""
    return not new.startswith("__") or (old.startswith("__") and not new.endswith("__"))
