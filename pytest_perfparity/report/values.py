"""Formats differences and single results as plain text."""

import os
from typing import Any

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.results import ABSENT, Difference, Result
from pytest_perfparity.core.wording import percent_change, pluralize, shorten
from pytest_perfparity.snapshot.tree import inline

_MAX_DIFFERENCES = 20
_RESULT_VALUE_WIDTH = 200
_MIN_DIGITS = 5
#: This many significant digits tell any two floats apart.
_MAX_DIGITS = 17


def format_difference(
    difference: Difference, width: int | None = None, percent: bool = False
) -> str:
    """Return the difference as "old → new".

    Values longer than `width` are shortened, but the place where they first differ stays visible.
    With `percent`, numbers are rounded and their relative change is added.
    """
    expected = difference.expected
    actual = difference.actual
    if expected is ABSENT and actual is ABSENT:
        return difference.message

    is_measurement = percent and is_number(expected) and is_number(actual)
    if is_measurement:
        old, new = _round_distinctly(expected, actual)
    else:
        old = _format_value(expected)
        new = _format_value(actual)
    if width and max(len(old), len(new)) > width:
        old, new = _shorten_around_difference(old, new, width)

    text = f"{old} → {new}"
    if is_measurement and expected != 0:
        text += f" ({percent_change(expected, actual)})"
    if difference.message:
        text += f": {difference.message}"
    return text


def format_result(result: Result) -> str:
    """Return the text that pytest, JUnit and editors show for a failed check."""
    lines = [result.message or pluralize(len(result.differences), "difference")]
    for difference in result.differences[:_MAX_DIFFERENCES]:
        lines.append(f"  {difference.path}: {format_difference(difference, _RESULT_VALUE_WIDTH)}")
    omitted = len(result.differences) - _MAX_DIFFERENCES
    if omitted > 0:
        lines.append(f"  and {omitted:,} more")
    for frame in result.trace:
        lines.append(f"  at {frame}")
    return escape_for_terminal("\n".join(lines))


def _format_value(value: Any) -> str:
    if value is ABSENT:
        return "(absent)"
    return inline(value)


def _round_distinctly(old: float, new: float) -> tuple[str, str]:
    """Format two numbers with as few digits as are needed to tell them apart."""
    for digits in range(_MIN_DIGITS, _MAX_DIGITS + 1):
        old_text = f"{old:.{digits}g}"
        new_text = f"{new:.{digits}g}"
        if old_text != new_text:
            return old_text, new_text
    if old == new:
        text = f"{old:.{_MIN_DIGITS}g}"
        return text, text
    # Large integers can differ in digits that a float does not have.
    return repr(old), repr(new)


def _shorten_around_difference(old: str, new: str, width: int) -> tuple[str, str]:
    common_length = len(os.path.commonprefix([old, new]))
    if common_length > width // 2:
        start = common_length - width // 4
        old = "…" + old[start:]
        new = "…" + new[start:]
    return shorten(old, width), shorten(new, width)
