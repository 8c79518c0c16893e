"""Finds the waivers that covered nothing, and decides which of them are stale."""

from collections.abc import Mapping
from typing import NamedTuple

from pytest_perfparity.core.plans import SuitePlan, WaiverPlan, WaiverScope
from pytest_perfparity.core.results import GOLDEN_CHECK, LEGACY_CHECK, CheckId, Result, Status
from pytest_perfparity.core.waiver_scopes import ScopeIndex
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.report.model import Report


class UnusedWaiver(NamedTuple):
    """A waiver that covered nothing, although all the checks that it names were selected."""

    message: str
    #: A stale waiver fails the run. Any other may be needed in another run, so it is only noted.
    is_stale: bool


class _Finding(NamedTuple):
    text: str
    is_stale: bool


def find_unused_waivers(suite: SuitePlan, report: Report) -> list[UnusedWaiver]:
    results = {result.id: result for result in report.results_of(suite)}
    used_positions = set()
    for result in results.values():
        for waived in result.waived:
            used_positions.add(waived.waiver)

    idle = []
    for position, waiver in enumerate(suite.waivers):
        if position not in used_positions:
            idle.append(waiver)

    # Many waivers can share a scope that selects every case, so each scope is judged only once.
    findings = {}
    for scope, checks in _checks_by_scope(idle, suite).items():
        if all(check in results for check in checks):
            findings[scope] = _judge(scope, checks, results, suite, report)

    unused = []
    for waiver in idle:
        if waiver.scope not in findings:
            continue
        finding = findings[waiver.scope]
        if waiver.expired:
            fix = "fix the difference and delete the waiver, or extend its date"
            finding = _Finding(f"expired on {waiver.until}; {fix}", is_stale=True)
        message = f"{suite.name}: {_describe(waiver)} {finding.text}"
        unused.append(UnusedWaiver(message, finding.is_stale))
    return unused


def _checks_by_scope(
    waivers: list[WaiverPlan], suite: SuitePlan
) -> dict[WaiverScope, list[CheckId]]:
    if not waivers:
        return {}
    checks: dict[WaiverScope, list[CheckId]] = {waiver.scope: [] for waiver in waivers}
    index = ScopeIndex(checks)
    for check in suite.check_ids():
        for scope in index.selecting(check):
            checks[scope].append(check)
    return checks


def _judge(
    scope: WaiverScope,
    checks: list[CheckId],
    results: Mapping[CheckId, Result],
    suite: SuitePlan,
    report: Report,
) -> _Finding:
    if _may_be_for_other_legacy_side(scope, suite, report):
        text = "covered nothing; it may be meant for a run with another legacy side"
        return _Finding(text, is_stale=False)
    if not _all_reached_a_verdict(scope, checks, results):
        text = "covered nothing, but some of its checks were skipped or raised an error"
        return _Finding(text, is_stale=False)
    if checks:
        return _Finding("covers nothing; delete it", is_stale=True)
    return _Finding("names no check that exists; delete it", is_stale=True)


def _describe(waiver: WaiverPlan) -> str:
    scope = f"{waiver.check} {comma_list(waiver.paths)}".strip()
    if waiver.cases:
        scope += f" in {comma_list(waiver.cases)}"
    return f"the waiver for {scope} ({waiver.reason})"


def _may_be_for_other_legacy_side(scope: WaiverScope, suite: SuitePlan, report: Report) -> bool:
    """Return whether the waiver may be written for a legacy side that this run did not use.

    The `legacy` check compares with a hook in one run, and with a git revision in another.
    """
    if scope.check != LEGACY_CHECK:
        return False
    has_legacy_hook = LEGACY_CHECK in suite.configured
    if report.legacy_ref:
        return has_legacy_hook
    return not has_legacy_hook


def _all_reached_a_verdict(
    scope: WaiverScope, checks: list[CheckId], results: Mapping[CheckId, Result]
) -> bool:
    is_suite_wide = not scope.cases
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
