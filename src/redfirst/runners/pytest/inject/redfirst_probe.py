"""The builtins that sabotaged code calls, and the record of which of them ran.

A switch is known by its number and a mutant on disk by its id. "+" before either says that it changed a value.
"""

from __future__ import annotations

import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

with open(os.environ["REDFIRST_ORDERS"], "rb") as _file:
    ORDERS: dict[str, Any] = marshal.loads(_file.read())

# Tests replace these with mocks and fake file systems.
_open, _write, _read, _close = os.open, os.write, os.pread, os.close

_hits: set[int | str] = set()
counts: dict[str, int] = {}  # how often each mutant on disk has run
_swaps: dict[int, tuple[Any, Any, object]] = {}  # by switch: a function, one of its defaults, and the value to swap in
_active = int(os.environ.get("REDFIRST_MUTANT", -1))
# Child processes report to the test process that started them through this file.
_relay = os.environ.get("REDFIRST_RELAY", "")
_relay_handle = -1
_relay_read = 0


def append(path: str, line: str) -> None:
    try:
        handle = _open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError:  # the test has used up its descriptors, or given up its rights
        return
    _write(handle, line.encode() + b"\n")
    _close(handle)


def _note(key: int | str) -> None:
    if key not in _hits:
        _hits.add(key)
        if _relay and _relay_handle < 0:
            append(_relay, ascii(key))


def _switch(key: int) -> bool:
    if key == _active or _active < 0:
        _note(key)
    return key == _active


def _ran(key: str) -> None:
    _note(key)
    counts[key] = counts.get(key, 0) + 1
    if counts[key] == 1:
        import json

        append(os.path.join(ORDERS["out"], "first-hits"), json.dumps(key))


def is_resizable(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return len(value) == 1 or any(item is None for item in value)
    if kind is list or kind is set or kind is frozenset:
        return len(value) > (kind is not list)
    return is_stream(value)


def is_stream(value: object) -> bool:
    return hasattr(type(value), "__next__") and type(value).__module__ in ("builtins", "itertools")


def _sized(value: object, key: int) -> object:
    """Tests that meet no sequence here need not meet the mutant that resizes it."""
    if _active < 0 and is_resizable(value):
        _note(f"+{key}")
    return value


def _changer(name: str) -> Any:
    def change(value: object, key: int | str) -> object:
        import redfirst_nearby

        other = getattr(redfirst_nearby, name)(value)
        if other is not value:
            (_ran if isinstance(key, str) else _note)(f"+{key}")
        return other

    return change


def _opposite(value: object, lines: list[int]) -> object:
    """Only the sort on these lines gets the reversed key. A loose check of the key itself would notice it."""
    import redfirst_nearby

    function = sys._getframe(1)
    caller = function.f_back
    while caller and caller.f_globals.get("__name__") == "heapq":
        caller = caller.f_back
    is_sort = caller and caller.f_globals is function.f_globals and caller.f_lineno in lines
    return redfirst_nearby.opposite(value) if is_sort else value


def _defaults(swaps: tuple[tuple[int, object, object], ...]) -> Any:
    def register(function: Any) -> Any:
        _swaps.update((key, (function, place, value)) for key, place, value in swaps if key != _active)
        return function

    return register


def _swap(key: int) -> None:
    if key in _swaps:
        function, place, value = _swaps[key]
        is_named = isinstance(place, str)
        defaults: Any = function.__kwdefaults__ if is_named else list(function.__defaults__)
        _swaps[key], defaults[place] = (function, place, defaults[place]), value
        if not is_named:
            function.__defaults__ = tuple(defaults)


def install() -> None:
    vars(builtins).update(
        __redfirst_on__=_switch,
        __redfirst_ran__=_ran,
        __redfirst_defaults__=_defaults,
        __redfirst_sized__=_sized,
        __redfirst_near__=_changer("near"),
        __redfirst_opposite__=_opposite,
        __redfirst_resized__=_changer("resized"),
    )
    os.register_at_fork(after_in_child=_become_child)


def _become_child() -> None:
    global _relay_handle
    _relay_handle = -1
    _hits.clear()
    vars(builtins)["__redfirst_on__"] = _switch


def lead() -> None:
    """Make this the process that runs the tests, and record every switch that they reach."""
    global _relay, _relay_handle, _relay_read
    _relay = os.environ["REDFIRST_RELAY"] = os.path.join(ORDERS["out"], f"relay-{os.getpid()}")
    _relay_handle, _relay_read = _open(_relay, os.O_RDONLY | os.O_CREAT | os.O_TRUNC, 0o600), 0
    vars(builtins)["__redfirst_on__"] = _hits.add  # returns None, and costs a third of a Python function


def owns(descriptor: int) -> bool:
    return descriptor == _relay_handle


def is_on(keys: list[int | str]) -> bool:
    return _active in keys


def turn_on(key: int) -> None:
    """Turn one switch on, or none if `key` is -1, here and in the processes that start from now on."""
    global _active
    _swap(_active)
    _swap(key)
    _active = key
    os.environ["REDFIRST_MUTANT"] = str(key)
    vars(builtins)["__redfirst_on__"] = _switch


def drain() -> list[int | str]:
    """What ran since the last call, here or in a child process."""
    global _relay_read
    found = set(_hits)
    _hits.difference_update(found)
    try:
        relayed = _read(_relay_handle, 1 << 16, _relay_read).rpartition(b"\n")[0]
    except OSError:  # the test closed every descriptor
        relayed = b""
    if relayed:
        import ast

        _relay_read += len(relayed) + 1
        found.update(ast.literal_eval(line) for line in relayed.decode().split("\n"))
    return list(found)
