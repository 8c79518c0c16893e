"""Converters for the values of Python's standard library, by the qualified name of their class."""

import datetime
import hashlib
import re
from collections.abc import Mapping
from types import MappingProxyType, ModuleType
from typing import Any

from pytest_perfparity.snapshot.forms import Atom, Converter, Record
from pytest_perfparity.snapshot.naming import qualified_name
from pytest_perfparity.snapshot.objects import convert_class, own_public_attributes

# Longer data is stored as a digest.
_MAX_LISTED_BYTES = 256


def by_text(kind: str) -> Converter:
    """Return a converter for values that `str(value)` identifies."""
    return lambda value: Atom(kind, str(value))


def _convert_by_name(function: Any) -> Atom:
    return Atom("function", qualified_name(function))


def _convert_range_or_slice(value: range | slice) -> Record:
    bounds = {"start": value.start, "stop": value.stop, "step": value.step}
    return Record(qualified_name(type(value)), bounds)


def _convert_bytes(value: bytes | bytearray | memoryview) -> Atom:
    kind = "bytes"
    if type(value) in (bytearray, memoryview):
        kind = type(value).__name__
    data = bytes(value)
    if len(data) > _MAX_LISTED_BYTES:
        return Atom(kind, f"sha256 {hashlib.sha256(data).hexdigest()}")
    return Atom(kind, repr(data).removeprefix("b"))


def _convert_regex(regex: re.Pattern[Any]) -> Atom:
    flags = [str(flag.name) for flag in re.RegexFlag(regex.flags) if flag is not re.UNICODE]
    return Atom("regex", " ".join([repr(regex.pattern), *sorted(flags)]))


def _convert_time(value: datetime.datetime | datetime.time) -> Atom:
    kind = "datetime" if isinstance(value, datetime.datetime) else "time"
    text = value.isoformat()
    zone_name = getattr(value.tzinfo, "key", None)
    if zone_name:
        text += f" {zone_name}"
    return Atom(kind, text)


def _convert_builtin(function: Any) -> Atom | Record:
    owner = function.__self__
    # The functions of a pybind11 extension are bound to a capsule instead of to their module.
    if owner is None or isinstance(owner, ModuleType) or type(owner).__name__ == "PyCapsule":
        return _convert_by_name(function)
    return Record("method", {"name": function.__name__, "self": owner})


def _convert_method(method: Any) -> Record:
    return Record("method", {"function": method.__func__, "self": method.__self__})


def _convert_partial(value: Any) -> Record:
    # The keywords are not flattened into the record, because one of them may be called `func`.
    parts = {"func": value.func, "args": list(value.args), "keywords": value.keywords}
    return Record(qualified_name(type(value)), own_public_attributes(value) | parts)


def _convert_lru_cache(wrapper: Any) -> Record:
    return Record("functools.lru_cache", {"function": wrapper.__wrapped__})


def _convert_exception(error: BaseException) -> Record:
    return Record(qualified_name(type(error)), own_public_attributes(error) | {"args": error.args})


def _convert_parsed_url(url: Any) -> Record:
    # The URL stays whole, because credentials in a lone `netloc` would not be recognized.
    return Record(qualified_name(type(url)), scalar=(url.geturl(),))


def _convert_operator(value: Any) -> Record:
    # An `itemgetter` and its relatives reveal their arguments only to pickle.
    constructor, arguments = value.__reduce__()
    keywords = getattr(constructor, "keywords", {})
    return Record(qualified_name(type(value)), {"args": list(arguments), **keywords})


def _convert_array(array: Any) -> Record:
    return Record("array.array", {"typecode": array.typecode}, items=array)


def _convert_annotation(annotation: Any) -> Atom:
    return Atom("type", repr(annotation).replace("pathlib._local.", "pathlib."))


STANDARD_CONVERTERS: Mapping[str, Converter] = MappingProxyType(
    {
        "type": convert_class,
        "module": lambda value: Atom("module", value.__name__),
        "ellipsis": lambda _: Atom("constant", "..."),
        "NotImplementedType": by_text("constant"),
        "complex": by_text("complex"),
        "bytes": _convert_bytes,
        "bytearray": _convert_bytes,
        "memoryview": _convert_bytes,
        "range": _convert_range_or_slice,
        "slice": _convert_range_or_slice,
        "BaseException": _convert_exception,
        "builtin_function_or_method": _convert_builtin,
        "method-wrapper": _convert_builtin,
        "method_descriptor": _convert_by_name,
        "wrapper_descriptor": _convert_by_name,
        "method": _convert_method,
        "staticmethod": lambda value: value.__func__,
        "functools.partial": _convert_partial,
        "functools._lru_cache_wrapper": _convert_lru_cache,
        "operator.attrgetter": _convert_operator,
        "operator.itemgetter": _convert_operator,
        "operator.methodcaller": _convert_operator,
        "pathlib.PurePath": lambda value: Atom("path", value.as_posix()),
        "re.Pattern": _convert_regex,
        "datetime.datetime": _convert_time,
        "datetime.time": _convert_time,
        "datetime.date": by_text("date"),
        "datetime.timedelta": by_text("timedelta"),
        "datetime.timezone": by_text("timezone"),
        "zoneinfo.ZoneInfo": by_text("timezone"),
        "decimal.Decimal": by_text("decimal"),
        "fractions.Fraction": by_text("fraction"),
        "urllib.parse.ParseResult": _convert_parsed_url,
        "urllib.parse.SplitResult": _convert_parsed_url,
        "uuid.UUID": by_text("uuid"),
        "ipaddress._IPAddressBase": by_text("address"),
        "array.array": _convert_array,
        "logging.Logger": lambda value: Atom("logger", value.name),
        "types.GenericAlias": _convert_annotation,
        "types.UnionType": _convert_annotation,
        "typing._Final": _convert_annotation,
        "typing.TypeVar": _convert_annotation,
        "typing.Union": _convert_annotation,
    }
)
