"""Rules for any config. List them in a suite's `rules`, as "pytest_perfparity.rules:no_stray_attributes"."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from pytest_perfparity.core.config_paths import TreePath, format_path
from pytest_perfparity.core.wording import closest_match, comma_list
from pytest_perfparity.snapshot.objects import ObjectShape

__all__ = ["no_stray_attributes"]


def no_stray_attributes(config: Any, case: object = None) -> Iterator[tuple[str, str]]:
    """No dataclass has an attribute that it does not declare. Python accepts `config.typo = 1`; nothing reads it."""
    sections = list(_dataclasses_in(config, (), set()))
    for path, section in sections:
        for name, value in getattr(section, "__dict__", {}).items():
            if not _is_declared(type(section), name, value):
                hint = _what_was_meant(name, path, section, sections)
                yield (
                    format_path((*path, name)),
                    f"{type(section).__name__} has no field {name!r}{hint}",
                )


def _dataclasses_in(value: Any, path: TreePath, seen: set[int]) -> Iterator[tuple[TreePath, Any]]:
    if (
        value is None
        or isinstance(value, str | int | float | type | Enum | ModuleType)
        or id(value) in seen
    ):
        return
    seen.add(id(value))
    if any(cls.__name__.lower() == "pretrainedconfig" for cls in type(value).__mro__):
        return  # a Hugging Face config takes any key by design
    members: Mapping[Any, Any]
    if dataclasses.is_dataclass(value):
        yield path, value
        members = {
            field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)
        }
        members |= getattr(value, "__dict__", {})
    elif isinstance(value, functools.partial):
        members = {"args": value.args, "keywords": value.keywords}
    elif isinstance(value, list | tuple):
        members = dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    else:
        members = (
            value
            if isinstance(value, dict)
            else ObjectShape(type(value), with_class_attributes=False).attributes(value)
        )
    for key, member in members.items():
        yield from _dataclasses_in(member, (*path, key if isinstance(key, int) else str(key)), seen)


def _is_declared(cls: Any, name: str, value: Any) -> bool:
    if name in cls.__dataclass_fields__ or name.startswith("__"):
        return True
    if hasattr(cls, name):  # but `config.recompute = True` does not call the method of that name
        return callable(value) or not isinstance(getattr(cls, name), FunctionType)
    return name.startswith("_") and isinstance(
        getattr(cls, name.lstrip("_"), None), property
    )  # its storage


def _what_was_meant(
    name: str, path: TreePath, section: Any, sections: list[tuple[TreePath, Any]]
) -> str:
    meant = [
        format_path((*there, name))
        for there, other in sections
        if name in other.__dataclass_fields__
    ]
    if spelling := closest_match(name, section.__dataclass_fields__, cutoff=0.8):
        meant.append(format_path((*path, spelling)))
    return f"; did you mean {comma_list(meant[:3]).replace(', ', ' or ')}?" if meant else ""
