"""Run some tests a second time at the end. A mutant that then runs less often has a result that something keeps."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any

import pytest
import redfirst_probe


class Repeats:
    def __init__(self, session: pytest.Session, items: list[pytest.Item], emit: Callable[..., None]) -> None:
        self._emit = emit
        self._first: Counter[str] | None = None
        self._left = len(items)
        # In the same session, since a cache may live in one of its fixtures.
        session.items += map(_repeat, items)
        session.config.pluginmanager.register(self, "redfirst-repeats")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        is_repeat = hasattr(item, "redfirst_repeat")
        if is_repeat and self._first is None:
            self._first = Counter(redfirst_probe.counts)
        yield
        self._left -= is_repeat
        if is_repeat:
            first = self._first if self._first and not self._left and not item.session.testsfailed else {}
            self._emit("steady", mutants=[key for key in first if redfirst_probe.counts[key] >= 2 * first[key]])


def _repeat(item: Any) -> Any:
    """A copy, since pytest would not tear an item down before that same item."""
    twin = copy.copy(item)
    twin.redfirst_repeat = True
    if hasattr(twin, "_initrequest"):
        twin._initrequest()
    return twin
