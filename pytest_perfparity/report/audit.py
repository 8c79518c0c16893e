"""The problems that show only in a whole suite's results. Merged shards are audited as one run."""

from collections.abc import Iterator

from pytest_perfparity.report.model import Report
from pytest_perfparity.results import Problem, Result, Status, SuitePlan


def audit(report: Report) -> list[Problem]:
    problems: list[Problem] = []
    for suite in report.suites:
        results = [result for result in report.results if result.suite == suite.name]
        if report.ran_all_of(suite) and all(result.status is Status.SKIPPED for result in results):
            problems.append(Problem("all-skipped", f"{suite.name}: every check was skipped, so nothing was guarded"))
        else:
            problems += _idle_checks(suite, results)
    return [problem for problem in problems if problem not in report.problems]


def _idle_checks(suite: SuitePlan, results: list[Result]) -> Iterator[Problem]:
    for check in suite.configured:
        planned = sum(check in case.checks for case in suite.cases)
        skipped = sum(result.check == check and result.status is Status.SKIPPED for result in results)
        if skipped == planned:
            cause = "skipped every case" if planned else "applies to no case"
            fix = "give it a case to judge, or take it out of the settings"
            yield Problem("idle-check", f"{suite.name}: the `{check}` check {cause}; {fix}")
