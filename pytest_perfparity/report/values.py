"""Values, differences and single results as plain text."""

import re

from pytest_perfparity.files.table import is_number
from pytest_perfparity.results import ABSENT, Difference, Result
from pytest_perfparity.snapshot.tree import inline
from pytest_perfparity.words import count_of, percent_change, shortened

# Control codes, and the marks that reorder or hide text.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]")
# CI runners take these for commands: GitHub at the start of a line, its older form and Azure anywhere.
_CI_COMMAND = re.compile(r"^([^\S\n]*(?:\x1b\[[\d;]*m[^\S\n]*)*:)(?=:)|(##)(?=(?:vso)?\[)", re.MULTILINE)
_MOST_DIFFERENCES = 20


def visible(text: str) -> str:
    """The text with whatever a terminal would obey, or a reader could not see, spelled out."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(output: str) -> str:
    """Finished terminal output in which no line is a command to a CI runner."""
    return _CI_COMMAND.sub(lambda found: (found[1] or found[2]) + " ", output)


def show_difference(difference: Difference, width: int | None = None, percent: bool = False) -> str:
    """`old → new`. Sides longer than `width` are cut, but never where they first differ."""
    expected, actual = difference.expected, difference.actual
    if expected is ABSENT and actual is ABSENT:
        return difference.message
    old, new = ("(absent)" if side is ABSENT else inline(side) for side in (expected, actual))
    if percent and is_number(expected) and is_number(actual):
        old, new = _rounded_apart(expected, actual)
    if width and max(len(old), len(new)) > width:
        shared = next((index for index, char in enumerate(old) if char != new[index : index + 1]), len(old))
        if shared > width // 2:
            old, new = ("…" + side[shared - width // 4 :] for side in (old, new))
        old, new = shortened(old, width), shortened(new, width)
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


def show_result(result: Result) -> str:
    """A failed check as pytest, JUnit and editors show it."""
    lines = [result.message or count_of(len(result.differences), "difference")]
    lines += [f"  {found.path}: {show_difference(found, 200)}" for found in result.differences[:_MOST_DIFFERENCES]]
    if len(result.differences) > _MOST_DIFFERENCES:
        lines.append(f"  and {len(result.differences) - _MOST_DIFFERENCES:,} more")
    lines += [f"  at {frame}" for frame in result.trace]
    return inert(visible("\n".join(lines)))
