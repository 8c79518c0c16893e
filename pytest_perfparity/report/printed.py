"""Chooses what to show of the output that came with a group of equal errors."""

from pytest_perfparity.core.results import Result
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.report.entries import DetailLimits, Printed

_BRIEF_LINES = 5
_BRIEF_WIDTH = 300


def printed_by(results: list[Result], limits: DetailLimits) -> Printed | None:
    """Return the output of the first result that has any."""
    for result in results:
        if result.output.strip():
            return _excerpt(result, limits)
    return None


def _excerpt(result: Result, limits: DetailLimits) -> Printed:
    all_lines = result.output.strip("\r\n").splitlines()
    heading = f"{result.case} printed:"
    max_lines = limits.when_brief(_BRIEF_LINES)
    if max_lines is None:
        return Printed(heading, all_lines, whole="")

    filled_lines = [line for line in all_lines if line.strip()]
    shown = [shorten(line, _BRIEF_WIDTH) for line in filled_lines[-max_lines:]]
    if shown == filled_lines:
        return Printed(heading, shown, whole="")
    if len(shown) < len(filled_lines):
        heading = f"{result.case} printed (last {len(shown)} of {len(filled_lines):,} lines):"
    return Printed(heading, shown, whole="\n".join(all_lines))
