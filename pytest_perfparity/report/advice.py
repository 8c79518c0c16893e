"""The commands to run next."""

import shlex
from collections.abc import Iterator

from pytest_perfparity.core.results import Status
from pytest_perfparity.report.causes import Cause
from pytest_perfparity.report.model import Report

_ACCEPTABLE_CHECKS = ("speed", "memory", "loss")


def next_steps(report: Report, causes: list[Cause]) -> Iterator[tuple[str, str]]:
    """What to do, and the command for it."""
    if not report.command:
        return
    update = f"{report.command} --update-golden"
    mismatches = [result for result in report.results if result.status is Status.MISMATCHED]
    golden_paths = [cause.path for cause in causes if cause.check == "golden"]
    messages = [result.message for result in mismatches] + [
        problem.message for problem in report.problems
    ]
    if golden_paths:
        yield "If the changes to the goldens are intended", update
        yield (
            "To take only one cause, such as the largest",
            f"{update} --perfparity-accept={shlex.quote(golden_paths[0])}",
        )
    elif any("--update-golden" in message for message in messages):
        yield "To bring the goldens up to date", update
    if worse := dict.fromkeys(
        result.check for result in mismatches if result.check in _ACCEPTABLE_CHECKS
    ):
        flags = " ".join(f"--perfparity-accept={check}" for check in worse)
        yield "To take the worse runs as the baselines", f"{update} {flags}"
    if any(result.status.fails for result in report.results):
        yield "To see every case and value", f"{report.command} -vv"
