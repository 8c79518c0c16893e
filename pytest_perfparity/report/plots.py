"""Series as sparklines, and the scale that they share with the HTML plot."""

from collections.abc import Sequence

from pytest_perfparity.core.results import Trend

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH = 50


def scale_of(*series: Sequence[float]) -> tuple[float, float]:
    """The range to draw. The first two steps, often 30 times slower than the rest, are left to overflow it."""
    values = [value for values in series for value in (values[2:] or values)]
    low, high = min(values), max(values)
    margin = (
        max(0.0, 0.02 * abs(high) - (high - low)) / 2
    )  # else noise in the last digit would fill the height
    return low - margin, (high + margin) if high + margin > low - margin else high + 1


def sparklines(*series: Sequence[float]) -> list[str]:
    low, high = scale_of(*series)

    def line(values: Sequence[float]) -> str:
        size = -(-len(values) // _WIDTH)
        peaks = (max(values[start : start + size]) for start in range(0, len(values), size))
        return "".join(
            _BARS[int(min(max((peak - low) / (high - low), 0), 0.999) * len(_BARS))]
            for peak in peaks
        )

    return list(map(line, series))


def trend_lines(trend: Trend | None) -> list[str]:
    if trend is None:
        return []
    baseline, now = sparklines(
        *([value for _, value in side] for side in (trend.baseline, trend.now))
    )
    return [f"baseline {baseline}", f"now      {now}"]
