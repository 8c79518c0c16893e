"""A copy of a config that a hook may change freely, even if its builder hands out shared objects.

`copy.deepcopy` will not do. It obeys `__getstate__`, which may drop a field; it copies sentinels, so that
`value is AUTO` turns false; and it fails on a lock.
"""

import argparse
import copy
from collections import OrderedDict, defaultdict, deque
from enum import Enum
from types import MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

from pytest_perfparity.snapshot.naming import is_standard, qualified_name
from pytest_perfparity.snapshot.objects import has_hidden_state

_SCALARS = frozenset({type(None), bool, int, float, str})
# The most derived first.
_CONTAINERS = (OrderedDict, defaultdict, dict, list, set)


def private_copy(config: Any) -> Any:
    try:
        return _copy(config, {})
    except RecursionError:  # capture refuses it by name
        return config


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    cls = type(value)
    if cls in _SCALARS:
        return value
    if id(value) in copies:
        return copies[id(value)]
    if cls is MethodType:
        return MethodType(value.__func__, _copy(value.__self__, copies))
    if cls is tuple or (
        issubclass(cls, tuple) and hasattr(cls, "_fields") and not hasattr(value, "__dict__")
    ):
        return tuple.__new__(cls, [_copy(item, copies) for item in value])
    if cls is deque or qualified_name(cls) == "numpy.ndarray":
        return copy.copy(value)
    base = next((base for base in _CONTAINERS if issubclass(cls, base)), None)
    state = _own_dict(value)
    slots = [
        member for owner in cls.__mro__ if "__slots__" in vars(owner) for member in _slots_of(owner)
    ]
    if base is None and (not (state or slots) or not _is_plain_object(cls, len(slots))):
        return value

    clone = copies[id(value)] = (
        base or (SimpleNamespace if issubclass(cls, SimpleNamespace) else object)
    ).__new__(cls)
    if base is not None:
        _fill(clone, value, base, copies)
    if state is value:  # a dict that serves its keys as attributes
        object.__setattr__(clone, "__dict__", clone)
    elif state:
        _own_dict(clone).update({name: _copy(member, copies) for name, member in state.items()})
    for slot in slots:
        try:
            slot.__set__(clone, _copy(slot.__get__(value), copies))
        except AttributeError:
            continue  # it is not set
    return clone


def _fill(clone: Any, value: Any, base: Any, copies: dict[int, Any]) -> None:
    if base is list:
        list.extend(clone, [_copy(item, copies) for item in list.__iter__(value)])
    elif base is set:
        set.update(clone, value)
    else:
        for key, member in base.items(value):
            base.__setitem__(clone, key, _copy(member, copies))
        if base is defaultdict:
            clone.default_factory = value.default_factory


def _own_dict(value: Any) -> Any:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None


def _slots_of(owner: type) -> list[MemberDescriptorType]:
    return [member for member in vars(owner).values() if isinstance(member, MemberDescriptorType)]


def _is_plain_object(cls: type, slots: int) -> bool:
    """False for what has an identity or a resource of its own: an enum's member, a logger, an open file."""
    if issubclass(cls, SimpleNamespace | argparse.Namespace):
        return True
    if issubclass(cls, Enum) or hasattr(cls, "__del__") or has_hidden_state(cls, slots):
        return False
    return (
        hasattr(cls, "__dataclass_fields__")
        or not is_standard(cls.__module__)
        or cls.__name__.startswith("User")
    )
