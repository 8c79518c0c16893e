"""What is compared of a run, and stored as its baseline."""

import math
from dataclasses import dataclass, field, replace
from statistics import median

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table, is_integer, is_number
from pytest_perfparity.core.results import Trend
from pytest_perfparity.logs.formats.serving import LATENCY
from pytest_perfparity.logs.run import Run, Series
from pytest_perfparity.snapshot.tree import Tree
from pytest_perfparity.suites.runs.statistics import count_stalls

#: A baseline holds at most about this many steps of each metric.
MOST_POINTS = 1000
_MOST_PLOTTED = 200
# No measure is near this, and sums and ratios of what is below it stay finite.
_LARGEST = 1e100


@dataclass(frozen=True)
class RunMetrics:
    series: dict[str, Series]
    figures: dict[str, float]
    last_step: int | None
    #: Known from a file's format, and not stored.
    flops_span_the_step: bool = field(default=True, compare=False)

    @classmethod
    def of(cls, run: Run) -> "RunMetrics":
        series = {
            metric: _usable(metric, run.sample(metric, MOST_POINTS)) for metric in run.columns
        }
        series = {metric: points for metric, points in series.items() if points}
        figures = {name: value for name, value in run.figures.items() if _is_measured(name, value)}
        return cls(series, figures, run.steps[-1] if run.steps else None, run.flops_span_the_step)

    def metrics(self) -> set[str]:
        return self.series.keys() | self.figures.keys()

    def without(self, metrics: set[str]) -> "RunMetrics":
        series = {metric: points for metric, points in self.series.items() if metric not in metrics}
        return replace(
            self,
            series=series,
            figures={name: v for name, v in self.figures.items() if name not in metrics},
        )

    def to_tree(self) -> Tree:
        parts = {"series": self.series, "figures": self.figures, "last_step": self.last_step}
        return {key: part for key, part in parts.items() if part not in (None, {})}

    @classmethod
    def from_tree(cls, tree: Tree, label: str) -> "RunMetrics":
        def is_series(points: object) -> bool:
            return isinstance(points, dict) and all(
                is_integer(step) and is_number(v) for step, v in points.items()
            )

        table = Table(tree, label)
        table.allow("series", "figures", "last_step")
        series, figures = table.table("series"), table.table("figures")
        read = {
            str(m): _usable(m, series.get(m, is_series, "numbers by step", {}))
            for m in series.content
        }
        profile = cls(
            {metric: dict(sorted(points.items())) for metric, points in read.items() if points},
            {str(name): figures.get(name, is_number, "a number", 0) for name in figures.content},
            table.count("last_step", None, least=0),
        )
        if not profile.metrics():
            raise UserError(f"{label}: holds no measure")
        return profile


def _usable(metric: str, points: Series) -> Series:
    """A rate or time of 0 is what frameworks print when they have not measured."""
    lowest = -_LARGEST if metric == "loss" else 1 / _LARGEST
    return {step: value for step, value in points.items() if lowest < value < _LARGEST}


def _is_measured(figure: str, value: float) -> bool:
    return math.isfinite(value) and (value > 0 or not LATENCY.fullmatch(figure))


def summarize_baseline(tree: Tree) -> Tree:
    """A baseline as the few figures that a reviewer can read."""
    profile = RunMetrics.from_tree(tree, "the baseline")
    figures = {}
    for metric, points in profile.series.items():
        values = list(points.values())
        figures[metric] = (
            max(values)
            if metric == "memory"
            else values[-1]
            if metric == "loss"
            else median(values)
        )
    if "step_time" in profile.series:
        figures["stalls"] = count_stalls(list(profile.series["step_time"].values()))
    return figures | profile.figures | {"last_step": profile.last_step}


def trend_of(metric: str, baseline: Series, now: Series) -> Trend | None:
    def thinned(points: Series) -> tuple[tuple[int, float], ...]:
        # The largest of each stretch, so that a stall stays visible.
        pairs, size = list(points.items()), -(-len(points) // _MOST_PLOTTED)
        return tuple(
            max(pairs[start : start + size], key=lambda p: p[1])
            for start in range(0, len(pairs), size)
        )

    return (
        Trend(metric, thinned(baseline), thinned(now)) if min(len(baseline), len(now)) > 1 else None
    )
