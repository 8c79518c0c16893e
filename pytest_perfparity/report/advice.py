"""The commands that a report suggests running next."""

import shlex
from typing import NamedTuple

from pytest_perfparity.core.results import GOLDEN_CHECK, Fix, Result, Status
from pytest_perfparity.report.causes import Cause
from pytest_perfparity.report.model import Report


class NextStep(NamedTuple):
    """A command, and the reason to run it."""

    purpose: str
    command: str


def next_steps(report: Report, causes: list[Cause]) -> list[NextStep]:
    """Return the commands to suggest. `causes` are the report's causes, the largest first."""
    if not report.command:
        return []

    steps = []
    update = f"{report.command} --update-golden"
    mismatches = [result for result in report.results if result.status is Status.MISMATCHED]

    golden_paths = [cause.path for cause in causes if cause.check == GOLDEN_CHECK]
    if golden_paths:
        accept_largest = f"{update} --perfparity-accept={shlex.quote(golden_paths[0])}"
        steps.append(NextStep("If the changes to the goldens are intended", update))
        steps.append(NextStep("To accept only one cause, such as the largest", accept_largest))
    elif _needs_update(report, mismatches):
        steps.append(NextStep("To bring the goldens up to date", update))

    checks = dict.fromkeys(result.check for result in mismatches if result.fix is Fix.ACCEPT)
    if checks:
        flags = " ".join(f"--perfparity-accept={check}" for check in checks)
        steps.append(NextStep("To accept the worse runs as the baselines", f"{update} {flags}"))

    if any(result.status.fails for result in report.results):
        steps.append(NextStep("To see every case and value", f"{report.command} -vv"))
    return steps


def _needs_update(report: Report, mismatches: list[Result]) -> bool:
    if any(result.fix is Fix.UPDATE for result in mismatches):
        return True
    return any(problem.fix is Fix.UPDATE for problem in report.problems)
