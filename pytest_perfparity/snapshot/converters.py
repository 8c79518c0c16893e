"""Chooses, for each class, the converter that turns its values into an Atom or a Record."""

import enum
from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from pytest_perfparity.snapshot.containers import container_converter
from pytest_perfparity.snapshot.forms import Atom, Converter, Record
from pytest_perfparity.snapshot.functions import FunctionConverter
from pytest_perfparity.snapshot.libraries import LIBRARY_CONVERTERS
from pytest_perfparity.snapshot.naming import is_standard, qualified_name
from pytest_perfparity.snapshot.objects import ObjectShape, private_readers
from pytest_perfparity.snapshot.standard import STANDARD_CONVERTERS
from pytest_perfparity.snapshot.stubs import StubModule, StubType, is_stub

# This is the package's only global state. Users call `register` at import time, before any run.
_registered: WeakKeyDictionary[type, Converter] = WeakKeyDictionary()


def register(cls: type, to_plain: Callable[[Any], Any]) -> None:
    """Capture instances of `cls` and its subclasses as whatever `to_plain(instance)` returns."""
    if not isinstance(cls, type) or not callable(to_plain):
        raise TypeError(f"register takes a class and a function, not {cls!r} and {to_plain!r}")
    _registered[cls] = to_plain


def is_registered(cls: type) -> bool:
    """Return whether `register` was called for this class or for one of its bases."""
    return any(base in _registered for base in cls.__mro__)


class Converters:
    """Converts values of any class, and caches which converter each class needs."""

    def __init__(self, libraries: Mapping[str, Converter] = LIBRARY_CONVERTERS) -> None:
        self._libraries = libraries
        self._by_class: dict[type, Converter] = {}
        self._functions = FunctionConverter()

    def convert(self, value: Any) -> Any:
        """Return an Atom, a Record, or another value to capture instead of this one."""
        cls = type(value)
        # Registered converters are not cached, because `register` may be called at any time.
        if _registered:
            for base in cls.__mro__:
                if base in _registered:
                    return _convert_registered(value, _registered[base])
        if cls not in self._by_class:
            self._by_class[cls] = self._choose(cls)
        return self._by_class[cls](value)

    def _choose(self, cls: type) -> Converter:
        if cls is FunctionType:
            return self._functions.convert
        if issubclass(cls, StubType | StubModule):
            return _convert_stub
        if issubclass(cls, enum.Enum):
            return _convert_enum_member

        converter = _instance_converter(cls, self._libraries)
        private = private_readers(cls)
        if private and not issubclass(cls, type):
            return partial(_convert_with_private, converter, private)
        return converter


def _instance_converter(cls: type, libraries: Mapping[str, Converter]) -> Converter:
    for base in cls.__mro__:
        name = qualified_name(base)
        if name in libraries:
            return libraries[name]
        if name in STANDARD_CONVERTERS:
            return STANDARD_CONVERTERS[name]
    return container_converter(cls) or ObjectShape(cls).convert


def _convert_with_private(
    converter: Converter, private: Mapping[str, Callable[[], Any]], value: Any
) -> Any:
    form = converter(value)
    if type(form) is Record:
        form.private = private
    return form


def _convert_registered(value: Any, to_plain: Converter) -> Record:
    class_name = qualified_name(type(value))
    plain = to_plain(value)
    if type(plain) is dict:
        return Record(class_name, entries=plain)
    return Record(class_name, scalar=(plain,))


def _convert_stub(value: Any) -> Atom:
    if isinstance(value, StubModule):
        return Atom("stub", value.__name__)
    if is_stub(value):
        return Atom("stub", qualified_name(value))
    return Atom("class", qualified_name(value))  # A real class that derives from a stub.


def _convert_enum_member(member: enum.Enum) -> Atom | Record:
    class_name = qualified_name(type(member))
    full_name = f"{class_name}.{member.name}"
    if member.name and is_standard(type(member).__module__):
        # The value is left out: the number of a signal depends on the operating system.
        return Atom("enum", full_name)

    extras = {key: value for key, value in vars(member).items() if not key.startswith("_")}
    if not extras:
        if type(member.value) in (bool, int, float, str):
            return Atom("enum", f"{full_name} = {member.value!r}")
        if member.value is None or type(member.value) is object:
            return Atom("enum", full_name)
    return Record(class_name, {"name": member.name, "value": member.value, **extras})
