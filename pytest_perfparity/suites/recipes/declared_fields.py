"""Finds the objects in a config whose classes declare their fields."""

import dataclasses
import functools
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from itertools import chain
from types import ModuleType, NoneType
from typing import Any, NamedTuple

from pytest_perfparity.core.config_paths import TreePath
from pytest_perfparity.snapshot.objects import ObjectShape

_LEAF_TYPES = (NoneType, str, int, float, type, Enum, ModuleType)
# Their containers keep dataclasses of their own, which say nothing about the user's config.
_CONTAINER_LIBRARIES = ("omegaconf", "fiddle")


class Section(NamedTuple):
    """An object inside a config, with the names that its class declares."""

    path: TreePath
    value: Any
    fields: Collection[str]


def find_sections(config: Any) -> list[Section]:
    """Return each such object once, parents before their children."""
    return list(_walk(config, path=(), seen={}))


def _walk(value: Any, path: TreePath, seen: dict[int, Any]) -> Iterator[Section]:
    if isinstance(value, _LEAF_TYPES) or id(value) in seen:
        return
    seen[id(value)] = value  # A mapping may make its values on demand, and ids would be reused.
    if _is_hugging_face_config(value):
        return  # It accepts any key by design.

    fields = _declared_fields(type(value))
    if fields is not None:
        yield Section(path, value, fields)
    for key, member in _members_of(value):
        step = key if isinstance(key, int) else str(key)
        yield from _walk(member, (*path, step), seen)


def _is_hugging_face_config(value: object) -> bool:
    # Transformers has spelt the name both PretrainedConfig and PreTrainedConfig.
    return any(cls.__name__.lower() == "pretrainedconfig" for cls in type(value).__mro__)


def _declared_fields(cls: Any) -> Collection[str] | None:
    """Return None for a class that does not say which attributes its instances have."""
    if _library_of(cls) in _CONTAINER_LIBRARIES:
        return None

    declarations = []
    if hasattr(cls, "__dataclass_fields__"):
        declarations.append(list(cls.__dataclass_fields__))
    if hasattr(cls, "__attrs_attrs__"):
        declarations.append([attribute.name for attribute in cls.__attrs_attrs__])
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        declarations.append(list(cls._fields))
    if _is_closed_pydantic_model(cls):
        declarations.append(list(cls.model_fields))
    if not declarations:
        return None
    # A class can have several, as an attrs class that inherits from a dataclass does.
    return dict.fromkeys(chain.from_iterable(declarations))


def _is_closed_pydantic_model(cls: Any) -> bool:
    if not hasattr(cls, "__pydantic_validator__") or not hasattr(cls, "model_config"):
        return False
    return bool(cls.model_config.get("extra") != "allow")


def _library_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def _members_of(value: Any) -> list[tuple[Any, Any]]:
    """Return the values that an object holds, each with its attribute name, key or index."""
    if isinstance(value, functools.partial):
        return [("args", value.args), ("keywords", value.keywords)]

    members: list[tuple[Any, Any]] = []
    if isinstance(value, list | tuple | deque):
        # A named tuple has names for its items.
        keys = getattr(value, "_fields", range(len(value)))
        members += zip(keys, value, strict=True)
    elif isinstance(value, dict):
        members += value.items()

    members += _attributes_of(value).items()

    # Reading OmegaConf's items would run its resolvers.
    is_other_mapping = isinstance(value, Mapping) and not isinstance(value, dict)
    if is_other_mapping and _library_of(type(value)) not in _CONTAINER_LIBRARIES:
        members += value.items()
    return members


def _attributes_of(value: Any) -> dict[str, Any]:
    if type(value) in (dict, list, tuple):
        return {}
    if not dataclasses.is_dataclass(value):
        return ObjectShape(type(value), with_class_attributes=False).attributes(value)
    attributes = {}
    for field in dataclasses.fields(value):
        attributes[field.name] = getattr(value, field.name, None)
    attributes.update(getattr(value, "__dict__", {}))
    return attributes
