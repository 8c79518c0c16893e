"""Decides whether an update replaces a baseline with a healthy run."""

from collections.abc import Collection, Mapping

from pytest_perfparity.core.results import Status
from pytest_perfparity.suites.runs.metric_change import MetricChange
from pytest_perfparity.suites.runs.metrics import RunMetrics


def reason_to_keep(
    baseline: RunMetrics,
    now: RunMetrics,
    comparisons: Mapping[str, MetricChange],
    limits: Mapping[str, float],
    accepted: Collection[str],
) -> str | None:
    """Return why the old baseline stays, or None if the run should replace it.

    `accepted` holds the checks that --perfparity-accept names.
    """
    missing_flags = []
    for check, comparison in comparisons.items():
        if _is_worse(comparison, limits[check]) and check not in accepted:
            missing_flags.append(f"--perfparity-accept={check}")
    if missing_flags:
        return f"this run is worse; accept it with {' '.join(missing_flags)}"
    if accepted:
        return None
    if _is_fragment(baseline, now):
        return "this run has less than half as many steps"

    # Small regressions, each within the limit, would otherwise add up over many updates.
    is_slightly_worse = any(comparison.change > 0 for comparison in comparisons.values())
    is_notable = any(comparison.is_news for comparison in comparisons.values())
    has_same_metrics = now.metrics() == baseline.metrics()
    if is_slightly_worse and has_same_metrics and not is_notable:
        return "this run is within its limits but no better"
    return None


def _is_worse(comparison: MetricChange, limit: float) -> bool:
    if comparison.status is Status.SKIPPED:
        # An inconclusive run counts as worse if its best estimate is past the limit.
        return comparison.change > limit
    return comparison.status is Status.MISMATCHED


def _is_fragment(baseline: RunMetrics, now: RunMetrics) -> bool:
    for metric, baseline_points in baseline.series.items():
        if len(now.series.get(metric, {})) < len(baseline_points) / 2:
            return True
    return False
