"""The `speed`, `memory` and `loss` checks: one run against its baseline."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean, median
from types import MappingProxyType

from pytest_perfparity.core.results import Status, Trend
from pytest_perfparity.core.wording import percent_change
from pytest_perfparity.logs.formats.serving import LATENCY, PER_GPU, TOTALS
from pytest_perfparity.logs.run import Series
from pytest_perfparity.suites.runs.metrics import RunMetrics, trend_of
from pytest_perfparity.suites.runs.statistics import compare_times, steady

# TFLOP/s comes last because it also moves when the formula behind it does.
_SPEED_METRICS = (
    ("step_time", "step time", " s"),
    ("tokens_per_s_per_gpu", "tokens/s per GPU", ""),
)
_LAST_RESORT = ("tflops_per_s_per_gpu", "TFLOP/s per GPU", "")
# Logs round both figures, so a smaller gap between them says nothing.
_FORMULA_GAP = 0.02
# The slowest requests are few, and vary more between runs than the median does.
_TAIL_PERCENTILE = 90
_TAIL_FACTOR = 3
_ROUNDING = 1e-9


@dataclass(frozen=True)
class MetricChange:
    status: Status
    message: str
    #: Relative to the baseline; above 0 is worse.
    change: float = 0.0
    #: Better or otherwise different enough that an update should record it.
    is_news: bool = False
    trend: Trend | None = None


def compare_speed(baseline: RunMetrics, now: RunMetrics, limit: float) -> MetricChange:
    if baseline.figures and now.figures:
        return _compare_serving(baseline.figures, now.figures, limit)
    shared = baseline.series.keys() & now.series.keys()
    metric, label, unit = next(
        (entry for entry in (*_SPEED_METRICS, _LAST_RESORT) if entry[0] in shared), ("",) * 3
    )
    if not metric:
        return MetricChange(Status.SKIPPED, "the run and its baseline share no measure of speed")

    before, after = _times(baseline, metric), _times(now, metric)
    change = compare_times(before, after)
    old, new = (
        median(steady(times)) ** (1 if metric == "step_time" else -1) for times in (before, after)
    )
    facts = f"{label} {old:.5g}{unit} → {new:.5g}{unit} ({percent_change(old, new)})"
    bound, is_news = 1 + limit + _ROUNDING, False
    if change.low > bound:
        status, message = Status.MISMATCHED, f"slower: {facts}, past the limit of {limit * 100:g}%"
    elif change.new_stalls:
        status, message = (
            Status.MISMATCHED,
            f"new stalls: {change.new_stalls} steps over 1.5 x the median; {facts}",
        )
    elif change.high > bound:
        span = f"{percent_change(1, change.low)} to {percent_change(1, change.high)}"
        status, message = (
            Status.SKIPPED,
            f"inconclusive: {facts}, but the steps are so noisy that {span} in time would fit",
        )
    else:
        faster, formula = (
            change.high < 1 / bound,
            _formula_note(baseline, now, metric, change.ratio),
        )
        status, message = (
            Status.PASSED,
            "; ".join(filter(None, (f"faster: {facts}" if faster else facts, formula))),
        )
        is_news = faster or bool(formula)
    return MetricChange(
        status,
        message,
        change.ratio - 1,
        is_news,
        trend_of(metric, baseline.series[metric], now.series[metric]),
    )


def _times(profile: RunMetrics, metric: str) -> list[float]:
    return [
        value if metric == "step_time" else 1 / value for value in profile.series[metric].values()
    ]


def _formula_note(baseline: RunMetrics, now: RunMetrics, metric: str, time_ratio: float) -> str:
    tflops = _LAST_RESORT[0]
    if (
        metric == tflops
        or tflops not in baseline.series
        or tflops not in now.series
        or not now.flops_span_the_step
    ):
        return ""
    old, new = (1 / median(steady(_times(profile, tflops))) for profile in (baseline, now))
    if abs(new / old * time_ratio - 1) <= _FORMULA_GAP:
        return ""
    return f"TFLOP/s per GPU {old:.5g} → {new:.5g} ({percent_change(old, new)}) does not follow it: a change of formula"


def _compare_serving(
    baseline: Mapping[str, float], now: Mapping[str, float], limit: float
) -> MetricChange:
    shared = [name for name in now if baseline.get(name, 0) > 0 and now[name] > 0]
    rates = [name for name in (*TOTALS, *PER_GPU) if name in shared]
    costs = {name: baseline[name] / now[name] - 1 for name in rates}
    costs |= {name: now[name] / baseline[name] - 1 for name in shared if LATENCY.fullmatch(name)}
    if not costs:
        return MetricChange(Status.SKIPPED, "the run and its baseline share no measure of speed")

    def facts(names: list[str]) -> str:
        return "; ".join(
            f"{n} {baseline[n]:.5g} → {now[n]:.5g} ({percent_change(baseline[n], now[n])})"
            for n in names
        )

    limits = {name: limit * (_TAIL_FACTOR if _is_tail(name) else 1) + _ROUNDING for name in costs}
    worst = max(costs.values())
    if worse := [name for name, cost in costs.items() if cost > limits[name]]:
        return MetricChange(
            Status.MISMATCHED, f"slower: {facts(worse)}, past the limit of {limit * 100:g}%", worst
        )
    if better := [name for name, cost in costs.items() if cost < -limits[name]]:
        return MetricChange(Status.PASSED, f"faster: {facts(better)}", worst, is_news=True)
    return MetricChange(Status.PASSED, facts(list(costs)[:1]), worst)


def _is_tail(name: str) -> bool:
    latency = LATENCY.fullmatch(name)
    return latency is not None and float(latency["percentile"] or 50) >= _TAIL_PERCENTILE


def compare_memory(baseline: RunMetrics, now: RunMetrics, limit: float) -> MetricChange:
    if "memory" not in baseline.series or "memory" not in now.series:
        return MetricChange(Status.SKIPPED, "the run or its baseline gives no memory")
    before, after = baseline.series["memory"], now.series["memory"]
    old, new = max(before.values()), max(after.values())
    facts = (
        f"peak memory {old / 2**30:.4g} GiB → {new / 2**30:.4g} GiB ({percent_change(old, new)})"
    )
    return _against_limit(new / old - 1, limit, facts, trend_of("memory", before, after))


def compare_loss(baseline: RunMetrics, now: RunMetrics, limit: float) -> MetricChange:
    """At the same steps, averaged: over the second half, and over the last tenth for a late divergence."""
    before, after = baseline.series.get("loss", {}), now.series.get("loss", {})
    if before and not before.keys() & after.keys():  # they log at other steps
        before = _interpolated(before, after)
    steps = [step for step in before if step in after]
    if not steps:
        return MetricChange(
            Status.SKIPPED, "the run and its baseline give no loss at the same steps"
        )
    changes = []
    for window in (steps[len(steps) // 2 :], steps[-max(len(steps) // 10, 1) :]):
        old, new = fmean(before[step] for step in window), fmean(after[step] for step in window)
        scale = fmean(abs(before[step]) for step in window) or abs(new) or 1
        facts = f"mean loss of steps {window[0]} to {window[-1]}: {old:.5g} → {new:.5g} ({(new - old) / scale:+.1%})"
        changes.append(((new - old) / scale, facts))
    change, facts = max(changes)
    trend = trend_of("loss", before, after)
    if change > limit and min(before.values()) < 0 < max(before.values()):
        return MetricChange(
            Status.SKIPPED,
            f"inconclusive: {facts}, but this loss hovers around 0, as in RL",
            change,
            trend=trend,
        )
    return _against_limit(change, limit, facts, trend)


def _interpolated(points: Series, steps: Iterable[int]) -> Series:
    known, between = list(points), {}
    for step in steps:
        if 0 < (index := bisect(known, step)) < len(known):
            left, right = known[index - 1], known[index]
            between[step] = points[left] + (points[right] - points[left]) * (step - left) / (
                right - left
            )
    return between


def _against_limit(change: float, limit: float, facts: str, trend: Trend | None) -> MetricChange:
    if change > limit + _ROUNDING:
        return MetricChange(
            Status.MISMATCHED,
            f"higher: {facts}, past the limit of {limit * 100:g}%",
            change,
            trend=trend,
        )
    is_lower = change < -limit - _ROUNDING
    return MetricChange(
        Status.PASSED, f"lower: {facts}" if is_lower else facts, change, is_lower, trend
    )


COMPARISONS: Mapping[str, Callable[[RunMetrics, RunMetrics, float], MetricChange]] = (
    MappingProxyType({"speed": compare_speed, "memory": compare_memory, "loss": compare_loss})
)
#: How much worse than its baseline a run may be, as a fraction, unless `limits` says otherwise.
DEFAULT_LIMITS: Mapping[str, float] = MappingProxyType(
    {"speed": 0.05, "memory": 0.02, "loss": 0.01}
)
