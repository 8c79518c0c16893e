"""The problems that show only in a whole suite's results. Merged shards are audited as one run."""

from collections.abc import Iterator

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import CheckId, Problem, Result, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.report.model import Report


def audit(report: Report) -> list[Problem]:
    problems: list[Problem] = []
    for suite in report.suites:
        results = [result for result in report.results if result.suite == suite.name]
        if report.ran_all_of(suite) and all(result.status is Status.SKIPPED for result in results):
            problems.append(
                Problem(
                    "all-skipped", f"{suite.name}: every check was skipped, so nothing was guarded"
                )
            )
        else:
            problems += _idle_checks(suite, results, report)
        problems += [
            Problem("stale-waiver", message)
            for message, certain in idle_waivers(suite, report)
            if certain
        ]
    return [problem for problem in problems if problem not in report.problems]


def _idle_checks(suite: SuitePlan, results: list[Result], report: Report) -> Iterator[Problem]:
    for check in suite.configured:
        if check == "legacy" and report.legacy_ref:
            continue  # a whole suite may be new
        planned = sum(check in case.checks for case in suite.cases)
        skipped = sum(
            result.check == check and result.status is Status.SKIPPED for result in results
        )
        if skipped == planned:
            cause = "skipped every case" if planned else "applies to no case"
            fix = "give it a case to judge, or take it out of the settings"
            yield Problem("idle-check", f"{suite.name}: the `{check}` check {cause}; {fix}")


def idle_waivers(suite: SuitePlan, report: Report) -> Iterator[tuple[str, bool]]:
    """A message for each waiver that covered nothing in a run of all its checks, and whether it surely is stale."""
    results = {result.id: result for result in report.results if result.suite == suite.name}
    used = {entry.waiver for result in results.values() for entry in result.waived}
    for index, waiver in enumerate(suite.waivers):
        named = list(filter(waiver.applies_to, suite.check_ids()))
        if index in used or not all(check in results for check in named):
            continue
        scope = f"{waiver.check} {comma_list(waiver.paths)}".strip() + (
            f" in {comma_list(waiver.cases)}" if waiver.cases else ""
        )
        subject = f"{suite.name}: the waiver for {scope} ({waiver.reason})"
        # `legacy` is the hook in one run and a revision in another, and a waiver is written for one of them.
        for_other_side = waiver.check == "legacy" and ("legacy" in suite.configured) == bool(
            report.legacy_ref
        )
        if waiver.expired:
            yield (
                f"{subject} expired on {waiver.until}; mend the difference and delete it, or move its date",
                True,
            )
        elif for_other_side:
            yield (
                f"{subject} covered nothing; it may be meant for a run with another legacy side",
                False,
            )
        elif not _were_judged(named, results, is_suite_wide=not waiver.cases):
            yield f"{subject} covered nothing, but not every check that it is for was judged", False
        else:
            yield (
                f"{subject} {'covers nothing' if named else 'names no check that exists'}; delete it",
                True,
            )


def _were_judged(
    checks: list[CheckId], results: dict[CheckId, Result], is_suite_wide: bool
) -> bool:
    def is_judged(check: CheckId) -> bool:
        return check in results and results[check].status not in (Status.SKIPPED, Status.ERROR)

    def is_new_recipe(check: CheckId) -> bool:
        """It builds and has no legacy side. Most migrations have some, and they must not keep a waiver alive."""
        has_no_twin = check.check == "legacy" and results[check].status is Status.SKIPPED
        return is_suite_wide and has_no_twin and is_judged(check._replace(check="golden"))

    return all(is_judged(check) or is_new_recipe(check) for check in checks)
