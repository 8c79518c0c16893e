"""A run's series and its baseline's, as an inline SVG."""

from pytest_perfparity.core.results import Status, Trend
from pytest_perfparity.report.html.markup import Markup, tag
from pytest_perfparity.report.plots import scale_of

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 640, 170, 76, 26, 22


def plot(trend: Trend, status: Status) -> Markup:
    sides = {"baseline": trend.baseline, "now": trend.now}
    low, high = scale_of(*([value for _, value in points] for points in sides.values()))
    steps = [step for points in sides.values() for step, _ in points]
    first, last, floor = min(steps), max(steps), _HEIGHT - _BOTTOM

    def place(step: int, value: float) -> str:
        x = _LEFT + (step - first) / (last - first or 1) * (_WIDTH - _LEFT - 4)
        share = min(max((value - low) / (high - low), -0.02), 1.06)
        return f"{x:.1f},{floor - share * (floor - _TOP):.1f}"

    colours = {"baseline": "baseline", "now": status}
    return tag(
        "svg",
        (tag("line", x1=_LEFT, x2=_WIDTH, y1=y, y2=y) for y in (_TOP, floor)),
        (
            tag("text", f"{value:.4g}", x=_LEFT - 6, y=y + 4, text_anchor="end")
            for value, y in ((high, _TOP), (low, floor))
        ),
        tag("text", f"step {first}", x=_LEFT, y=_HEIGHT - 4),
        tag("text", str(last), x=_WIDTH, y=_HEIGHT - 4, text_anchor="end"),
        tag(
            "text",
            f"{trend.metric}: ",
            (tag("tspan", f" ━ {side}", class_=colours[side]) for side in sides),
            x=_LEFT,
            y=12,
        ),
        (
            tag("polyline", points=" ".join(place(*p) for p in points), class_=colours[side])
            for side, points in sides.items()
        ),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{trend.metric} by step, for the baseline and now",
    )
