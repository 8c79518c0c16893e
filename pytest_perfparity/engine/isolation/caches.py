"""Empties the `functools` caches through which one builder could reach the next."""

import gc
from collections import deque
from collections.abc import Iterable
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from pytest_perfparity.engine.isolation.holders import SlotsHolder
from pytest_perfparity.engine.isolation.user_modules import UserModules


class Caches:
    """The cached functions that were still empty when they were found."""

    def __init__(self, user_modules: UserModules) -> None:
        self._user_modules = user_modules
        self._functions: list[Any] = []
        #: The functions that return None, and so are cached only to run once.
        self._guards: set[Any] = set()
        #: The guards whose work may have been undone.
        self.undone_guards: set[Any] = set()

    def watch(self, functions: Iterable[Any]) -> None:
        self._functions.extend(functions)

    def clear(self, section_had_effects: bool) -> None:
        """Drop mutable results, and those that the user's code may have got from shared state."""
        for function in self._functions:
            if not function.cache_info().currsize:
                continue
            if mutable_results(function):
                function.cache_clear()
            elif self._user_modules.includes(function.__module__ or ""):
                self._clear_unless_guard(function, section_had_effects)

    def _clear_unless_guard(self, function: Any, section_had_effects: bool) -> None:
        """A guard may have registered something with a library that refuses a second time."""
        if not any(result is None for result in _results(function)):
            function.cache_clear()
        elif function not in self._guards:
            self._guards.add(function)
            if section_had_effects:
                self.undone_guards.add(function)

    def clear_guards(self) -> None:
        for function in self.undone_guards:
            function.cache_clear()
        self._guards -= self.undone_guards
        self.undone_guards.clear()


def mutable_results(function: Any) -> list[Any]:
    return [result for result in _results(function) if _is_mutable(result)]


def _results(function: Any) -> list[Any]:
    """Return the results that a `functools` cache holds, among some of its other parts.

    It has no public way to list them. A bounded cache refers to each result directly, and an
    unbounded one through its table, which is the last dict that it refers to besides its own.
    """
    referents = [item for item in gc.get_referents(function) if item is not vars(function)]
    tables = [item for item in referents if type(item) is dict]
    if not tables:
        return []
    candidates = [item for item in referents if item is not tables[-1]]
    candidates.extend(tables[-1].values())
    return candidates


def _is_mutable(value: Any) -> bool:
    cls = type(value)
    if issubclass(cls, tuple):
        return any(map(_is_mutable, value))
    if issubclass(cls, dict | list | set | deque):
        return True
    if issubclass(cls, type | FunctionType | ModuleType | Enum):
        return False
    return bool(cls.__dictoffset__) or SlotsHolder.fits(cls)
