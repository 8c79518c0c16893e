"""Plots a run's series and its baseline's as an inline SVG."""

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_perfparity.core.results import Status, Trend
from pytest_perfparity.report.html.markup import Markup, tag
from pytest_perfparity.report.plots import value_range, values_of

_WIDTH = 640
_HEIGHT = 170

# The edges of the area that holds the lines. In SVG, y grows downwards.
_LEFT = 76
_RIGHT = _WIDTH - 4
_TOP = 26
_BOTTOM = _HEIGHT - 22

# Values outside the scale are clipped to these shares of its height.
_MIN_HEIGHT_SHARE = -0.02
_MAX_HEIGHT_SHARE = 1.06

_LEGEND_Y = 12
_STEP_LABEL_Y = _HEIGHT - 4


@dataclass(frozen=True)
class _Scale:
    first_step: int
    last_step: int
    low: float
    high: float

    def position(self, step: int, value: float) -> str:
        """Return a point as SVG coordinates."""
        step_span = max(self.last_step - self.first_step, 1)
        width_share = (step - self.first_step) / step_span
        height_share = (value - self.low) / (self.high - self.low)
        height_share = min(max(height_share, _MIN_HEIGHT_SHARE), _MAX_HEIGHT_SHARE)
        x = _LEFT + width_share * (_RIGHT - _LEFT)
        y = _BOTTOM - height_share * (_BOTTOM - _TOP)
        return f"{x:.1f},{y:.1f}"


def render_plot(trend: Trend, status: Status) -> Markup:
    """Return the plot. The run's line has the colour of `status`."""
    steps = [step for step, _ in trend.baseline + trend.now]
    low, high = value_range(values_of(trend.baseline), values_of(trend.now))
    scale = _Scale(first_step=min(steps), last_step=max(steps), low=low, high=high)
    legend = tag(
        "text",
        f"{trend.metric}: ",
        tag("tspan", " ━ baseline", class_="baseline"),
        tag("tspan", " ━ now", class_=status),
        x=_LEFT,
        y=_LEGEND_Y,
    )
    return tag(
        "svg",
        _axes(scale),
        legend,
        _polyline(trend.baseline, scale, css_class="baseline"),
        _polyline(trend.now, scale, css_class=status),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{trend.metric} by step, for the baseline and now",
    )


def _axes(scale: _Scale) -> list[Markup]:
    return [
        tag("line", x1=_LEFT, x2=_WIDTH, y1=_TOP, y2=_TOP),
        tag("line", x1=_LEFT, x2=_WIDTH, y1=_BOTTOM, y2=_BOTTOM),
        _value_label(scale.high, y=_TOP),
        _value_label(scale.low, y=_BOTTOM),
        tag("text", f"step {scale.first_step}", x=_LEFT, y=_STEP_LABEL_Y),
        tag("text", str(scale.last_step), x=_WIDTH, y=_STEP_LABEL_Y, text_anchor="end"),
    ]


def _value_label(value: float, y: int) -> Markup:
    """Return a label just left of the grid line at `y`, and centred on it."""
    return tag("text", f"{value:.4g}", x=_LEFT - 6, y=y + 4, text_anchor="end")


def _polyline(points: Iterable[tuple[int, float]], scale: _Scale, css_class: str) -> Markup:
    positions = " ".join(scale.position(step, value) for step, value in points)
    return tag("polyline", points=positions, class_=css_class)
