"""What a report says, in the order in which it says it. The renderers decide only how it looks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.results import CheckId, GoldenChangeKind, Result, Status, Trend
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.report.advice import next_steps
from pytest_perfparity.report.audit import idle_waivers
from pytest_perfparity.report.case_summary import summarize_cases
from pytest_perfparity.report.causes import Cause, causes_of, golden_causes
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.values import format_difference

_NOUNS: Mapping[str, str] = MappingProxyType(
    {"recipes": "recipe", "flops": "case", "runs": "run", "files": "file"}
)


@dataclass(frozen=True)
class Entry:
    """One cause, reason, problem or note."""

    title: str
    suite: str = ""
    check: str = ""
    cases: list[str] = field(default_factory=list)
    who: str = ""
    #: Each distinct change, and who has it.
    variants: list[tuple[str, str]] = field(default_factory=list)
    details: tuple[str, ...] = ()
    trend: Trend | None = None

    @property
    def scope(self) -> str:
        return " · ".join(filter(None, (self.suite, self.check)))

    @property
    def size(self) -> str:
        return pluralize(len(self.cases), "case")


@dataclass(frozen=True)
class Section:
    title: str
    #: The status whose colour it takes.
    tone: Status
    entries: list[Entry]
    total: int


class ReportOutline:
    """`most_entries` and `most_variants` bound each list, and `width` each value. None shows all."""

    def __init__(
        self,
        report: Report,
        most_entries: int | None = None,
        most_variants: int | None = None,
        width: int | None = None,
    ) -> None:
        self.report = report
        self._most_entries = most_entries
        self._most_variants = most_variants
        self._width = width
        self._kinds = {suite.name: suite.kind.name for suite in report.suites}
        self._fields = {
            (suite.name, case.name): case.fields for suite in report.suites for case in suite.cases
        }
        self._results = {result.id: result for result in report.results}
        self._sizes = {suite.name: len(suite.cases) for suite in report.suites}
        self._ran: dict[tuple[str, str], dict[str, Fields]] = {}
        self._judged: dict[tuple[str, str], dict[str, Fields]] = {}
        for result in report.results:
            of_case = self._fields.get((result.suite, result.case), {})
            self._ran.setdefault((result.suite, result.check), {})[result.case] = of_case
            if result.status not in (Status.SKIPPED, Status.ERROR):
                self._judged.setdefault((result.suite, result.check), {})[result.case] = of_case
        self.causes = causes_of((result.id, result.differences) for result in report.results)

    @property
    def verdict(self) -> str:
        return (
            "failed" if self.report.failed else "passed" if self.report.complete else "incomplete"
        )

    def totals(self) -> str:
        counts = self.report.counts()
        order = sorted(Status, key=lambda status: not status.fails)
        parts = [
            pluralize(counts[status], "error")
            if status is Status.ERROR
            else f"{counts[status]:,} {status}"
            for status in order
            if counts[status]
        ]
        if self.report.problems:
            parts.insert(0, pluralize(len(self.report.problems), "problem"))
        return ", ".join(parts) or "no check ran"

    def coverage(self) -> str:
        """Empty for a complete run."""
        if not self.report.suites:
            return "The cases could not be collected."
        planned, missing = len(self.report.planned()), len(self.report.missing())
        return f"Partial run: {planned - missing} of {planned} checks." if missing else ""

    def golden_totals(self) -> str:
        """Empty unless the goldens were compared with a merge base."""
        kinds = Counter(change.kind for change in self.report.golden_changes)
        parts = [f"{kinds[kind]:,} {kind}" for kind in GoldenChangeKind if kinds[kind]]
        if not parts and not self.report.base:
            return ""
        return f"Goldens since {self.report.base or 'the merge base'}: {', '.join(parts) or 'no change'}"

    def golden_section(self) -> Section:
        causes = golden_causes(self.report.golden_changes)
        entries = []
        for cause in causes[: self._most_entries]:
            among = {
                case: fields
                for (suite, case), fields in self._fields.items()
                if suite == cause.suite
            }
            if cause.check == "changed":
                entries.append(self._entry_of(cause, "", among))
            else:
                title = f"{cause.check.capitalize()} {pluralize(len(cause.cases), 'golden')}"
                who = (
                    comma_list(cause.cases, 10)
                    if cause.check == "removed"
                    else self._who(cause.suite, cause.cases, among)
                )
                entries.append(Entry(title, cause.suite, "", cause.cases, who))
        return Section("Changes to the goldens", Status.UPDATED, entries, len(causes))

    def table(self) -> tuple[list[Status], dict[tuple[str, str], Counter[Status]]]:
        """The statuses that occur, and their counts by suite and check."""
        rows: dict[tuple[str, str], Counter[Status]] = {}
        for result in self.report.results:
            rows.setdefault((result.suite, result.check), Counter())[result.status] += 1
        return [status for status, count in self.report.counts().items() if count], rows

    def sections(self) -> list[Section]:
        results = self.report.results
        problems = [Entry(problem.message) for problem in self.report.problems]
        accepted = causes_of((result.id, result.accepted) for result in results)
        sections = [
            # Collection errors are never cut: all of them must be mended before anything runs.
            Section(
                "Problems",
                Status.ERROR,
                problems[: self._most_entries if results else None],
                len(problems),
            ),
            self._by_message("Errors", Status.ERROR),
            self._by_cause("Mismatches by cause", Status.MISMATCHED, self.causes),
            self._by_message(
                "Other mismatches" if self.causes else "Mismatches", Status.MISMATCHED
            ),
            self.golden_section(),
            self._by_cause("Accepted into the goldens", Status.UPDATED, accepted),
            self._by_message("Updated", Status.UPDATED),
            self._listed("Waived", Status.WAIVED, list(self._waivers())),
            self._by_message("Skipped", Status.SKIPPED),
            self._by_message("Passed with a note", Status.PASSED),
            self._listed("Notes", Status.PASSED, list(self._notes())),
        ]
        return [section for section in sections if section.total]

    def next_steps(self) -> list[tuple[str, str]]:
        return list(next_steps(self.report, self.causes))

    def _listed(self, title: str, tone: Status, entries: list[Entry]) -> Section:
        return Section(title, tone, entries[: self._most_entries], len(entries))

    def _by_cause(self, title: str, tone: Status, causes: list[Cause]) -> Section:
        shown = causes[: self._most_entries]
        entries = [
            self._entry_of(cause, cause.check, self._judged.get((cause.suite, cause.check), {}))
            for cause in shown
        ]
        return Section(title, tone, entries, len(causes))

    def _entry_of(self, cause: Cause, check: str, among: Mapping[str, Fields]) -> Entry:
        variants = cause.variants(
            self._width, percent=self._kinds.get(cause.suite) in ("flops", "runs")
        )
        shown = [
            (change, self._who(cause.suite, cases, among))
            for change, cases in variants[: self._most_variants]
        ]
        hidden = len(variants) - len(shown)
        who = self._who(cause.suite, cause.cases, among)
        details: tuple[str, ...] = (
            (f"and {pluralize(hidden, 'other change')}; all together in {who}",) if hidden else ()
        )
        # A result's message may say more than its difference, such as the terms of a count.
        first = self._results.get(CheckId(cause.suite, cause.cases[0], check))
        if first and (more := first.message.split("\n")[1:]):
            details += (f"for {first.case}:", *more)
        return Entry(cause.path, cause.suite, check, cause.cases, who, shown, details)

    def _by_message(self, title: str, status: Status) -> Section:
        groups: dict[tuple[str, str], list[Result]] = {}
        for result in self.report.results:
            if (
                result.status is status
                and result.message
                and not (result.differences or result.is_routine)
            ):
                groups.setdefault((result.suite, result.message), []).append(result)
        largest = sorted(groups.values(), key=lambda group: -len(group))[: self._most_entries]
        return Section(title, status, list(map(self._entry_of_group, largest)), len(groups))

    def _entry_of_group(self, results: list[Result]) -> Entry:
        first = results[0]
        cases = list(dict.fromkeys(result.case for result in results))
        checks = comma_list(dict.fromkeys(result.check for result in results), 3)
        who = self._who(first.suite, cases, self._ran[first.suite, first.check])
        trace = first.trace if self._most_variants is None else first.trace[-2:]
        details = [f"at {frame}" for frame in trace]
        trend = first.trend if len(cases) == 1 else None
        if first.status is Status.MISMATCHED and self._kinds.get(first.suite) == "runs":
            details += self._recipe_changes(cases)
        return Entry(
            first.message, first.suite, checks, cases, who, details=tuple(details), trend=trend
        )

    def _recipe_changes(self, runs: list[str]) -> list[str]:
        """What changed since the merge base in the recipes that these runs are named for."""
        names = {name.removesuffix("_config") for name in runs}
        lines = dict.fromkeys(
            f"its recipe changed: {found.path}: {format_difference(found, self._width)}"
            for change in self.report.golden_changes
            if self._kinds.get(change.suite) == "recipes"
            and change.case.removesuffix("_config") in names
            for found in change.differences
        )
        shown = list(lines)[: self._most_variants and 10]
        return shown + [f"and {len(lines) - len(shown):,} more changes"] * (len(lines) > len(shown))

    def _who(self, suite: str, cases: Iterable[str], among: Mapping[str, Fields]) -> str:
        noun = _NOUNS.get(self._kinds.get(suite, ""), "case")
        if len(among) < self._sizes.get(
            suite, 0
        ):  # some were not selected, were skipped or lack this check
            noun = f"checked {noun}"
        return summarize_cases(list(dict.fromkeys(cases)), among, noun)

    def _waivers(self) -> Iterator[Entry]:
        for suite in self.report.suites:
            uses = [
                (result, entry)
                for result in self.report.results
                if result.suite == suite.name
                for entry in result.waived
            ]
            for index, waiver in enumerate(suite.waivers):
                if own := [(result, entry) for result, entry in uses if entry.waiver == index]:
                    group = self._entry_of_group([result for result, _ in own])
                    paths = dict.fromkeys(
                        found.path for _, entry in own for found in entry.differences
                    )
                    title = waiver.reason + (f" (until {waiver.until})" if waiver.until else "")
                    details = (f"at {comma_list(paths, self._most_variants)}",) if paths else ()
                    yield replace(group, title=title, details=details)

    def _notes(self) -> Iterator[Entry]:
        most = self._most_variants and 5
        if self.report.legacy_ref:
            yield Entry(f"The legacy side is the revision {self.report.legacy_ref}.")
        yield from map(Entry, self.report.notes)
        if removed := self.report.removed:
            yield Entry(
                f"Removed {pluralize(len(removed), 'golden')} without a case: {comma_list(removed, most)}"
            )
        for suite in self.report.suites:
            results = [result for result in self.report.results if result.suite == suite.name]
            if suite.excluded:
                yield Entry(
                    f"{pluralize(len(suite.excluded), 'name')} excluded: {comma_list(suite.excluded, most)}",
                    suite.name,
                )
            if suite.unimported:
                yield Entry(
                    f"Not imported, by a `skip` entry: {comma_list(suite.unimported, most)}",
                    suite.name,
                )
            if redacted := sorted({path for result in results for path in result.redacted}):
                yield Entry(f"Secrets, not compared: {comma_list(redacted, most)}", suite.name)
            yield from (
                Entry(message)
                for message, certain in idle_waivers(suite, self.report)
                if not certain
            )
            used = {glob for result in results for glob in result.ignored}
            if (
                idle := [glob for glob in suite.ignore if glob not in used]
            ) and self.report.ran_all_of(suite):
                yield Entry(f"`ignore` globs that matched nothing: {comma_list(idle)}", suite.name)
