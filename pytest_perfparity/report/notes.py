"""The notes at the end of a report: facts that do not fail the run, but are worth knowing."""

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.report.entries import DetailLimits, Entry
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.unused_waivers import find_unused_waivers

_BRIEF_NAMES = 5


def collect_notes(report: Report, limits: DetailLimits) -> list[Entry]:
    max_names = limits.when_brief(_BRIEF_NAMES)
    notes = []
    if report.legacy_ref:
        notes.append(Entry(f"The legacy side is the revision {report.legacy_ref}."))
    for note in report.notes:
        notes.append(Entry(note))
    if report.removed:
        count = pluralize(len(report.removed), "golden")
        names = comma_list(report.removed, max_names)
        notes.append(Entry(f"Removed {count} without a case: {names}"))
    for suite in report.suites:
        notes += _suite_notes(suite, report, max_names)
    return notes


def _suite_notes(suite: SuitePlan, report: Report, max_names: int | None) -> list[Entry]:
    redacted_paths: set[str] = set()
    used_globs: set[str] = set()
    for result in report.results_of(suite):
        redacted_paths.update(result.redacted)
        used_globs.update(result.ignored)

    notes = _result_notes(suite, report, max_names)
    if suite.excluded:
        count = pluralize(len(suite.excluded), "name")
        names = comma_list(suite.excluded, max_names)
        notes.append(Entry(f"{count} excluded: {names}", suite.name))
    if suite.unimported:
        modules = comma_list(suite.unimported, max_names)
        notes.append(Entry(f"Not imported, because of a `skip` entry: {modules}", suite.name))
    if redacted_paths:
        paths = comma_list(sorted(redacted_paths), max_names)
        notes.append(Entry(f"Secrets, not compared: {paths}", suite.name))

    for waiver in find_unused_waivers(suite, report):
        if not waiver.is_stale:
            notes.append(Entry(waiver.message))

    unused_globs = [glob for glob in suite.ignore if glob not in used_globs]
    if unused_globs and report.ran_all_of(suite):
        globs = comma_list(unused_globs)
        notes.append(Entry(f"`ignore` globs that matched nothing: {globs}", suite.name))
    return notes


def _result_notes(suite: SuitePlan, report: Report, max_names: int | None) -> list[Entry]:
    """Return each distinct note of the suite's results once, with the cases that have it."""
    cases_by_note: dict[str, dict[str, None]] = {}
    for result in report.results_of(suite):
        for note in result.notes:
            cases_by_note.setdefault(note, {})[result.case] = None

    entries = []
    for note, cases in cases_by_note.items():
        count = pluralize(len(cases), suite.kind.noun)
        names = comma_list(list(cases), max_names)
        entries.append(Entry(f"{note} ({count}: {names})", suite.name))
    return entries
