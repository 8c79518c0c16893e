"""Describers for the values of Python's standard library, by the qualified name of their class."""

import datetime
import hashlib
import re
from collections.abc import Mapping
from types import MappingProxyType, ModuleType
from typing import Any

from pytest_perfparity.snapshot.forms import Atom, Converter, Record
from pytest_perfparity.snapshot.naming import qualified_name
from pytest_perfparity.snapshot.objects import describe_class, own_public_attributes

_LONGEST_BYTES = 256


def by_text(kind: str) -> Converter:
    return lambda value: Atom(kind, str(value))


def by_name(kind: str) -> Converter:
    return lambda value: Atom(kind, qualified_name(value))


def by_attributes(*names: str) -> Converter:
    return lambda value: Record(
        qualified_name(type(value)), {name: getattr(value, name) for name in names}
    )


def _bytes(value: bytes | bytearray | memoryview) -> Atom:
    data = bytes(value)
    text = (
        repr(data)[1:]
        if len(data) <= _LONGEST_BYTES
        else f"sha256 {hashlib.sha256(data).hexdigest()}"
    )
    return Atom(type(value).__name__ if type(value) in (bytearray, memoryview) else "bytes", text)


def _regex(value: re.Pattern[Any]) -> Atom:
    flags = sorted(str(flag.name) for flag in re.RegexFlag(value.flags) if flag is not re.UNICODE)
    return Atom("regex", " ".join([repr(value.pattern), *flags]))


def _moment(value: datetime.datetime | datetime.time) -> Atom:
    zone = getattr(value.tzinfo, "key", None)
    kind = "datetime" if isinstance(value, datetime.datetime) else "time"
    return Atom(kind, value.isoformat() + (f" {zone}" if zone else ""))


def _builtin(value: Any) -> Atom | Record:
    owner = value.__self__
    if owner is None or isinstance(owner, ModuleType) or type(owner).__name__ == "PyCapsule":
        return Atom("function", qualified_name(value))
    return Record("method", {"name": value.__name__, "self": owner})


def _partial(value: Any) -> Record:
    # `keywords` cannot be flattened into the record: one of them may be called `func`.
    parts = {"func": value.func, "args": list(value.args), "keywords": value.keywords}
    return Record(qualified_name(type(value)), own_public_attributes(value) | parts)


def _exception(value: BaseException) -> Record:
    return Record(qualified_name(type(value)), own_public_attributes(value) | {"args": value.args})


def _parsed_url(value: Any) -> Record:
    """Whole, because its `netloc` alone would not show as credentials in a URL."""
    return Record(qualified_name(type(value)), scalar=(value.geturl(),))


def _accessor(value: Any) -> Record:
    make, arguments = value.__reduce__()
    return Record(
        qualified_name(type(value)), {"args": list(arguments), **getattr(make, "keywords", {})}
    )


def _annotation(value: Any) -> Atom:
    return Atom("type", repr(value).replace("pathlib._local.", "pathlib."))


STANDARD: Mapping[str, Converter] = MappingProxyType(
    {
        "type": describe_class,
        "module": lambda value: Atom("module", value.__name__),
        "ellipsis": lambda _: Atom("constant", "..."),
        "NotImplementedType": by_text("constant"),
        "complex": by_text("complex"),
        "bytes": _bytes,
        "bytearray": _bytes,
        "memoryview": _bytes,
        "range": by_attributes("start", "stop", "step"),
        "slice": by_attributes("start", "stop", "step"),
        "BaseException": _exception,
        "builtin_function_or_method": _builtin,
        "method-wrapper": _builtin,
        "method_descriptor": by_name("function"),
        "wrapper_descriptor": by_name("function"),
        "method": lambda value: Record(
            "method", {"function": value.__func__, "self": value.__self__}
        ),
        "staticmethod": lambda value: value.__func__,
        "functools.partial": _partial,
        "functools._lru_cache_wrapper": lambda value: Record(
            "functools.lru_cache", {"function": value.__wrapped__}
        ),
        "operator.attrgetter": _accessor,
        "operator.itemgetter": _accessor,
        "operator.methodcaller": _accessor,
        "pathlib.PurePath": lambda value: Atom("path", value.as_posix()),
        "re.Pattern": _regex,
        "datetime.datetime": _moment,
        "datetime.time": _moment,
        "datetime.date": by_text("date"),
        "datetime.timedelta": by_text("timedelta"),
        "datetime.timezone": by_text("timezone"),
        "zoneinfo.ZoneInfo": by_text("timezone"),
        "decimal.Decimal": by_text("decimal"),
        "fractions.Fraction": by_text("fraction"),
        "urllib.parse.ParseResult": _parsed_url,
        "urllib.parse.SplitResult": _parsed_url,
        "uuid.UUID": by_text("uuid"),
        "ipaddress._IPAddressBase": by_text("address"),
        "array.array": lambda value: Record(
            "array.array", {"typecode": value.typecode}, items=value
        ),
        "logging.Logger": lambda value: Atom("logger", value.name),
        "types.GenericAlias": _annotation,
        "types.UnionType": _annotation,
        "typing._Final": _annotation,
        "typing.TypeVar": _annotation,
        "typing.Union": _annotation,
    }
)
