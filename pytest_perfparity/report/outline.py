"""The sections of a report, in order. The renderers decide only how they look."""

from collections import defaultdict
from itertools import starmap

from pytest_perfparity.core.results import Result, Status, Waived
from pytest_perfparity.report.advice import NextStep, next_steps
from pytest_perfparity.report.causes import Cause, group_by_cause, group_golden_changes
from pytest_perfparity.report.entries import DetailLimits, Entry, Section
from pytest_perfparity.report.entry_builder import EntryBuilder
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.notes import collect_notes
from pytest_perfparity.report.similar_errors import group_similar_errors


class ReportOutline:
    """What a report says below its totals, shortened to the given limits."""

    def __init__(self, report: Report, limits: DetailLimits) -> None:
        self._report = report
        self._limits = limits
        self._builder = EntryBuilder(report, limits)
        self._causes = report.causes()

    def sections(self) -> list[Section]:
        """Return the sections that are not empty, failures first."""
        accepted = group_by_cause((result.id, result.accepted) for result in self._report.results)
        mismatches_title = "Other mismatches" if self._causes else "Mismatches"
        sections = [
            self._problem_section(),
            self._error_section(),
            self._cause_section("Mismatches by cause", Status.MISMATCHED, self._causes),
            self._message_section(mismatches_title, Status.MISMATCHED),
            self.golden_section(),
            self._cause_section("Accepted into the goldens", Status.UPDATED, accepted),
            self._message_section("Updated", Status.UPDATED),
            self._waiver_section(),
            self._message_section("Skipped", Status.SKIPPED),
            self._message_section("Passed with a note", Status.PASSED),
            self._section("Notes", Status.PASSED, collect_notes(self._report, self._limits)),
        ]
        return [section for section in sections if section.total]

    def golden_section(self) -> Section:
        """Return the section on how the goldens changed since the merge base."""
        causes = group_golden_changes(self._report.golden_changes)
        entries = list(map(self._builder.for_golden_cause, causes[: self._limits.entries]))
        return Section("Changes to the goldens", Status.UPDATED, entries, total=len(causes))

    def next_steps(self) -> list[NextStep]:
        return next_steps(self._report, self._causes)

    def _problem_section(self) -> Section:
        entries = [Entry(problem.message) for problem in self._report.problems]
        if self._report.results:
            return self._section("Problems", Status.ERROR, entries)
        # Show every collection error, because all of them must be fixed before anything runs.
        return Section("Problems", Status.ERROR, entries, total=len(entries))

    def _cause_section(self, title: str, status: Status, causes: list[Cause]) -> Section:
        entries = list(map(self._builder.for_cause, causes[: self._limits.entries]))
        return Section(title, status, entries, total=len(causes))

    def _error_section(self) -> Section:
        groups = group_similar_errors(self._report, self._group_by_message(Status.ERROR))
        entries = list(map(self._builder.for_errors, groups[: self._limits.entries]))
        return Section("Errors", Status.ERROR, entries, total=len(groups))

    def _message_section(self, title: str, status: Status) -> Section:
        groups = self._group_by_message(status)
        entries = list(map(self._builder.for_results, groups[: self._limits.entries]))
        return Section(title, status, entries, total=len(groups))

    def _group_by_message(self, status: Status) -> list[list[Result]]:
        """Group the results that have this status and no differences, the largest group first."""
        groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in self._report.results:
            if result.status is not status or result.differences:
                continue
            if result.message and not result.is_routine:
                groups[result.suite, result.message].append(result)
        return sorted(groups.values(), key=len, reverse=True)

    def _waiver_section(self) -> Section:
        uses: dict[tuple[str, int], list[tuple[Result, Waived]]] = defaultdict(list)
        for result in self._report.results:
            for waived in result.waived:
                uses[result.suite, waived.waiver].append((result, waived))

        used = []
        for suite in self._report.suites:
            for position, waiver in enumerate(suite.waivers):
                if (suite.name, position) in uses:
                    used.append((waiver, uses[suite.name, position]))
        entries = list(starmap(self._builder.for_waiver, used[: self._limits.entries]))
        return Section("Waived", Status.WAIVED, entries, total=len(used))

    def _section(self, title: str, status: Status, entries: list[Entry]) -> Section:
        return Section(title, status, entries[: self._limits.entries], total=len(entries))
