"""The state of an ordinary object: every attribute that reading it could give, declared or not."""

import dataclasses
import functools
import struct
from types import FunctionType, MemberDescriptorType
from typing import Any

from pytest_perfparity.snapshot.forms import Atom, NoStableForm, Record
from pytest_perfparity.snapshot.naming import is_importable, is_standard, qualified_name

# Libraries keep caches and bookkeeping here, which differ between equal configs.
_BOOKKEEPING = frozenset(
    {"__orig_class__", "_attrs_cached_hash", "__fields_set__", "__pydantic_fields_set__"}
)
_UNSET = Atom("attribute", "not set")
_POINTER = struct.calcsize("P")


class ObjectShape:
    """Where the instances of one class keep their state. Worked out once for each class."""

    def __init__(self, cls: type, with_class_attributes: bool = True) -> None:
        self.class_name = qualified_name(cls)
        self._slots = [
            name
            for base in cls.__mro__
            if "__slots__" in vars(base)
            for name, member in vars(base).items()
            if isinstance(member, MemberDescriptorType)
        ]
        declared = (
            [field.name for field in dataclasses.fields(cls)]
            if dataclasses.is_dataclass(cls)
            else []
        )
        inherited = _class_attributes(cls) if with_class_attributes else {}
        # An instance would bind such a function to itself, and a nested class would go by its name alone.
        self._as_written = {
            name: _with_defaults(member) if _is_nested_class(name, member) else member
            for name, member in inherited.items()
            if type(member) is FunctionType or _is_nested_class(name, member)
        }
        self._expected = frozenset([*self._slots, *declared, *inherited]) - _BOOKKEEPING
        self._usual_names: tuple[str, ...] | None = None
        self._has_hidden_state = has_hidden_state(cls, len(self._slots))

    def attributes(self, value: Any) -> dict[str, Any]:
        try:
            own: dict[str, Any] = object.__getattribute__(value, "__dict__")
        except AttributeError:
            own = {}
        if own is value:  # a dict that serves its keys as attributes
            own = {}
        if (names := tuple(own)) == self._usual_names:
            return own
        if own.keys() >= self._expected and own.keys().isdisjoint(_BOOKKEEPING):
            self._usual_names = names
            return own
        absent = self._expected - own.keys()
        elsewhere = {
            name: self._as_written.get(name) or getattr(value, name, _UNSET) for name in absent
        }
        return {
            name: member for name, member in own.items() if name not in _BOOKKEEPING
        } | elsewhere

    def describe(self, value: Any) -> Record:
        if self._has_hidden_state:
            raise NoStableForm("its state cannot be read from Python")
        return Record(self.class_name, self.attributes(value))


def describe_class(cls: type) -> Atom | Record:
    """By name, unless the class was made at run time. Then its defaults are the config, as with hydra-zen."""
    return Atom("class", qualified_name(cls)) if is_importable(cls) else _with_defaults(cls)


def own_public_attributes(value: Any) -> dict[str, Any]:
    """What was set on a value whose class has a describer of its own, such as a partial or an array."""
    return {
        name: member
        for name, member in getattr(value, "__dict__", {}).items()
        if not name.startswith("_")
    }


def _with_defaults(cls: type) -> Atom | Record:
    name = Atom("class", qualified_name(cls))
    defaults = {
        key: _with_defaults(member) if _is_nested_class(key, member) else getattr(cls, key)
        for key, member in _class_attributes(cls).items()
    }
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
    return Record("type", {"__name__": name, **defaults}) if defaults else name


def _class_attributes(cls: type) -> dict[str, Any]:
    """Public values set in a class body: `config.lr` reads them as it reads a field."""
    members: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if not is_standard(base.__module__) or dataclasses.is_dataclass(base):
            members.update(vars(base))
    settings = {
        name: member
        for name, member in members.items()
        if not name.startswith("_")
        and not _is_behaviour(name, member)
        and not isinstance(member, cls)
    }
    if "<locals>" in cls.__qualname__ and type(vars(cls).get("__call__")) is FunctionType:
        settings["__call__"] = members["__call__"]  # its instances are closures by another name
    return settings


def _is_nested_class(name: str, member: Any) -> bool:
    return type(member) is type and member.__qualname__.endswith(f".{name}")


def _is_behaviour(name: str, member: Any) -> bool:
    """True for a method or property, but not for `activation = gelu`, which is a setting."""
    if isinstance(member, staticmethod):
        return str(getattr(member.__func__, "__qualname__", "")).endswith(f".{name}")
    if type(member) is FunctionType:
        is_free = member.__name__ == "<lambda>" or (
            member.__qualname__ == member.__name__ and is_importable(member)
        )
        return not is_free
    return hasattr(type(member), "__get__") and not isinstance(member, functools.partial)


def has_hidden_state(cls: type, slots: int) -> bool:
    """True for an extension type, such as a lock or a file: it is larger than its visible parts."""
    pointers = slots + (cls.__dictoffset__ > 0) + (cls.__weakrefoffset__ > 0)
    visible = object.__basicsize__ + pointers * _POINTER
    return cls is object or cls.__itemsize__ > 0 or cls.__basicsize__ > visible
