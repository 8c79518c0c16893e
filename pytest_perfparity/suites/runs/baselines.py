"""When an update takes a healthy run as the new baseline."""

from collections.abc import Collection, Mapping

from pytest_perfparity.core.results import Status
from pytest_perfparity.suites.runs.comparisons import MetricChange
from pytest_perfparity.suites.runs.metrics import RunMetrics


def reason_to_keep(
    baseline: RunMetrics,
    now: RunMetrics,
    comparisons: Mapping[str, MetricChange],
    limits: Mapping[str, float],
    accepted: Collection[str],
) -> str | None:
    """Why the old baseline stays, or None. `accepted` are the checks that --perfparity-accept names."""
    worse = [
        check for check, comparison in comparisons.items() if _is_worse(comparison, limits[check])
    ]
    if refused := [check for check in worse if check not in accepted]:
        return f"this run is worse; {' '.join(f'--perfparity-accept={check}' for check in refused)} takes it"
    if accepted:
        return None
    if any(
        2 * len(now.series.get(metric, ())) < len(points)
        for metric, points in baseline.series.items()
    ):
        return "this run gives less than half as many steps"
    # Else small losses, each within the limit, would add up over many updates.
    slips = any(comparison.change > 0 for comparison in comparisons.values())
    has_news = now.metrics() != baseline.metrics() or any(
        comparison.is_news for comparison in comparisons.values()
    )
    return "this run is within its limits but no better" if slips and not has_news else None


def _is_worse(comparison: MetricChange, limit: float) -> bool:
    """An inconclusive run counts if its best estimate is past the limit."""
    return comparison.status is Status.MISMATCHED or (
        comparison.status is Status.SKIPPED and comparison.change > limit
    )
