"""Find the code that a change did not touch, but which uses a name that is now gone or stands for something else."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from redfirst.languages import MAX_SOURCE_BYTES, language_of, module_name, without_suffix
from redfirst.languages.base import MEMBER, Code, Function, Moves, Tokens, Unparsable, is_within
from redfirst.proof.matching import Matching, Target, matters, variables_in
from redfirst.proof.split import Split

_PARAMETER = re.compile(r"\d+=(\w+)")


class _Stale(NamedTuple):
    name: str
    why: str
    home: str  # the file in which it changed
    owner: str = ""  # the function whose variable or parameter it was, or a member's class with a dot after it
    exported: bool = False


def dependents(
    split: Split, old: Mapping[str, Code], new: Mapping[str, Code], moves: Moves, matching: Matching
) -> Iterator[tuple[Target, str]]:
    """Each such branch, with what happened to the name."""
    stale = [*_repointed(old, new, moves), *_gone(split, old, new), *_left_behind(old, new, matching)]
    holders = split.new.grep(sorted({one.name for one in stale if one.exported}), words=True)
    by_file: dict[str, list[_Stale]] = {}
    for one in stale:
        for path in {one.home, *(holders.get(one.name, ()) if one.exported else ())}:
            if language_of(path) is language_of(one.home) and split.role(path) in ("code", "mixed"):
                by_file.setdefault(path, []).append(one)
    for path, content in sorted(split.new.read_all(by_file).items()):
        word = re.compile(rb"\b(%s)\b" % b"|".join(re.escape(one.name.encode()) for one in by_file[path]))
        lines = [range(at, at + 1) for at, line in enumerate(content.split(b"\n"), 1) if word.search(line)]
        if lines and len(content) <= MAX_SOURCE_BYTES and (language := language_of(path)):
            with contextlib.suppress(Unparsable):
                yield from _users(path, language.read_code(path, content, lines), by_file[path])


def _users(path: str, code: Code, stale: list[_Stale]) -> Iterator[tuple[Target, str]]:
    by_name: dict[str, list[_Stale]] = {}
    for one in stale:
        by_name.setdefault(one.name, []).append(one)
    variables = {function.name: variables_in(function.tokens) for function in code.functions}
    for function in code.functions:
        parts = function.name.split(".")
        local = {name for at in range(len(parts)) for name in variables.get(".".join(parts[: at + 1]), ())}
        for branch in filter(matters, function.branches):
            tokens = ("", "", *branch.tokens)
            for at, name in enumerate(branch.tokens):
                owner = tokens[at] if tokens[at + 1] == MEMBER else None
                for one in by_name.get(name, ()) if owner is not None or name not in local else ():
                    if _is_use(one, owner, path, code, function, branch.tokens):
                        yield (path, function, branch), f"it uses `{name}`, which {one.why}"


def _is_use(stale: _Stale, owner: str | None, path: str, code: Code, function: Function, tokens: Tokens) -> bool:
    """`owner` is what the name is a member of, if of anything."""
    if stale.owner.endswith("."):
        return owner in ("self", "this", "cls") and function.name.startswith(stale.owner)
    if stale.owner and owner == "<keyword>":
        return stale.owner.removesuffix(".__init__").rpartition(".")[2] in tokens
    if stale.owner or path == stale.home:
        return owner is None and path == stale.home and stale.owner in ("", function.name)
    source = code.imports.get(stale.name if owner is None else owner, ())
    if module_name(stale.home) not in source or (owner is None and stale.name not in source):
        return False
    packages = [word for word in source[: source.index(module_name(stale.home))] if word.isidentifier()]
    return f"/{without_suffix(stale.home)}".endswith("/".join(["", *packages, module_name(stale.home)]))


def _gone(split: Split, old: Mapping[str, Code], new: Mapping[str, Code]) -> Iterator[_Stale]:
    # A module may change its suffix, or become a package.
    by_stem = {without_suffix(path): code for path, code in new.items()}
    members = {name.rpartition(".")[2] for code in new.values() for name in code.defined()}
    for path, before in ((path, code) for path, code in old.items() if code.late):
        after = new.get(path) or by_stem.get(without_suffix(path), Code())
        bound = _bound(after)
        defined = before.defined() - after.defined()
        for name in sorted(defined | (before.imports.keys() - after.imports.keys())):
            owner, _, leaf = name.rpartition(".")
            if not owner and bound.isdisjoint((name, "*")):
                yield _Stale(name, "is gone", path, exported=name in defined)
            elif (
                owner and leaf not in members and not re.search(rf"\.{re.escape(leaf)}(:.*)? = ", split.new.text(path))
            ):
                yield _Stale(leaf, "is gone", path, f"{owner}.")
        heirs = {function.name: function for function in after.functions}
        for elder in (function for function in before.functions if function.name in heirs):
            lost = variables_in(elder.tokens) - variables_in(heirs[elder.name].tokens) - bound
            parameters = _parameters(elder) - _parameters(heirs[elder.name])
            yield from (_Stale(it, "is gone", path, elder.name, it in parameters) for it in sorted(lost))


def _left_behind(old: Mapping[str, Code], new: Mapping[str, Code], matching: Matching) -> Iterator[_Stale]:
    """What a function found in the file that it has left, and does not find in its new one."""
    for origin, path, function in matching.travelled:
        if old[origin].late and "*" not in new[path].imports:
            missing = _bound(old[origin]).intersection(function.tokens) - _bound(new[path])
            yield from (_Stale(name, f"stayed in {origin}", path, function.name) for name in sorted(missing))


def _repointed(old: Mapping[str, Code], new: Mapping[str, Code], moves: Moves) -> Iterator[_Stale]:
    moved = {name for _, name in moves.symbols} | moves.names.keys() | set(map(module_name, moves.files))
    moved.add("typing")  # what it has that code can use is only another name for something
    modules: dict[str, list[Code]] = {}
    for path, code in (*old.items(), *new.items()):
        modules.setdefault(module_name(path), []).append(code)
    for path in sorted(old.keys() & new.keys()):
        for name, was in old[path].imports.items():
            now = new[path].imports.get(name, was)
            # `collections.Mapping` is within `collections.abc.Mapping`, and a relative import within the absolute one.
            if not (is_within(was, now) or is_within(now, was) or moved.intersection(was)):
                # One of the two sources only hands on what the other has.
                relays = (code for word in {*was, *now} for code in modules.get(word, ()))
                if not any(
                    is_within(it, one) for code in relays if (it := code.imports.get(name)) for one in (was, now)
                ):
                    yield _Stale(name, "now comes from elsewhere", path)


def _bound(code: Code) -> set[str]:
    return {*code.bound, *code.imports, *code.defined()}


def _parameters(function: Function) -> set[str]:
    tokens: Iterable[str] = function.branches[0].tokens if function.branches else ()
    return {found[1] for token in tokens if (found := _PARAMETER.fullmatch(token))}
