"""The keys of an entry and their types, after InferenceX's utils/matrix_logic/validation.py."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytest_perfparity.core.config_paths import TreePath
from pytest_perfparity.core.wording import closest_match, shorten


class Scalar(NamedTuple):
    wanted: str
    accepts: Callable[[Any], bool]


class ListOf(NamedTuple):
    item: "Shape"


class OrNull(NamedTuple):
    shape: "Shape"


@dataclass(frozen=True)
class Section:
    required: Mapping[str, "Shape"]
    optional: Mapping[str, "Shape"] = field(default_factory=dict)


Shape = Scalar | ListOf | OrNull | Section


class Mismatch(NamedTuple):
    path: TreePath
    message: str
    #: The mapping at `path` lacks a key that it must have.
    is_missing_key: bool = False


# Pydantic converts what it can, so "8" is a number and "yes" is true.
_TRUE = ("1", "1.0", "on", "t", "true", "y", "yes")
_FALSE = ("0", "0.0", "off", "f", "false", "n", "no")


def whole_number(value: Any) -> int | None:
    if isinstance(value, int):
        return int(value)
    if re.fullmatch(r"\s*[-+]?\d{1,18}(\.0+)?\s*", str(value)):
        return int(float(value))
    return None


def is_true(value: Any) -> bool:
    return str(value).lower() in _TRUE


def _is_share(value: Any) -> bool:
    try:
        return 0 < float(value) <= 1
    except (TypeError, ValueError):
        return False


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _one_of(*choices: str) -> Scalar:
    return Scalar(f"one of {', '.join(choices)}", lambda value: value in choices)


_TEXT = Scalar("text", lambda value: isinstance(value, str))
_NAME = Scalar("text that is not empty", _is_name)
_NUMBER = Scalar("a whole number", lambda value: whole_number(value) is not None)
_SIZE = Scalar("a whole number of at least 1", lambda value: type(value) is int and value > 0)
_FLAG = Scalar("true or false", lambda value: str(value).lower() in _TRUE + _FALSE)
_SHARE = Scalar("a number above 0 and at most 1", _is_share)
_VERSION = Scalar(
    "a release or a commit as text, and not an image",
    lambda value: _is_name(value) and not value.startswith("image:"),
)

_MINOR_SIZES = {"pp": _SIZE, "dcp-size": _SIZE, "pcp-size": _SIZE}
_ROUTER = OrNull(Section({"name": _NAME, "version": _VERSION}))
_WORKER = Section(
    required={"num-worker": _NUMBER, "tp": _NUMBER, "ep": _NUMBER, "dp-attn": _FLAG},
    optional={
        **_MINOR_SIZES,
        "hardware": OrNull(_NAME),
        "additional-settings": OrNull(ListOf(_TEXT)),
    },
)
_IN_ANY_ROW: Mapping[str, Shape] = {
    "spec-decoding": _one_of("mtp", "draft_model", "none"),
    "router": _ROUTER,
    "conc-start": OrNull(_NUMBER),
    "conc-end": OrNull(_NUMBER),
    "conc-list": OrNull(ListOf(_NUMBER)),
}
_SINGLE_NODE_ROW = Section(
    required={"tp": _NUMBER},
    optional={**_IN_ANY_ROW, **_MINOR_SIZES, "ep": OrNull(_NUMBER), "dp-attn": OrNull(_FLAG)},
)
_MULTI_NODE_ROW = Section(
    required={"prefill": _WORKER, "decode": _WORKER},
    optional={**_IN_ANY_ROW, "kv-p2p-transfer": OrNull(_NAME)},
)
_AGENTIC_ROW = Section(
    required={},
    optional={
        **_SINGLE_NODE_ROW.optional,
        **_MULTI_NODE_ROW.optional,
        "tp": OrNull(_NUMBER),
        "prefill": OrNull(_WORKER),
        "decode": OrNull(_WORKER),
        "kv-offloading": OrNull(_one_of("none", "dram")),
        "kv-offload-backend": OrNull(Section({"name": _NAME}, {"version": OrNull(_VERSION)})),
    },
)
_AGENTIC_SCENARIO = Section(
    required={"search-space": ListOf(_AGENTIC_ROW)},
    optional={"dram-utilization": OrNull(_SHARE)},
)


def shape_of(entry: Mapping[str, Any]) -> Section:
    row = _SINGLE_NODE_ROW
    optional: dict[str, Shape] = {"disagg": _FLAG, "router": _ROUTER}
    if entry.get("multinode"):
        row = _MULTI_NODE_ROW
        optional["kv-p2p-transfer"] = OrNull(_NAME)

    fixed_length = Section({"isl": _NUMBER, "osl": _NUMBER, "search-space": ListOf(row)})
    scenarios = {
        "fixed-seq-len": OrNull(ListOf(fixed_length)),
        "agentic-coding": OrNull(ListOf(_AGENTIC_SCENARIO)),
    }
    required: dict[str, Shape] = {
        **dict.fromkeys(("image", "model", "model-prefix", "precision"), _TEXT),
        **dict.fromkeys(("framework", "runner"), _TEXT),
        "multinode": Scalar("true or false", lambda value: value in (True, False)),
        "scenarios": Section(required={}, optional=scenarios),
    }
    return Section(required, optional)


def mismatches(value: Any, shape: Shape, path: TreePath = ()) -> Iterator[Mismatch]:
    if isinstance(shape, OrNull):
        if value is not None:
            yield from mismatches(value, shape.shape, path)
    elif isinstance(shape, Scalar):
        if not shape.accepts(value):
            yield _wrong_type(value, shape.wanted, path)
    elif isinstance(shape, Section):
        yield from _in_section(value, shape, path)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from mismatches(item, shape.item, (*path, index))
    else:
        yield _wrong_type(value, "a list", path)


def _in_section(value: Any, section: Section, path: TreePath) -> Iterator[Mismatch]:
    if not isinstance(value, dict):
        yield _wrong_type(value, "a mapping", path)
        return

    known = {**section.required, **section.optional}
    unknown = [str(key) for key in value if key not in known]
    for key in section.required:
        if key not in value:
            misspelling = closest_match(key, unknown, cutoff=0.6)
            fix = f"is `{misspelling}` a misspelling of it?" if misspelling else "add it"
            yield Mismatch(path, f"the key `{key}` is missing; {fix}", is_missing_key=True)

    for key, item in value.items():
        if key in known:
            yield from mismatches(item, known[key], (*path, key))
            continue
        meant = closest_match(str(key), known, cutoff=0.6)
        fix = f"did you mean {meant}?" if meant else "remove it"
        yield Mismatch((*path, key), f"InferenceX reads no such key here; {fix}")


def _wrong_type(value: Any, wanted: str, path: TreePath) -> Mismatch:
    return Mismatch(path, f"is {shorten(repr(value), 60)}, and must be {wanted}")
