"""Tell code that is only put another way from code that says something new.

Such code may still behave differently, so it is never proven without a test. It is only not refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from redfirst.languages.base import GLUE, MEMBER, Branch, Code, Function, Tokens
from redfirst.proof.matching import variables_in

_BOUND = re.compile(r"(\.?\b\w+) *(?::[\w .,|\[\]]{1,80})?=(?!=)|\b(?:def|class|as) (\w+)")
_HANDING_OVER = ("<Call>", ")", "<Return>", "return")  # what a helper adds, however it is cut out
_LIKE_EQUALITY = {"<Is>": "<Eq>", "<IsNot>": "<NotEq>"}
_ELDERS = 20  # tried for one branch


class CodeSide:
    """The changed code before or after, with what only this side has."""

    def __init__(self, files: Mapping[str, Code], text: str, other_text: str) -> None:
        self._files = files
        self.functions = {(path, one.name): one for path, code in files.items() for one in code.functions}
        others = {spelled for word in re.findall(r"\.?\w+", other_text) for spelled in (word, word.lstrip("."))}
        self.own_names = {name.lstrip(".") for found in _BOUND.findall(text) for name in set(found) - others}
        self._helpers = {name: one for one in self.functions.values() if (name := _leaf(one)) not in others}

    def helpers_of(self, function: Function) -> list[Function]:
        """Once for each call."""
        return [self._helpers[token] for token in function.tokens if token in self._helpers]

    def in_full(self, freed: set[str]) -> Iterator[tuple[Branch, Tokens, Tokens, Tokens]]:
        """Each branch with plainer spellings: imports in full, `freed` methods without `self`, and `==` for `is`."""
        for (path, _), function in self.functions.items():
            imports = self._files[path].imports
            for branch in function.branches:
                marked = pairwise(("", *branch.tokens))
                names = (imports.get(token, [token]) if mark != MEMBER else [token] for mark, token in marked)
                yield (
                    branch,
                    tuple(chain.from_iterable(names)),
                    _without_self(branch.as_statement or branch.tokens, freed),
                    tuple(_LIKE_EQUALITY.get(token, token) for token in branch.tokens),
                )

    def parts(self) -> Iterator[tuple[Branch, _Part]]:
        for function in self.functions.values():
            variables = variables_in(function.tokens)
            yield from ((branch, _Part(branch.tokens, function, variables)) for branch in function.branches)

    def unnamed(self, part: _Part) -> Tokens:
        """With a blank for each variable, and for each name that only this side has."""
        marked = pairwise(("", *(token.lstrip("$") for token in part.tokens)))
        return tuple(
            "" if name in self.own_names or (mark != MEMBER and name in part.variables) else name
            for mark, name in marked
        )


class _Part(NamedTuple):
    tokens: Tokens
    function: Function
    variables: set[str]  # of the whole function

    def key(self) -> Tokens:
        return tuple(sorted(_words(self.tokens, self.variables).elements()))


def rearranged(old: CodeSide, new: CodeSide) -> Iterator[Branch]:
    """The branches of a function that says nothing new, and those that say just what a lost branch did."""
    gone = Counter(part.tokens for _, part in old.parts()) - Counter(part.tokens for _, part in new.parts())
    for key in old.functions.keys() & new.functions.keys():
        before, after = old.functions[key], new.functions[key]
        inlined, extracted = old.helpers_of(before), new.helpers_of(after)
        if (inlined or extracted) and _with_helpers(before, inlined) == _with_helpers(after, extracted):
            yield from (branch for part in (after, *extracted) for branch in part.branches)
        elif (
            _is_renamed(_whole(before), _whole(after), old, new)
            or _says_the_same(_whole(before), _whole(after))
            or _drops_a_platform(before, after)
        ):
            yield from after.branches
        else:
            lost = [branch.tokens for branch in before.branches[1:] if gone[branch.tokens]][:_ELDERS]
            yield from (branch for branch in after.branches[1:] if any(_is_turned(branch.tokens, it) for it in lost))
    yield from _like_a_lost_branch(old, new, gone)
    yield from _spelled_another_way(old, new, gone)


def _like_a_lost_branch(old: CodeSide, new: CodeSide, gone: Counter[Tokens]) -> Iterator[Branch]:
    """With the same words in the same function, or with other names in any."""
    by_words: dict[Tokens, list[_Part]] = {}
    by_form: dict[Tokens, list[_Part]] = {}
    for _, part in old.parts():
        if gone[part.tokens] and len(words := part.key()) > 2:
            by_words.setdefault((part.function.name, *words), []).append(part)
            by_form.setdefault(old.unnamed(part), []).append(part)
    for branch, part in new.parts():
        worded = by_words.get((part.function.name, *part.key()), [])[:_ELDERS]
        formed = by_form.get(new.unnamed(part), [])[:_ELDERS]
        if any(_says_the_same(it, part) for it in worded) or any(_is_renamed(it, part, old, new) for it in formed):
            yield branch


def _spelled_another_way(old: CodeSide, new: CodeSide, gone: Counter[Tokens]) -> Iterator[Branch]:
    rehomed = {name for _, name in old.functions} ^ {name for _, name in new.functions}
    freed = {name for name in rehomed if "." not in name} & {name.partition(".")[2] for name in rehomed}
    lost = {tokens for branch, *spellings in old.in_full(freed) if gone[branch.tokens] for tokens in spellings}
    return (branch for branch, *spellings in new.in_full(freed) if not lost.isdisjoint(spellings))


def _is_turned(one: Tokens, other: Tokens) -> bool:
    """The same statements, as an `else` on one side and under a condition on the other."""
    plain, guarded = (one, other) if one[:1] == ("else",) else (other, one)
    return plain[:1] == ("else",) and len(plain) > 3 and guarded[1 - len(plain) :] == plain[1:]


def _without_self(tokens: Tokens, functions: set[str]) -> Tokens:
    """These are methods on one side and plain functions on the other."""
    kept: list[str] = []
    for token in tokens:
        if token in functions and kept[-2:] in (["self", MEMBER], ["cls", MEMBER]):
            del kept[-3:]
        kept.append(token)
    return tuple(kept)


def _says_the_same(old: _Part, new: _Part) -> bool:
    """Variables may come and go. A new one may stand for what was spelled out several times."""
    passing = old.variables ^ new.variables
    was, now = _words(old.tokens, passing), _words(new.tokens, passing)
    may_go = was.keys() if new.variables - old.variables else _bindings(old.tokens) - _bindings(new.tokens)
    adds_nothing = now.keys() == was.keys() and now <= was and all(word in may_go for word in was - now)
    # With the same shape, one thing stands in another's place, and that is meant to matter.
    return (adds_nothing and _shape(old.tokens) != _shape(new.tokens)) or _splits_a_variable(old, new)


def _splits_a_variable(old: _Part, new: _Part) -> bool:
    """A name that served two purposes gives one of them to a new name."""
    if len(old.tokens) != len(new.tokens):
        return False
    pairs = {(a, b) for a, b in zip(old.tokens, new.tokens, strict=True) if a != b}
    added = new.variables - old.variables
    return bool(pairs) and all(
        (f"${a.lstrip('$')}", f"${b.lstrip('$')}") in pairs and b.lstrip("$") in added for a, b in pairs
    )


def _drops_a_platform(before: Function, after: Function) -> bool:
    """Branches for elsewhere go, and nothing comes."""
    was, now = (sum(branch.elsewhere for branch in function.branches) for function in (before, after))
    return now < was and _words(after.tokens, ()) <= _words(before.tokens, ())


def _is_renamed(before: _Part, after: _Part, old: CodeSide, new: CodeSide) -> bool:
    """The same, but that names which are defined no more give way to newly defined ones, one for one.

    In another function every variable is a new one.
    """
    if len(before.tokens) != len(after.tokens):
        return False
    stays = before.variables & after.variables if before.function.name == after.function.name else set()
    lost, found = before.variables - stays, after.variables - stays
    pairs = {(a.lstrip("$"), b.lstrip("$")) for a, b in zip(before.tokens, after.tokens, strict=True)}
    names = [(a, b) for a, b in pairs if a != b]
    return len(dict(names)) == len(names) and all(
        (a in lost and b in found) or (a in old.own_names and b in new.own_names) for a, b in names
    )


def _with_helpers(function: Function, helpers: list[Function]) -> Counter[str]:
    words = sum((_words(one.tokens, variables_in(one.tokens)) for one in (function, *helpers)), Counter[str]())
    calls = (word for one in helpers for word in (_leaf(one), *[MEMBER] * ("." in one.name)))
    left = words - Counter(calls)
    return Counter({word: count for word, count in left.items() if word not in _HANDING_OVER})


def _words(tokens: Tokens, variables: Collection[str]) -> Counter[str]:
    """Operators, literals and names, in no order."""
    named = (token for mark, token in pairwise(("", *tokens)) if mark == MEMBER or token not in variables)
    return Counter(token for token in named if not (GLUE.fullmatch(token) or token[:1] == "$"))


def _bindings(tokens: Tokens) -> Counter[str]:
    return Counter(token[1:] for token in tokens if token.startswith("$"))


def _shape(tokens: Tokens) -> Counter[str]:
    """What holds the words together, but not which place a parameter has or where a block ends."""
    glue = (token for token in tokens if GLUE.fullmatch(token) and not token.startswith("<takes_"))
    return Counter(re.sub(r"^(\d+=\w+|<\d+>)$", "", token) for token in glue)


def _whole(function: Function) -> _Part:
    return _Part(function.tokens, function, variables_in(function.tokens))


def _leaf(function: Function) -> str:
    return function.name.rpartition(".")[2]
