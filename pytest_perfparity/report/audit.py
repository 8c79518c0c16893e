"""Finds the problems that show only in the results of a whole suite.

Merged shards are audited as one run.
"""

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import LEGACY_CHECK, Problem, ProblemKind, Status
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.unused_waivers import find_unused_waivers


def audit(report: Report) -> list[Problem]:
    """Return the suite-wide problems that the report does not list yet."""
    problems = []
    for suite in report.suites:
        if not suite.check_ids() and not suite.configured:
            message = (
                f'{suite.name}: has goldens = "none" and no other check, so nothing was checked; '
                "add a rule or a `legacy` hook, or pass --perfparity-legacy-ref"
            )
            problems.append(Problem(ProblemKind.IDLE_CHECK, message))
        elif _skipped_everything(suite, report):
            message = f"{suite.name}: every check was skipped, so nothing was checked"
            problems.append(Problem(ProblemKind.ALL_SKIPPED, message))
        else:
            problems += _idle_checks(suite, report)

        for waiver in find_unused_waivers(suite, report):
            if waiver.is_stale:
                problems.append(Problem(ProblemKind.STALE_WAIVER, waiver.message))
    listed = set(report.problems)
    return [problem for problem in problems if problem not in listed]


def _skipped_everything(suite: SuitePlan, report: Report) -> bool:
    if not report.ran_all_of(suite):
        return False
    return all(result.status is Status.SKIPPED for result in report.results_of(suite))


def _idle_checks(suite: SuitePlan, report: Report) -> list[Problem]:
    """Return a problem for each check that the settings ask for, but that checked no case."""
    skips = [result for result in report.results_of(suite) if result.status is Status.SKIPPED]
    problems = []
    for check in suite.configured:
        if check == LEGACY_CHECK and report.legacy_ref:
            continue  # The whole suite may be newer than the revision.

        planned = [case for case in suite.cases if check in case.checks]
        skipped = [result for result in skips if result.check == check]
        if len(skipped) != len(planned):
            continue

        cause = "skipped every case" if planned else "applies to no case"
        fix = "give it a case to check, or remove it from the settings"
        message = f"{suite.name}: the `{check}` check {cause}; {fix}"
        problems.append(Problem(ProblemKind.IDLE_CHECK, message))
    return problems
