"""Finds the waivers that covered nothing, and decides which of them are stale."""

from collections.abc import Mapping
from typing import NamedTuple

from pytest_perfparity.core.plans import SuitePlan, WaiverPlan
from pytest_perfparity.core.results import GOLDEN_CHECK, LEGACY_CHECK, CheckId, Result, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.report.model import Report


class UnusedWaiver(NamedTuple):
    """A waiver that covered nothing, although all the checks that it names were selected."""

    message: str
    #: A stale waiver fails the run. Any other may be needed in another run, so it is only noted.
    is_stale: bool


def find_unused_waivers(suite: SuitePlan, report: Report) -> list[UnusedWaiver]:
    results = {result.id: result for result in report.results_of(suite)}
    used_positions = set()
    for result in results.values():
        for waived in result.waived:
            used_positions.add(waived.waiver)

    unused = []
    for position, waiver in enumerate(suite.waivers):
        if position in used_positions:
            continue
        checks = [check for check in suite.check_ids() if waiver.applies_to(check)]
        if not all(check in results for check in checks):
            continue

        is_stale = True
        if waiver.expired:
            finding = (
                f"expired on {waiver.until}; "
                "fix the difference and delete the waiver, or extend its date"
            )
        elif _may_be_for_other_legacy_side(waiver, suite, report):
            finding = "covered nothing; it may be meant for a run with another legacy side"
            is_stale = False
        elif not _all_reached_a_verdict(waiver, checks, results):
            finding = "covered nothing, but some of its checks were skipped or raised an error"
            is_stale = False
        elif checks:
            finding = "covers nothing; delete it"
        else:
            finding = "names no check that exists; delete it"
        unused.append(UnusedWaiver(f"{suite.name}: {_describe(waiver)} {finding}", is_stale))
    return unused


def _describe(waiver: WaiverPlan) -> str:
    scope = f"{waiver.check} {comma_list(waiver.paths)}".strip()
    if waiver.cases:
        scope += f" in {comma_list(waiver.cases)}"
    return f"the waiver for {scope} ({waiver.reason})"


def _may_be_for_other_legacy_side(waiver: WaiverPlan, suite: SuitePlan, report: Report) -> bool:
    """Return whether the waiver may be written for a legacy side that this run did not use.

    The `legacy` check compares with a hook in one run, and with a git revision in another.
    """
    if waiver.check != LEGACY_CHECK:
        return False
    has_legacy_hook = LEGACY_CHECK in suite.configured
    if report.legacy_ref:
        return has_legacy_hook
    return not has_legacy_hook


def _all_reached_a_verdict(
    waiver: WaiverPlan, checks: list[CheckId], results: Mapping[CheckId, Result]
) -> bool:
    is_suite_wide = not waiver.cases
    for check in checks:
        if _reached_a_verdict(check, results):
            continue
        # Most migrations add new recipes, which must not keep a suite-wide waiver from going stale.
        if is_suite_wide and _is_new_recipe(check, results):
            continue
        return False
    return True


def _reached_a_verdict(check: CheckId, results: Mapping[CheckId, Result]) -> bool:
    if check not in results:
        return False
    return results[check].status not in (Status.SKIPPED, Status.ERROR)


def _is_new_recipe(check: CheckId, results: Mapping[CheckId, Result]) -> bool:
    """Return whether this is the skipped `legacy` check of a recipe that builds."""
    if check.check != LEGACY_CHECK or results[check].status is not Status.SKIPPED:
        return False
    return _reached_a_verdict(CheckId(check.suite, check.case, GOLDEN_CHECK), results)
