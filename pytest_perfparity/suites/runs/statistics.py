"""Telling a slowdown from noise in two series of step times.

Steps of one job are correlated, start slowly and have spikes. So the warm-up is dropped, medians are
compared, and each median's bounds are widened by the series' autocorrelation. The bounds leave out the
drift between runs, which one run cannot show: they are no confidence interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import StatisticsError, correlation, median

_SIGMA_PER_MAD = 1.4826
# Half of 1.645: order statistics this far from the middle bound a median 95% of the time on each side.
_RANK_WIDTH = 0.82
_STALL_FACTOR = 1.5
_FEWEST_STALLS = 3
_STALL_SHARE_RISE = 0.05


@dataclass(frozen=True)
class Change:
    """Ratios of now to the baseline: of the medians, and its bounds."""

    ratio: float
    low: float
    high: float
    #: Steps over 1.5 x the median, if they are clearly more than the baseline's.
    new_stalls: int


def compare_times(baseline: Sequence[float], now: Sequence[float]) -> Change:
    before, after = steady(baseline), steady(now)
    ratio = median(after) / median(before)
    (before_down, before_up), (after_down, after_up) = _log_widths(before), _log_widths(after)
    low = ratio * math.exp(-math.hypot(after_down, before_up))
    high = ratio * math.exp(math.hypot(after_up, before_down))
    # A run that is slow for half its length has moved its own median.
    stalls = _stalls(after, median(before if ratio > _STALL_FACTOR else after))
    is_new = (
        stalls >= _FEWEST_STALLS
        and stalls / len(after) - _stalls(before, median(before)) / len(before) >= _STALL_SHARE_RISE
    )
    return Change(ratio, low, high, stalls if is_new else 0)


def steady(times: Sequence[float]) -> Sequence[float]:
    """Without the warm-up: two steps, then more until three in a row look like the second half."""
    late = times[len(times) // 2 :]
    centre = median(late)
    band = max(3 * _SIGMA_PER_MAD * median(abs(time - centre) for time in late), 0.02 * centre)
    start = min(2, len(times) - 1)
    while start < len(times) // 4 and any(
        abs(time - centre) > band for time in times[start : start + 3]
    ):
        start += 1
    return times[start:]


def _log_widths(times: Sequence[float]) -> tuple[float, float]:
    """How far below and above its median the true median of this run may lie."""
    ordered, count = sorted(times), len(times)
    persistence = min(max(_rank_autocorrelation(times), 0), 0.9)
    reach = _RANK_WIDTH * math.sqrt(count * (1 + persistence) / (1 - persistence))
    low = ordered[max(math.floor((count - 1) / 2 - reach), 0)]
    high = ordered[min(math.ceil((count - 1) / 2 + reach), count - 1)]
    return math.log(median(ordered) / low), math.log(high / median(ordered))


def _rank_autocorrelation(times: Sequence[float]) -> float:
    positions: dict[float, list[int]] = {}
    for position, time in enumerate(sorted(times)):
        positions.setdefault(time, []).append(position)
    ranks = [(positions[time][0] + positions[time][-1]) / 2 for time in times]
    try:
        return correlation(ranks[:-1], ranks[1:])
    except StatisticsError:  # too short, or constant
        return 0


def count_stalls(times: Sequence[float]) -> int:
    settled = steady(times)
    return _stalls(settled, median(settled))


def _stalls(times: Sequence[float], usual: float) -> int:
    return sum(time > _STALL_FACTOR * usual for time in times)
