"""The column titles of the plain formats, CSV and JSON Lines."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pytest_perfparity.logs.run import METRICS

_TITLE_WORD = re.compile(r"[a-z0-9]+|%")
_UNIT_SCALES: Mapping[str, Mapping[str, float]] = {
    "step_time": {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3},
    "memory": {"bytes": 1, "mb": 10**6, "mib": 2**20, "gb": 10**9, "gib": 2**30},
    "mfu": {"%": 0.01, "percent": 0.01},
}


class Column(NamedTuple):
    """What a column holds."""

    #: "step", or one of `METRICS`.
    name: str
    #: Converts the column's values to the metric's standard unit.
    scale: float = 1


# Built once, because JSON Lines repeats its titles on every line.
_COLUMNS_WITHOUT_UNIT = {name: Column(name) for name in ("step", *METRICS)}


def parse_title(title: str) -> Column | None:
    """Interpret a title such as `Step Time (ms)`. Return None for an unknown title."""
    name = "_".join(_TITLE_WORD.findall(title.lower()))
    if name in _COLUMNS_WITHOUT_UNIT:
        return _COLUMNS_WITHOUT_UNIT[name]
    metric, _, unit = name.rpartition("_")
    scales = _UNIT_SCALES.get(metric, {})
    if unit in scales:
        return Column(metric, scales[unit])
    return None
