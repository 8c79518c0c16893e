"""The `golden_values_*.json` of Megatron-LM's functional tests."""

import math
from itertools import pairwise

from pytest_perfparity.logs.format_types import JsonFormat, JsonObject
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.run import Series
from pytest_perfparity.logs.values import parse_series

_METRIC_BY_KEY = {
    "iteration-time": "step_time",
    "lm loss": "loss",
    "mem-max-allocated-bytes": "memory",
}


def _read(document: JsonObject, recorder: Recorder) -> bool:
    series = {}
    for key, entry in document.items():
        if key in _METRIC_BY_KEY and isinstance(entry, dict) and "values" in entry:
            metric = _METRIC_BY_KEY[key]
            series[metric] = _without_unlogged_steps(metric, parse_series(entry["values"], key))
    recorder.add_series(series)
    return bool(series)


def _without_unlogged_steps(metric: str, points: Series) -> Series:
    """Drop the "nan" that the file has at each step where a metric was not logged.

    A NaN loss may also be real, so NaN losses are dropped only if a log interval explains them.
    """
    logged_steps = sorted(step for step, value in points.items() if not math.isnan(value))
    if metric == "loss" and not _follows_log_interval(logged_steps, max(points, default=0)):
        return points
    return {step: points[step] for step in logged_steps}


def _follows_log_interval(logged_steps: list[int], last_step: int) -> bool:
    """Return whether the steps are evenly spaced, with gaps, and none is missing at the end."""
    # The first step is logged whatever the interval is.
    gaps = {later - earlier for earlier, later in pairwise(logged_steps[1:])}
    if len(gaps) != 1:
        return False
    [interval] = gaps
    return interval > 1 and last_step - logged_steps[-1] < interval


FORMAT = JsonFormat("Megatron-LM's golden_values JSON", _read)
