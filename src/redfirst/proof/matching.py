"""Pair old branches with new ones. What is left over is changed on the new side, and lost on the old."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from redfirst.languages.base import MEMBER, STRICT, Branch, Code, Function, Mutant, Tokens, touches

Key = tuple[str, str]  # a path and a function's name
Target = tuple[str, Function, Branch]


class Matching:
    def __init__(
        self,
        old: Mapping[str, Code],
        new: Mapping[str, Code],
        renamed: Callable[[Tokens], Tokens],
        lines: Mapping[str, Sequence[range]],
    ) -> None:
        """The `old` functions have their new names. `lines` are the changed ones of each new file."""
        self._new: list[Target] = []  # no old branch accounts for them
        self.affected: list[tuple[Target, str]] = []  # as they were, but in another setting; with what is new in it
        self.travelled: list[tuple[str, str, Function]] = []  # with the path that it left and the one that it came to
        self._renamed = renamed
        self._lines = lines
        self._before, self._now = _by_key(old), _by_key(new)
        self._spare = {key: self._count(functions) for key, functions in self._before.items()}
        # A function that has left its file or class is the elder of one that comes to another under its name.
        left = {name: (path, name) for path, name in self._before if (path, name) not in self._now}
        self._left = {_method(name): key for name, key in left.items()} | left
        unmatched = [
            (path, function, branch)
            for (path, _), functions in self._now.items()
            for function in functions
            if not self._is_as_it_was(path, function)
            for branch in self._unmatched(path, function)
        ]
        self._credit_moves(sorted(unmatched, key=lambda one: (one[0], one[1].line, one[2].line)))
        self.changed = [target for target in self._new if matters(target[2])]

    def lost(self) -> Iterator[tuple[Target, Function]]:
        """The old branches that did something and have no successor that does, each with its function as it is now."""
        successors: dict[Key, list[Branch]] = {}
        helpers: dict[str, list[Branch]] = {}  # of the new functions, by the name that they are called by
        for path, function, branch in self._new:
            if branch is not function.branches[0] and places_of(branch):
                successors.setdefault((path, function.name), []).append(branch)
                if (path, function.name) not in self._before:
                    helpers.setdefault(function.name.rpartition(".")[2], []).append(branch)
        for key, spare in self._spare.items():
            if len(heirs := self._now.get(key, [])) != len(self._before[key]):
                continue
            for elder, heir in zip(self._before[key], heirs, strict=True):
                gone = [one for one in elder.branches if spare[self._renamed(one.tokens)] and places_of(one)]
                if not gone:
                    continue
                changed = [*successors.get(key, ()), *(it for name in set(heir.tokens) for it in helpers.get(name, ()))]
                arms = _without_successors([it for it in gone if it is not elder.branches[0]], changed)
                if gone[0] is elder.branches[0] and not any(map(matters, heir.branches)):
                    arms = gone[:1]
                yield from (((key[0], elder, branch), heir) for branch in arms if not branch.elsewhere)

    def _count(self, functions: Iterable[Function]) -> Counter[Tokens]:
        return Counter(self._renamed(branch.tokens) for function in functions for branch in function.branches)

    def _is_as_it_was(self, path: str, function: Function) -> bool:
        key, left = (path, function.name), self._left
        origin = key if key in self._before else left.get(function.name) or left.get(_method(function.name), key)
        same = [one for one in self._before.get(origin, []) if is_rewrite(self._renamed(one.tokens), function.tokens)]
        if same:
            self._spare[origin] -= self._count(same[:1])
            for name in (origin[1], _method(origin[1])) if origin != key else ():  # a second copy is new code
                if left.get(name) == origin:
                    del left[name]
            if origin[0] != path:
                self.travelled.append((origin[0], path, function))
        return bool(same)

    def _unmatched(self, path: str, function: Function) -> Iterator[Branch]:
        key = path, function.name
        olds, own = self._before.get(key, []), self._spare.get(key, Counter())
        was, now = variables_in(*(self._renamed(old.tokens) for old in olds)), variables_in(function.tokens)
        elders = [branch for old in olds for branch in old.branches]
        guards = {self._renamed(branch.guard) for branch in elders}
        earlier: dict[Tokens, set[Tokens]] = {}
        for branch in elders:
            earlier.setdefault(self._renamed(branch.tokens), set()).update(map(self._renamed, branch.after))
        # Of two equal branches, the untouched one is the old one.
        for branch in sorted(function.branches, key=lambda one: touches(self._lines[path], one.line, one.end)):
            tokens, why = branch.tokens, ""
            if not own[tokens]:
                tokens = next((old for old in own if own[old] and _loosened(old, tokens) == tokens), tokens)
            if not own[tokens] and branch is not function.branches[0]:
                tokens = _old_spelling(tokens, own, was, now - was)
                if kept := now.intersection(old.lstrip("$") for old, _ in _differences(tokens, branch.tokens)):
                    why = f"it now uses another variable for `{min(kept)}`"
            if not own[tokens]:
                yield branch
                continue
            own[tokens] -= 1
            if guards.intersection(branch.after) - earlier[tokens]:
                why = "it now comes after another arm"
            if why:
                self.affected.append(((path, function, branch), why))

    def _credit_moves(self, unmatched: list[Target]) -> None:
        donors: dict[Tokens, list[Key]] = {}
        for key, spare in self._spare.items():
            for tokens in spare.elements():
                donors.setdefault(tokens, []).append(key)
        for path, function, branch in unmatched:
            # An `else` or a bare `return` says too little to be recognised somewhere else.
            if donors.get(branch.tokens) and (branch is function.branches[0] or "else" not in branch.tokens[:1]):
                donor = donors[branch.tokens].pop()
                self._spare[donor][branch.tokens] -= 1
                if donor in self._now and (path, function.name) in self._before:  # neither extracted nor inlined
                    self.affected.append(((path, function, branch), f"it came here from {donor[1]}"))
            else:
                self._new.append((path, function, branch))


def matters(branch: Branch) -> bool:
    return bool(branch.knockouts) or branch.acts


def places_of(branch: Branch) -> list[Mutant]:
    """A test that reaches one of these runs the branch."""
    return branch.knockouts or branch.probes


def variables_in(*functions: Tokens) -> set[str]:
    return {token[1:] for tokens in functions for token in tokens if token.startswith("$")}


def is_rewrite(old: Tokens, new: Tokens) -> bool:
    return same_but_for_names(_loosened(old, new), new)


def same_but_for_names(old: Tokens, new: Tokens) -> bool:
    """Equal, or equal once local variables are renamed. A language marks a local with "$" where it is bound."""
    if len(old) != len(new):
        return False
    pairs, taken = set(_differences(old, new)), {token for mark, token in pairwise(("", *old)) if mark != MEMBER}
    names = {a[1:]: b[1:] for a, b in pairs if a.startswith("$") and b.startswith("$") and taken.isdisjoint((b, b[1:]))}
    if len(set(names.values())) < len(names):  # two variables have become one
        return False
    names |= {f"${a}": f"${b}" for a, b in names.items()}
    return tuple(token if mark == MEMBER else names.get(token, token) for mark, token in pairwise(("", *old))) == new


def _by_key(side: Mapping[str, Code]) -> dict[Key, list[Function]]:
    found: dict[Key, list[Function]] = {}  # overloads share a name
    for path, code in side.items():
        for function in code.functions:
            found.setdefault((path, function.name), []).append(function)
    return found


def _without_successors(gone: list[Branch], changed: list[Branch]) -> list[Branch]:
    """An edited arm keeps its guard or its body. If it keeps neither, only their number shows that one was lost."""
    if len(gone) <= len(changed):
        return []
    guards, bodies = {one.guard for one in changed}, {one.tokens[len(one.guard) :] for one in changed}
    return [one for one in gone if one.guard not in guards and one.tokens[len(one.guard) :] not in bodies]


def _method(name: str) -> str:
    """Without its class, and never the name of a plain function."""
    return name[name.find(".") :] if "." in name else name


def _old_spelling(tokens: Tokens, candidates: Counter[Tokens], before: set[str], added: set[str]) -> Tokens:
    """An old branch that differs only by having old locals where this one has new ones."""
    for old in (old for old, count in candidates.items() if count and added and len(old) == len(tokens)):
        if all(a.lstrip("$") in before and b.lstrip("$") in added for a, b in _differences(old, tokens)):
            return old
    return tokens


def _loosened(old: Tokens, new: Tokens) -> Tokens:
    """`old` without those of its STRICT marks that `new` has dropped."""
    if STRICT not in old:
        return old
    kept: list[str] = []
    for token in old:
        if token != STRICT or STRICT in new[len(kept) : len(kept) + 1]:
            kept.append(token)
    return tuple(kept)


def _differences(old: Tokens, new: Tokens) -> Iterator[tuple[str, str]]:
    """A member's name comes with its mark, so that it is not taken for a variable."""
    marks = (mark * (mark == MEMBER) for mark in ("", *old))
    return ((mark + a, mark + b) for mark, a, b in zip(marks, old, new, strict=False) if a != b)
