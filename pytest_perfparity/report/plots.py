"""Sparklines, and the vertical scale that they share with the HTML plot."""

import math
from collections.abc import Iterable, Sequence

from pytest_perfparity.core.results import Trend

_BARS = "▁▂▃▄▅▆▇█"
_MAX_BARS = 50
_WARMUP_STEPS = 2
#: A scale spans at least this share of its top, so that noise in the last digit does not fill it.
_MIN_RELATIVE_SPAN = 0.02


def value_range(*series: Sequence[float]) -> tuple[float, float]:
    """Return the bottom and the top of a scale for these series.

    The warm-up steps are often 30 times slower than the rest, so they may overflow the scale.
    """
    values: list[float] = []
    for one_series in series:
        if len(one_series) > _WARMUP_STEPS:
            values += one_series[_WARMUP_STEPS:]
        else:
            values += one_series

    low = min(values)
    high = max(values)
    margin = max(0.0, _MIN_RELATIVE_SPAN * abs(high) - (high - low)) / 2
    bottom = low - margin
    top = high + margin
    if top > bottom:
        return bottom, top
    return bottom, high + 1


def values_of(points: Iterable[tuple[int, float]]) -> list[float]:
    return [value for _, value in points]


def sparklines(*series: Sequence[float]) -> list[str]:
    """Return one line of bars for each series, all on the same scale."""
    bottom, top = value_range(*series)
    return [_sparkline(values, bottom, top) for values in series]


def trend_lines(trend: Trend | None) -> list[str]:
    """Return labelled sparklines of the baseline and of the run."""
    if trend is None:
        return []
    baseline, now = sparklines(values_of(trend.baseline), values_of(trend.now))
    return [f"baseline {baseline}", f"now      {now}"]


def _sparkline(values: Sequence[float], bottom: float, top: float) -> str:
    steps_per_bar = math.ceil(len(values) / _MAX_BARS)
    bars = []
    for start in range(0, len(values), steps_per_bar):
        peak = max(values[start : start + steps_per_bar])
        height = (peak - bottom) / (top - bottom)
        # A height of 1 would be one past the tallest bar.
        height = min(max(height, 0), 0.999)
        bars.append(_BARS[int(height * len(_BARS))])
    return "".join(bars)
