"""The `golden_values_*.json` of Megatron-LM's functional tests."""

import math
from itertools import pairwise
from typing import Any

from pytest_perfparity.logs.run import Recorder, Series, series_in

NAME = "Megatron-LM's golden_values JSON"

_METRICS = {"iteration-time": "step_time", "lm loss": "loss", "mem-max-allocated-bytes": "memory"}


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    entries = {
        key: entry for key, entry in document.items() if key in _METRICS and isinstance(entry, dict)
    }
    series = {
        _METRICS[key]: series_in(entry["values"], key)
        for key, entry in entries.items()
        if "values" in entry
    }
    recorder.add_series({metric: _logged(metric, points) for metric, points in series.items()})
    return bool(series)


def _logged(metric: str, points: Series) -> Series:
    """The file has "nan" at each step where a metric was not logged. In the loss that may also be a real NaN."""
    steps = sorted(step for step, value in points.items() if not math.isnan(value))
    strides = {later - earlier for earlier, later in pairwise(steps[1:])}
    is_regular = len(strides) == 1 and min(strides) > 1 and max(points) - steps[-1] < min(strides)
    return {step: points[step] for step in steps} if metric != "loss" or is_regular else points
