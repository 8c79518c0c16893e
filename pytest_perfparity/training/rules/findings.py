"""What a built-in rule yields.

A rule is a generator. If it cannot make its main check it raises `Unknown`, and is then skipped
unless it has already yielded a finding.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_perfparity.training.job import Job, Unknown


class Finding(NamedTuple):
    """A mistake in a recipe."""

    #: The config path at fault. Users' waivers match it.
    path: str
    message: str
    #: "FILE:LINE", if that is not simply where the value at `path` was set.
    origin: str = ""


class Remark(NamedTuple):
    """Something that the reader of a passing rule should know."""

    message: str
    #: It only says what could not be checked, so a report's summary leaves it out.
    is_routine: bool = False


Findings = Iterator[Finding | Remark]
JobCheck = Callable[[Job], Iterable[Finding | Remark]]


def where_known(job: Job, checks: Iterable[JobCheck]) -> Findings:
    """Run these minor checks. One whose input is unknown gives a remark, and the others go on."""
    for check in checks:
        try:
            yield from check(job)
        except Unknown as reason:
            yield Remark(f"checked only in part: {reason}", is_routine=True)
