"""The gate's comparison, for use in an ordinary test."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.secrets.scrubbing import scrub_differences
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.report.values import format_difference
from pytest_perfparity.snapshot.capture import Capturer
from pytest_perfparity.snapshot.diff import Tolerances, differences


def assert_parity(
    legacy: object,
    new: object,
    *,
    ignore: Iterable[str] = (),
    tolerance: Mapping[str, float] | float | None = None,
) -> None:
    """Fail unless the two configs are the same in every field, as the `legacy` check sees them.

    `ignore` lists path globs to leave out. `tolerance` maps path globs to relative tolerances, or
    is one tolerance for every number.
    """
    __tracebackhide__ = True
    if isinstance(ignore, str):
        ignore = [ignore]
    secrets = Secrets()
    try:
        capturer = Capturer(Path.cwd(), secrets, ignore)
        tolerances = _as_tolerances(tolerance)
        expected = capturer.capture(legacy)
        actual = capturer.capture(new)
    except UserError as error:
        raise AssertionError(secrets.scrub(str(error))) from None

    found = differences(expected.tree, actual.tree, tolerances)
    if found:
        lines = [f"{pluralize(len(found), 'difference')}, legacy → new:"]
        for difference in scrub_differences(found, secrets):
            lines.append(f"  {difference.path}: {format_difference(difference)}")
        raise AssertionError("\n".join(lines))
    if actual.is_empty:
        raise AssertionError(
            "nothing was compared: both configs are empty, or `ignore` covers all of them"
        )


def _as_tolerances(tolerance: Mapping[str, float] | float | None) -> Tolerances:
    if isinstance(tolerance, Mapping):
        return Tolerances(tolerance)
    return Tolerances(default=tolerance)
