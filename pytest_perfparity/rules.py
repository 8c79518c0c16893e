"""Rules that apply to any config.

List them in a suite's `rules`, as in "pytest_perfparity.rules:no_stray_attributes".
"""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from enum import Enum
from types import FunctionType, ModuleType, NoneType
from typing import Any

from pytest_perfparity.core.config_paths import TreePath, format_path
from pytest_perfparity.core.wording import closest_match, comma_list
from pytest_perfparity.snapshot.objects import ObjectShape

__all__ = ["no_stray_attributes"]

#: A dataclass instance inside a config, with its path.
_Section = tuple[TreePath, Any]

_LEAF_TYPES = (NoneType, str, int, float, type, Enum, ModuleType)
_MAX_SUGGESTIONS = 3


def no_stray_attributes(config: Any, case: object = None) -> Iterator[tuple[str, str]]:
    """Report each attribute that was set on a dataclass which does not declare it.

    Python accepts `config.typo = 1` without complaint, and nothing ever reads the value.
    """
    sections = list(_find_sections(config, path=(), seen=set()))
    for path, section in sections:
        cls = type(section)
        for name, value in getattr(section, "__dict__", {}).items():
            if _is_declared(cls, name, value):
                continue
            message = f"{cls.__name__} has no field {name!r}"
            suggestions = _likely_intended_paths(name, path, section, sections)
            if suggestions:
                alternatives = comma_list(suggestions).replace(", ", " or ")
                message += f"; did you mean {alternatives}?"
            yield format_path((*path, name)), message


def _find_sections(value: Any, path: TreePath, seen: set[int]) -> Iterator[_Section]:
    """Yield each dataclass instance in `value` once, parents before their children."""
    if isinstance(value, _LEAF_TYPES) or id(value) in seen:
        return
    seen.add(id(value))
    if _is_hugging_face_config(value):
        return  # It accepts any key by design.

    if dataclasses.is_dataclass(value):
        yield path, value
    for key, member in _members_of(value).items():
        step = key if isinstance(key, int) else str(key)
        yield from _find_sections(member, (*path, step), seen)


def _is_hugging_face_config(value: object) -> bool:
    # Transformers has spelt the name both PretrainedConfig and PreTrainedConfig.
    return any(cls.__name__.lower() == "pretrainedconfig" for cls in type(value).__mro__)


def _members_of(value: Any) -> Mapping[Any, Any]:
    """Return the values that an object holds, by attribute name, key or index."""
    if dataclasses.is_dataclass(value):
        members = {}
        for field in dataclasses.fields(value):
            members[field.name] = getattr(value, field.name, None)
        members.update(getattr(value, "__dict__", {}))
        return members
    if isinstance(value, functools.partial):
        return {"args": value.args, "keywords": value.keywords}
    if isinstance(value, list | tuple):
        # A named tuple has names for its items.
        keys = getattr(value, "_fields", range(len(value)))
        return dict(zip(keys, value, strict=True))
    if isinstance(value, dict):
        return value
    return ObjectShape(type(value), with_class_attributes=False).attributes(value)


def _is_declared(cls: Any, name: str, value: Any) -> bool:
    """Return whether a dataclass expects its instances to have this attribute."""
    if name in cls.__dataclass_fields__ or name.startswith("__"):
        return True

    if hasattr(cls, name):
        # `config.recompute = True` hides the method `recompute` instead of calling it.
        is_method = isinstance(getattr(cls, name), FunctionType)
        return callable(value) or not is_method

    if name.startswith("_"):
        # A property `size` commonly stores its value in `_size`.
        public_attribute = getattr(cls, name.lstrip("_"), None)
        return isinstance(public_attribute, property)
    return False


def _likely_intended_paths(
    name: str, path: TreePath, section: Any, all_sections: list[_Section]
) -> list[str]:
    """Return fields of the same name in other sections, then a similar name in this section."""
    suggestions = []
    for other_path, other_section in all_sections:
        if name in other_section.__dataclass_fields__:
            suggestions.append(format_path((*other_path, name)))

    similar_name = closest_match(name, section.__dataclass_fields__, cutoff=0.8)
    if similar_name:
        suggestions.append(format_path((*path, similar_name)))
    return suggestions[:_MAX_SUGGESTIONS]
