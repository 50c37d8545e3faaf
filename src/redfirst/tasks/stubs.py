"""While the tests are written, the code may gain empty stubs and nothing else."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import takewhile

from redfirst.languages.base import Function, Tokens
from redfirst.model import Finding
from redfirst.proof.code_change import CodeChange
from redfirst.proof.split import Split

# All the words that it takes to return nothing much, or to say "not implemented".
_IDLE = re.compile(
    r"return|throw|new|panic|todo|TODO|unimplemented|NotImplemented|None|null|nil|undefined|[Tt]rue|[Ff]alse"
    r"|Ok|[Dd]efault|Optional|Collections|List|Set|Map|of|empty(List|Set|Map)?|\w*(Error|Exception)"
)
_OPERATION = re.compile(r"(?i)<(bin|compare|bool|ifexp|ternary|conditional)")


def beyond_stubs(split: Split, code: CodeChange, is_paper: Callable[[str], bool]) -> Iterator[Finding]:
    for change in split.changed("code", "aside", "mixed"):
        path = change.path
        if is_paper(path):
            continue
        if path in code.new:
            faults = list(_faults(code, path))
        elif change.new and (split.roles[path] == "mixed" or not (change.old or split.new.read(path))):
            faults = []  # a manifest that gains a test dependency, or an empty file
        else:
            faults = [(1, "It was deleted" if not change.new else "It changed, and it is neither a test nor a stub")]
        yield from (Finding("not-a-stub", "refused", path, line, fact) for line, fact in faults)


def _faults(code: CodeChange, path: str) -> Iterator[tuple[int, str]]:
    old, new = code.old[path], code.new[path]
    for function in new.functions:
        namesakes = [one for one in old.functions if one.name == function.name]
        if any(one.tokens == function.tokens or _only_gains_parameters(one, function) for one in namesakes):
            continue
        overloaded = sum(one.name == function.name for one in new.functions) > len(namesakes)
        if namesakes and not overloaded:
            yield function.line, f"{function.name} was changed"
        elif not _is_stub(function):
            yield function.line, f"{function.name} is more than an empty stub"
    names = {function.name for function in new.functions}
    yield from ((1, f"{function.name} was removed") for function in old.functions if function.name not in names)
    owners = {name.rpartition(".")[0] for name in (*names, *new.names)}
    for name, tokens in old.names.items():
        if name not in owners and new.names.get(name) != tokens:
            yield 1, f"{name} was changed"


def _is_stub(function: Function) -> bool:
    return len(function.branches) <= 1 and all(_is_idle(t) for branch in function.branches for t in branch.tokens)


def _is_idle(token: str) -> bool:
    word = token.lstrip("$")
    return bool(_IDLE.fullmatch(word)) if word.isidentifier() else not _OPERATION.match(word)


def _only_gains_parameters(old: Function, new: Function) -> bool:
    """A body's tokens start with the default values, if its language has them."""

    def parted(tokens: Tokens) -> tuple[Counter[str], Tokens]:
        defaults = list(takewhile(lambda token: not token.startswith("<") and _is_idle(token), tokens))
        return Counter(defaults), tokens[len(defaults) :]

    if not old.branches or [b.tokens for b in old.branches[1:]] != [b.tokens for b in new.branches[1:]]:
        return False
    (had, body), (has, now) = parted(old.branches[0].tokens), parted(new.branches[0].tokens if new.branches else ())
    return body == now and had <= has
