"""Turns causes and groups of results into the entries of an outline."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.plans import WaiverPlan
from pytest_perfparity.core.results import CheckId, GoldenChangeKind, Result, Status, Waived
from pytest_perfparity.core.suite_kinds import SuiteKind
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.report.case_summary import summarize_cases
from pytest_perfparity.report.causes import Cause, GoldenCause
from pytest_perfparity.report.entries import ChangeLine, DetailLimits, Entry
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.values import format_difference

_MAX_CHECK_NAMES = 3
_MAX_REMOVED_NAMES = 10
_BRIEF_TRACE_FRAMES = 2
_BRIEF_RECIPE_CHANGES = 10

_FieldsByCase = dict[str, Fields]


class EntryBuilder:
    """Builds the entries of one report, which it indexes once."""

    def __init__(self, report: Report, limits: DetailLimits) -> None:
        self._report = report
        self._limits = limits
        self._kinds = {suite.name: suite.kind for suite in report.suites}
        self._results = {result.id: result for result in report.results}

        # Every case that exists, by suite.
        self._planned: dict[str, _FieldsByCase] = defaultdict(dict)
        for suite in report.suites:
            for case in suite.cases:
                self._planned[suite.name][case.name] = case.fields

        # By suite and check: the cases that have a result, and those that reached a verdict.
        self._ran: dict[tuple[str, str], _FieldsByCase] = defaultdict(dict)
        self._checked: dict[tuple[str, str], _FieldsByCase] = defaultdict(dict)
        for result in report.results:
            fields = self._planned[result.suite].get(result.case, {})
            self._ran[result.suite, result.check][result.case] = fields
            if result.status not in (Status.SKIPPED, Status.ERROR):
                self._checked[result.suite, result.check][result.case] = fields

    def for_cause(self, cause: Cause) -> Entry:
        entry = self._list_changes(cause, among=self._checked[cause.suite, cause.check])
        details = entry.details
        # A result's message may say more than its difference, such as the terms of a count.
        example = self._results[CheckId(cause.suite, entry.cases[0], cause.check)]
        if example.details:
            details += (f"for {example.case}:", *example.details)
        return replace(entry, check=cause.check, details=details)

    def for_golden_cause(self, golden_cause: GoldenCause) -> Entry:
        kind, cause = golden_cause
        among = self._planned[cause.suite]
        if kind is GoldenChangeKind.CHANGED:
            return self._list_changes(cause, among)

        cases = cause.cases
        if kind is GoldenChangeKind.REMOVED:
            summary = comma_list(cases, _MAX_REMOVED_NAMES)
        else:
            summary = self._summarize(cause.suite, cases, among)
        title = f"{kind.capitalize()} {pluralize(len(cases), 'golden')}"
        return Entry(title, suite=cause.suite, cases=cases, case_summary=summary)

    def for_results(self, results: list[Result]) -> Entry:
        """Return the entry for results of one suite that have the same message."""
        first = results[0]
        cases = list(dict.fromkeys(result.case for result in results))
        checks = dict.fromkeys(result.check for result in results)

        trace = first.trace
        frame_limit = self._limits.when_brief(_BRIEF_TRACE_FRAMES)
        if frame_limit is not None:
            trace = trace[-frame_limit:]
        details = [f"at {frame}" for frame in trace]
        if first.status is Status.MISMATCHED and self._kind_of(first.suite).measures_jobs:
            details += self._recipe_changes(cases)

        return Entry(
            first.message,
            suite=first.suite,
            check=comma_list(checks, _MAX_CHECK_NAMES),
            cases=cases,
            case_summary=self._summarize(first.suite, cases, self._ran[first.suite, first.check]),
            details=tuple(details),
            trend=first.trend if len(cases) == 1 else None,
        )

    def for_waiver(self, waiver: WaiverPlan, uses: list[tuple[Result, Waived]]) -> Entry:
        """Return the entry for a waiver, given each result in which it covered something."""
        title = waiver.reason
        if waiver.until:
            title += f" (until {waiver.until})"

        results = []
        paths = []
        for result, waived in uses:
            results.append(result)
            for difference in waived.differences:
                paths.append(difference.path)

        details: tuple[str, ...] = ()
        if paths:
            details = (f"at {comma_list(dict.fromkeys(paths), self._limits.changes)}",)
        return replace(self.for_results(results), title=title, details=details)

    def _list_changes(self, cause: Cause, among: Mapping[str, Fields]) -> Entry:
        """Return an entry with a line for each distinct change at the cause's path."""
        shows_percent = self._kind_of(cause.suite).shows_percent
        variants = cause.variants()
        changes = []
        for variant in variants[: self._limits.changes]:
            text = format_difference(variant.difference, self._limits.value_width, shows_percent)
            changes.append(ChangeLine(text, self._summarize(cause.suite, variant.cases, among)))

        cases = cause.cases
        summary = self._summarize(cause.suite, cases, among)
        omitted = len(variants) - len(changes)
        details: tuple[str, ...] = ()
        if omitted:
            details = (f"and {pluralize(omitted, 'other change')}; all together in {summary}",)
        return Entry(
            cause.path,
            suite=cause.suite,
            cases=cases,
            case_summary=summary,
            changes=changes,
            details=details,
        )

    def _recipe_changes(self, runs: list[str]) -> list[str]:
        """Return what changed since the merge base in the recipes that these runs are named for."""
        jobs = set(map(_job_name, runs))
        lines = []
        for change in self._report.golden_changes:
            if not self._kind_of(change.suite).defines_jobs or _job_name(change.case) not in jobs:
                continue
            for difference in change.differences:
                text = format_difference(difference, self._limits.value_width)
                lines.append(f"its recipe changed: {difference.path}: {text}")

        distinct = list(dict.fromkeys(lines))
        shown = distinct[: self._limits.when_brief(_BRIEF_RECIPE_CHANGES)]
        omitted = len(distinct) - len(shown)
        if omitted:
            shown.append(f"and {omitted:,} more changes")
        return shown

    def _summarize(self, suite: str, cases: list[str], among: Mapping[str, Fields]) -> str:
        noun = self._kind_of(suite).noun
        if len(among) < len(self._planned[suite]):
            # The other cases were not selected, were skipped, or do not have this check.
            noun = f"checked {noun}"
        return summarize_cases(list(dict.fromkeys(cases)), among, noun)

    def _kind_of(self, suite: str) -> SuiteKind:
        # A report from another program may have results for a suite that it has no plan for.
        return self._kinds.get(suite, SuiteKind(""))


def _job_name(case: str) -> str:
    """Return the name that a recipe and a run of it have in common."""
    return case.removesuffix("_config")
