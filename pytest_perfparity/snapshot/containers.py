"""Converters for containers and for subclasses of scalars, which may also carry attributes."""

from collections import OrderedDict, UserDict, defaultdict, deque
from collections.abc import ItemsView, KeysView, Mapping, ValuesView
from functools import partial
from typing import Any

from pytest_perfparity.snapshot.forms import Converter, Record
from pytest_perfparity.snapshot.naming import is_standard
from pytest_perfparity.snapshot.objects import ObjectShape


def container_converter(cls: type) -> Converter | None:
    """Return the converter for this class, or None if it is not built on a container or scalar."""
    if cls is tuple:
        return _convert_tuple
    shape = ObjectShape(cls)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return partial(_convert_namedtuple, shape)
    if issubclass(cls, defaultdict):
        return partial(_convert_defaultdict, shape)
    if issubclass(cls, OrderedDict):
        return partial(_convert_ordered_dict, shape)
    if issubclass(cls, dict):
        return partial(_convert_dict, shape)
    if issubclass(cls, Mapping):
        return partial(_convert_mapping, shape)
    if issubclass(cls, deque):
        return partial(_convert_deque, shape)
    if issubclass(cls, list | tuple | ValuesView):
        return partial(_convert_sequence, shape)
    if issubclass(cls, set | frozenset | KeysView | ItemsView):
        return partial(_convert_set, shape)
    # The base type's own method gives the plain value, whatever the subclass overrides.
    if issubclass(cls, str):
        return partial(_convert_scalar, shape, str.__str__)
    if issubclass(cls, int):
        return partial(_convert_scalar, shape, int.__int__)
    if issubclass(cls, float):
        return partial(_convert_scalar, shape, float.__float__)
    return None


def _convert_tuple(value: tuple[Any, ...]) -> Record:
    return Record("tuple", items=value)


def _convert_namedtuple(shape: ObjectShape, value: Any) -> Record:
    fields = dict(zip(value._fields, value, strict=True))
    return Record(shape.class_name, fields | shape.attributes(value))


def _convert_defaultdict(shape: ObjectShape, value: defaultdict[Any, Any]) -> Record:
    attributes = {"default_factory": value.default_factory, **shape.attributes(value)}
    return Record(shape.class_name, attributes, entries=dict(value))


def _convert_dict(shape: ObjectShape, value: dict[Any, Any]) -> Record:
    # `dict.items` gives what is really stored, even if the subclass overrides `items`.
    return Record(shape.class_name, shape.attributes(value), entries=dict(dict.items(value)))


def _convert_ordered_dict(shape: ObjectShape, value: OrderedDict[Any, Any]) -> Record:
    record = _convert_dict(shape, value)
    # The dict underneath does not follow `move_to_end`.
    record.key_order = list(OrderedDict.keys(value))
    return record


def _convert_mapping(shape: ObjectShape, value: Mapping[Any, Any]) -> Record:
    """Convert a mapping that wraps a dict. Attributes that only repeat its entries are left out."""
    entries = dict(value.items())
    if is_standard(type(value).__module__) and not isinstance(value, UserDict):
        return Record(shape.class_name, entries=entries)

    attributes = {}
    for name, member in shape.attributes(value).items():
        if name in entries:
            continue
        is_wrapped_dict = isinstance(member, dict) and member.keys() == entries.keys()
        if not is_wrapped_dict:
            attributes[name] = member
    return Record(shape.class_name, attributes, entries=entries)


def _convert_deque(shape: ObjectShape, value: deque[Any]) -> Record:
    return Record(shape.class_name, {"maxlen": value.maxlen}, items=value)


def _convert_sequence(shape: ObjectShape, value: Any) -> Record:
    return Record(shape.class_name, shape.attributes(value), items=value)


def _convert_set(shape: ObjectShape, value: Any) -> Record:
    return Record(shape.class_name, shape.attributes(value), items=value, ordered=False)


def _convert_scalar(shape: ObjectShape, to_plain: Converter, value: Any) -> Record:
    return Record(shape.class_name, shape.attributes(value), scalar=(to_plain(value),))
