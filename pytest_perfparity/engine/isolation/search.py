"""Finds the mutable objects that are reachable from the user's modules."""

import gc
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache, partial
from types import CellType, FunctionType, MappingProxyType, MethodType, ModuleType, NoneType
from typing import Any

from pytest_perfparity.engine.isolation.caches import mutable_results
from pytest_perfparity.engine.isolation.holders import (
    CellHolder,
    ClassHolder,
    DictHolder,
    Holder,
    InstanceHolder,
    ItemsHolder,
    ModuleHolder,
    SlotsHolder,
)
from pytest_perfparity.engine.isolation.libraries import AttributeHolder, LibraryUse
from pytest_perfparity.engine.isolation.opaque_holders import ArrayHolder, ContextVarHolder
from pytest_perfparity.engine.isolation.user_modules import UserModules

#: Every watched value is compared around every build, so their number is limited.
MAX_VALUES = 200_000

# Instances of these packages' classes are configs. Other foreign objects, such as loggers and
# connections, are left alone, because resetting them would break them.
_CONFIG_PACKAGES = frozenset(
    {"argparse", "collections", "easydict", "fiddle", "ml_collections", "omegaconf", "types"}
)
_SCALAR_TYPES = frozenset({NoneType, bool, int, float, str, bytes})
_CACHED_FUNCTION = type(lru_cache(print))
# Python and its libraries keep their own records under these names.
_BOOKKEEPING = frozenset(
    {"__annotations__", "__builtins__", "__dataclass_fields__", "__path__", "__all__"}
)

#: An object, and the name by which the search reached it.
_Found = tuple[Any, str]


@dataclass
class FoundState:
    holders: list[Holder] = field(default_factory=list)
    #: The `functools` caches that are still empty.
    caches: list[Any] = field(default_factory=list)


class StateSearch:
    """Searches breadth first, so that the limit leaves out only the most deeply nested values."""

    def __init__(self, user_modules: UserModules) -> None:
        self._user_modules = user_modules
        # It holds the objects too, so that no other object can get one of these ids.
        self._seen: dict[int, Any] = {id(sys.modules): sys.modules}
        #: The id of each library object with the name of each attribute that has a holder.
        self._seen_attributes: set[tuple[int, str]] = set()
        self._is_searched: dict[type, bool] = {}
        self._value_count = 0
        self.builder_ids: set[int] = set()
        #: The name of the first object that was left out because of `MAX_VALUES`.
        self.cut_off_at: str | None = None

    def search(self, roots: Iterable[_Found]) -> FoundState:
        """Return the state that is reachable from these objects and was not found before."""
        found = FoundState()
        queue = deque(roots)
        while queue:
            value, name = queue.popleft()
            if type(value) in _SCALAR_TYPES or id(value) in self._seen:
                continue
            if self._value_count > MAX_VALUES:
                self.cut_off_at = self.cut_off_at or name
                break
            self._seen[id(value)] = value

            if type(value) is _CACHED_FUNCTION and value.cache_info().currsize == 0:
                found.caches.append(value)
            holders = list(self._holders_of(value, name))
            if self._is_user_function(value):
                library_use = LibraryUse(value, self._user_modules)
                holders.extend(self._holders_of_assigned_attributes(library_use))
                queue.extend(library_use.values)
                queue.extend(_parts_of_function(value))
            for holder in holders:
                found.holders.append(holder)
                self._value_count += len(holder.saved)
                queue.extend(_members(holder))
            queue.extend(self._fixed_parts_of(value, name))
        return found

    def _holders_of(self, value: Any, name: str) -> Iterator[Holder]:
        """Yield a holder for each part of the object that can be changed in place."""
        cls = type(value)
        if cls is ModuleType:
            if self._user_modules.includes(value.__name__):
                yield ModuleHolder(value, self.builder_ids)
            return
        if issubclass(cls, type):
            if self._is_user_class(value) and not issubclass(value, Enum):
                yield ClassHolder(value, f"{value.__module__}.{value.__qualname__}")
            return
        if cls is CellType:
            yield CellHolder(value, name)
            return
        if issubclass(cls, threading.local):
            attributes = threading.local.__getattribute__(value, "__dict__")
            yield DictHolder(attributes, name, holds_attributes=True)
            return

        if ArrayHolder.fits(value):
            yield ArrayHolder(value, name)
        elif ContextVarHolder.fits(value):
            yield ContextVarHolder(value, name)
        elif issubclass(cls, dict):
            yield DictHolder(value, name)
        elif issubclass(cls, list | set | deque):
            yield ItemsHolder(value, name)
        if self._has_searched_attributes(cls):
            if cls.__dictoffset__:
                yield InstanceHolder(value, name)
            if SlotsHolder.fits(cls):
                yield SlotsHolder(value, name)

    def _holders_of_assigned_attributes(self, library_use: LibraryUse) -> Iterator[Holder]:
        owners = [owner for owner in library_use.owners if owner.takes_attributes]
        if not owners:
            return
        for attribute in sorted(library_use.assigned_attributes()):
            for owner in owners:
                if (id(owner.value), attribute) not in self._seen_attributes:
                    self._seen_attributes.add((id(owner.value), attribute))
                    yield AttributeHolder(owner, attribute)

    def _fixed_parts_of(self, value: Any, name: str) -> Iterator[_Found]:
        """Yield the objects that this one refers to, and that cannot be swapped for others."""
        cls = type(value)
        if issubclass(cls, tuple):
            for index, item in enumerate(tuple.__iter__(value)):
                yield item, f"{name}[{index}]"
        elif cls is MappingProxyType:
            for mapping in gc.get_referents(value):
                yield mapping, name
        elif issubclass(cls, type) and issubclass(value, Enum) and self._is_user_class(value):
            for member_name, member in value.__members__.items():
                yield member._value_, f"{name}.{member_name}.value"
        elif cls is partial:
            yield from ((part, name) for part in (value.func, value.args, value.keywords))
        elif cls is MethodType:
            yield value.__self__, name
        elif cls in (staticmethod, classmethod):
            yield value.__func__, name
        elif cls is _CACHED_FUNCTION:
            yield value.__wrapped__, name
            for result in mutable_results(value):
                yield result, f"the cached result of {name}"

    def _has_searched_attributes(self, cls: type) -> bool:
        if cls not in self._is_searched:
            is_data = self._is_user_class(cls) or _is_config_class(cls)
            self._is_searched[cls] = is_data and not issubclass(cls, Enum)
        return self._is_searched[cls]

    def _is_user_function(self, value: Any) -> bool:
        return type(value) is FunctionType and self._user_modules.includes(value.__module__ or "")

    def _is_user_class(self, cls: type) -> bool:
        module = vars(cls).get("__module__")
        return isinstance(module, str) and self._user_modules.includes(module)


def _parts_of_function(function: FunctionType) -> Iterator[_Found]:
    name = f"{function.__module__}.{function.__qualname__}"
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for default in defaults:
        yield default, f"a default argument of {name}"
    for variable, cell in zip(
        function.__code__.co_freevars, function.__closure__ or (), strict=True
    ):
        if not variable.startswith(("__class__", "_type_", "__dataclass_")):
            yield cell, f"{variable} in {name}"
    if function.__dict__:
        yield function.__dict__, name


def _is_config_class(cls: type) -> bool:
    markers = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__")
    if any(marker in vars(base) for base in cls.__mro__ for marker in markers):
        return True
    return str(cls.__module__).partition(".")[0] in _CONFIG_PACKAGES


def _members(holder: Holder) -> Iterator[_Found]:
    for key, value in holder.saved_items():
        if type(value) not in _SCALAR_TYPES and not (type(key) is str and key in _BOOKKEEPING):
            yield value, holder.name_of(key)
