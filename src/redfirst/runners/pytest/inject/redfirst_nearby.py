"""Wrong values of the right type and sign. A check of the type, the truth or a loose bound lets them through.

Each function returns the very object that it was given when it has nothing to offer.
"""

from __future__ import annotations

import copy
import datetime
import enum
import numbers
import pathlib
import string
import types
from collections.abc import Iterable, Iterator
from typing import Any

from redfirst_probe import is_resizable, is_stream

_DEPTH = 4
_PLAIN = string.ascii_lowercase + string.ascii_uppercase + string.digits
_SHIFTED = "".join(part[1:] + part[0] for part in (string.ascii_lowercase, string.ascii_uppercase, string.digits))
_TEXT = str.maketrans(_PLAIN, _SHIFTED)
_BYTES = bytes.maketrans(_PLAIN.encode(), _SHIFTED.encode())


def near(value: Any) -> Any:
    other = _near(value, _DEPTH)
    # Nothing is near a function or a handle. None at least shows whether a test uses it.
    return None if other is value and value is not NotImplemented else other


def resized(value: Any) -> Any:
    """A sequence with one item more or fewer, for tests that count; or a tuple with its gaps filled."""
    if not is_resizable(value):
        return value
    if is_stream(value):
        return (item for at, item in enumerate(value) if at)
    if len(value) == 1:
        return value * 2
    if type(value) is tuple:
        return tuple("x" if item is None else item for item in value)
    return value[:-1] if type(value) is list else value - {min(value, key=repr)}


def opposite(key: Any) -> Any:
    """A sort key that compares the other way round. A `__lt__` written in Python might choke on it."""
    return _Opposite(key) if isinstance(type(key).__lt__, types.WrapperDescriptorType) else key


class _Opposite:
    """The key's other branches give plain values, so it meets those too."""

    def __init__(self, key: Any) -> None:
        self.key = key

    def __lt__(self, other: Any) -> Any:
        return _plain(other) < self.key

    def __gt__(self, other: Any) -> Any:
        return self.key < _plain(other)

    def __eq__(self, other: object) -> Any:
        return self.key == _plain(other)

    def __hash__(self) -> int:
        return hash(self.key)

    def __neg__(self) -> _Opposite:
        return _Opposite(-self.key)


def _plain(key: Any) -> Any:
    return key.key if isinstance(key, _Opposite) else key


def _near(value: Any, depth: int) -> Any:
    try:
        return _change(value, depth - 1) if depth else value
    except Exception:  # an object may refuse to be copied or rebuilt in any way it likes
        return value


def _change(value: Any, depth: int) -> Any:
    kind = type(value)
    if value is None or isinstance(value, type):
        return value
    if isinstance(value, bool):
        return not value
    if isinstance(value, enum.Enum):
        members = list(type(value))
        return members[(members.index(value) + 1) % len(members)]
    if isinstance(value, float):
        return kind(value * 1.5 if value * 1.5 != value and value == value else 0.5)
    if isinstance(value, numbers.Number) or hasattr(value, "__array_ufunc__"):
        return _as(kind, _step(value))
    if isinstance(value, str):
        return _as(kind, text if (text := str.translate(value, _TEXT)) != value else value + "x")
    if isinstance(value, (bytes, bytearray)):
        return kind(data if (data := value.translate(_BYTES)) != value else value + b"x")
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=1, seconds=1)
    if isinstance(value, datetime.time):
        return value.replace(minute=(value.minute + 1) % 60)
    if isinstance(value, pathlib.PurePath):
        return value.with_name(f"x{value.name}")
    if isinstance(value, (list, tuple, set, frozenset)):
        items = [_near(item, depth) for item in value] or ["x"]
        if value and all(new is old for new, old in zip(items, value)):
            items = [None] * len(items) if depth == _DEPTH - 1 else items
            if all(new is old for new, old in zip(items, value)):
                return value
        return kind(*items) if hasattr(value, "_fields") else kind(items)
    if isinstance(value, dict):
        other = copy.copy(value)
        other.update({key: _near(item, depth) for key, item in value.items()})
        if all(other[key] is item for key, item in value.items()):
            other.update(dict.fromkeys(value, "x") or {"x": "x"})
        return other
    if any((base.__module__, base.__name__) == ("django.db.models.query", "QuerySet") for base in kind.__mro__):
        return _other_rows(value)
    if is_stream(value):
        return _near_items(value, depth) if depth == _DEPTH - 1 else value
    return value if callable(value) or kind.__module__ == "builtins" else _with_near_fields(value, depth)


def _near_items(stream: Iterable[Any], depth: int) -> Iterator[Any]:
    is_empty = True
    for item in stream:
        is_empty = False
        yield _near(item, depth)
    if is_empty:
        yield "x"


def _other_rows(rows: Any) -> Any:
    """A Django query's fields are only its recipe, and a change to them may change no row."""
    if rows.query.is_sliced or rows.query.combinator:
        return rows[1:]
    first = rows.values_list("pk", flat=True).first()
    return type(rows)(rows.model, using=rows.db) if first is None else rows.exclude(pk=first)


def _step(value: Any) -> Any:
    return value - 1 if isinstance(value, numbers.Real) and value < 0 else value + 1


def _as(kind: type, value: Any) -> Any:
    try:
        return value if type(value) is kind or hasattr(value, "__array_ufunc__") else kind(value)
    except Exception:
        return value


def _with_near_fields(value: Any, depth: int) -> Any:
    slots = [name for base in type(value).__mro__ for name in getattr(base, "__slots__", ())]
    fields = {**getattr(value, "__dict__", {}), **{name: getattr(value, name, None) for name in slots}}
    data = ((name, item) for name, item in fields.items() if name[:2] != "__")  # not `__doc__` and the like
    changed = {name: other for name, item in data if (other := _near(item, depth)) is not item}
    if not changed or (other := copy.copy(value)) is value:
        return value
    for name, item in changed.items():
        object.__setattr__(other, name, item)
    return other
