"""Choosing, for each class, how its values are described."""

import enum
from collections import UserDict, defaultdict, deque
from collections.abc import Callable, ItemsView, KeysView, Mapping, ValuesView
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from pytest_perfparity.snapshot.forms import Atom, Converter, Record
from pytest_perfparity.snapshot.functions import Functions
from pytest_perfparity.snapshot.libraries import LIBRARIES
from pytest_perfparity.snapshot.naming import is_standard, qualified_name
from pytest_perfparity.snapshot.objects import ObjectShape
from pytest_perfparity.snapshot.standard import STANDARD
from pytest_perfparity.snapshot.stubs import StubModule, StubType, is_stub

# The package's one table that outlives a run: `register` is called at import time, before any run exists.
_registered: WeakKeyDictionary[type, Converter] = WeakKeyDictionary()


def register(cls: type, to_plain: Callable[[Any], Any]) -> None:
    """Capture instances of `cls`, and of its subclasses, as whatever `to_plain(instance)` returns."""
    if not isinstance(cls, type) or not callable(to_plain):
        raise TypeError(f"register takes a class and a function, not {cls!r} and {to_plain!r}")
    _registered[cls] = to_plain


def is_registered(cls: type) -> bool:
    return any(base in _registered for base in cls.__mro__)


class Converters:
    def __init__(self) -> None:
        self._chosen: dict[type, Converter] = {}
        self._functions = Functions()

    def describe(self, value: Any) -> Any:
        cls = type(value)
        if _registered:
            for base in cls.__mro__:
                if base in _registered:
                    return _converted(qualified_name(cls), _registered[base](value))
        if cls not in self._chosen:
            self._chosen[cls] = self._choose(cls)
        return self._chosen[cls](value)

    def _choose(self, cls: type) -> Converter:
        if cls is FunctionType:
            return self._functions.describe
        if issubclass(cls, StubType | StubModule):
            return _stub
        if issubclass(cls, enum.Enum):
            return _enum_member
        for base in cls.__mro__:
            name = qualified_name(base)
            if known := LIBRARIES.get(name) or STANDARD.get(name):
                return known
        return _container(cls) or ObjectShape(cls).describe


def _converted(class_name: str, plain: Any) -> Record:
    if type(plain) is dict:
        return Record(class_name, entries=plain)
    return Record(class_name, scalar=(plain,))


def _stub(value: Any) -> Atom:
    if isinstance(value, StubModule):
        return Atom("stub", value.__name__)
    return Atom("stub" if is_stub(value) else "class", qualified_name(value))


def _enum_member(member: enum.Enum) -> Atom | Record:
    name = f"{qualified_name(type(member))}.{member.name}"
    if member.name and is_standard(type(member).__module__):
        return Atom("enum", name)  # the number of a signal depends on the operating system
    if extras := {key: value for key, value in vars(member).items() if not key.startswith("_")}:
        return Record(
            qualified_name(type(member)), {"name": member.name, "value": member.value, **extras}
        )
    if type(member.value) in (bool, int, float, str):
        return Atom("enum", f"{name} = {member.value!r}")
    if member.value is None or type(member.value) is object:
        return Atom("enum", name)
    return Record(qualified_name(type(member)), {"name": member.name, "value": member.value})


def _container(cls: type) -> Converter | None:
    """For anything built on a container or a scalar, which may carry attributes as well."""
    shape = ObjectShape(cls)
    name = shape.class_name

    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return lambda value: Record(
            name, dict(zip(value._fields, value, strict=True)) | shape.attributes(value)
        )
    if issubclass(cls, defaultdict):
        return lambda value: Record(
            name,
            {"default_factory": value.default_factory, **shape.attributes(value)},
            entries=dict(value),
        )
    if issubclass(cls, dict):
        return lambda value: Record(name, shape.attributes(value), entries=dict(dict.items(value)))
    if issubclass(cls, Mapping):
        return lambda value: _mapping(shape, value)
    if issubclass(cls, deque):
        return lambda value: Record(name, {"maxlen": value.maxlen}, items=value)
    if issubclass(cls, list | tuple | ValuesView):
        return lambda value: Record(name, shape.attributes(value), items=value)
    if issubclass(cls, set | frozenset | KeysView | ItemsView):
        return lambda value: Record(name, shape.attributes(value), items=value, ordered=False)
    for scalar, plain in ((str, str.__str__), (int, int.__int__), (float, float.__float__)):
        if issubclass(cls, scalar):
            return lambda value: Record(name, shape.attributes(value), scalar=(plain(value),))
    return None


def _mapping(shape: ObjectShape, value: Mapping[Any, Any]) -> Record:
    """A mapping that wraps a dict: its entries, and the attributes that are not those entries again."""
    entries = dict(value.items())
    if is_standard(type(value).__module__) and not isinstance(value, UserDict):
        return Record(shape.class_name, entries=entries)
    attributes = {
        name: member
        for name, member in shape.attributes(value).items()
        if name not in entries
        and not (isinstance(member, dict) and member.keys() == entries.keys())
    }
    return Record(shape.class_name, attributes, entries=entries)
