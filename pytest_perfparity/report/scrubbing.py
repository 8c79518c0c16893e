"""Removes the secrets from a whole report. Every output is rendered from the report it returns."""

from dataclasses import replace

from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.secrets.scrubbing import (
    scrub_golden_change,
    scrub_problem,
    scrub_result,
)
from pytest_perfparity.report.model import Report


def scrub_report(report: Report, secrets: Secrets) -> Report:
    return replace(
        report,
        results=[scrub_result(result, secrets) for result in report.results],
        problems=[scrub_problem(problem, secrets) for problem in report.problems],
        golden_changes=[scrub_golden_change(change, secrets) for change in report.golden_changes],
        notes=list(map(secrets.scrub, report.notes)),
        command=secrets.scrub(report.command),
    )
