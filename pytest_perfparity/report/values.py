"""Values, differences and single results as plain text."""

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.results import ABSENT, Difference, Result
from pytest_perfparity.core.wording import percent_change, pluralize, shorten
from pytest_perfparity.snapshot.tree import inline

_MOST_DIFFERENCES = 20


def format_difference(
    difference: Difference, width: int | None = None, percent: bool = False
) -> str:
    """`old → new`. Sides longer than `width` are cut, but never where they first differ."""
    expected, actual = difference.expected, difference.actual
    if expected is ABSENT and actual is ABSENT:
        return difference.message
    old, new = ("(absent)" if side is ABSENT else inline(side) for side in (expected, actual))
    if percent and is_number(expected) and is_number(actual):
        old, new = _rounded_apart(expected, actual)
    if width and max(len(old), len(new)) > width:
        shared = next(
            (index for index, char in enumerate(old) if char != new[index : index + 1]), len(old)
        )
        if shared > width // 2:
            old, new = ("…" + side[shared - width // 4 :] for side in (old, new))
        old, new = shorten(old, width), shorten(new, width)
    text = f"{old} → {new}"
    if percent and is_number(expected) and is_number(actual) and expected:
        text += f" ({percent_change(expected, actual)})"
    return f"{text}: {difference.message}" if difference.message else text


def _rounded_apart(old: float, new: float) -> tuple[str, str]:
    """Two measures with as few digits as tell them apart."""
    for digits in range(5, 18):
        if f"{old:.{digits}g}" != f"{new:.{digits}g}":
            return f"{old:.{digits}g}", f"{new:.{digits}g}"
    return (f"{old:.5g}",) * 2 if old == new else (repr(old), repr(new))


def format_result(result: Result) -> str:
    """A failed check as pytest, JUnit and editors show it."""
    lines = [result.message or pluralize(len(result.differences), "difference")]
    lines += [
        f"  {found.path}: {format_difference(found, 200)}"
        for found in result.differences[:_MOST_DIFFERENCES]
    ]
    if len(result.differences) > _MOST_DIFFERENCES:
        lines.append(f"  and {len(result.differences) - _MOST_DIFFERENCES:,} more")
    lines += [f"  at {frame}" for frame in result.trace]
    return escape_for_terminal("\n".join(lines))
