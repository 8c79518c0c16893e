"""The report for a terminal. Users' text goes in as `Text`, so that rich never reads it as markup."""

import io
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pytest_perfparity.core.escaping import escape_ci_commands, escape_control_chars
from pytest_perfparity.core.results import Status
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.outline import Entry, ReportOutline, Section
from pytest_perfparity.report.plots import trend_lines

_COLOURS: Mapping[str, str] = MappingProxyType(
    {
        Status.PASSED: "green",
        Status.MISMATCHED: "red",
        Status.SKIPPED: "yellow",
        Status.ERROR: "magenta",
        Status.WAIVED: "blue",
        Status.UPDATED: "cyan",
        "failed": "red",
        "incomplete": "yellow",
    }
)
_MOST_ENTRIES = 25
_MOST_VARIANTS = 3
_VALUE_WIDTH = 60


def render_terminal(report: Report, width: int, colour: bool, show_all: bool) -> str:
    digest = (
        ReportOutline(report)
        if show_all
        else ReportOutline(report, _MOST_ENTRIES, _MOST_VARIANTS, _VALUE_WIDTH)
    )
    output = io.StringIO()
    console = Console(
        file=output, width=width, force_terminal=colour, color_system="standard" if colour else None
    )
    for part in _parts(digest, show_all):
        # Lines are left for the terminal to wrap, so that a path or command can be copied and searched for.
        console.print(part, soft_wrap=isinstance(part, Text))
    return escape_ci_commands(
        "".join(line.rstrip() + "\n" for line in output.getvalue().splitlines())
    )


def _parts(digest: ReportOutline, show_all: bool) -> Iterator[RenderableType]:
    yield Text.assemble(
        (digest.verdict.upper(), f"bold {_COLOURS[digest.verdict]}"), "  ", digest.totals()
    )
    yield from (
        Text(escape_control_chars(line), "yellow")
        for line in (digest.coverage(), digest.golden_totals())
        if line
    )
    if digest.report.results:
        yield Padding(_counts(digest), (1, 0, 0, 0), expand=False)
    for section in digest.sections():
        yield Text("\n").join([Text(), *_section(section, show_all)])
    if steps := digest.next_steps():
        yield Text()
        for purpose, command in steps:
            yield Text.assemble(f"{purpose}:  ", (escape_control_chars(command), "bold"))


def _counts(digest: ReportOutline) -> Table:
    statuses, rows = digest.table()
    table = Table("suite", "check", box=None, pad_edge=False, header_style="dim")
    for column in table.columns:
        column.overflow = "fold"
    for status in statuses:
        table.add_column(status, justify="right", no_wrap=True)
    for (suite, check), counts in rows.items():
        cells = [
            Text(f"{counts[s]:,}", _COLOURS[s]) if counts[s] else Text("·", "dim") for s in statuses
        ]
        table.add_row(Text(escape_control_chars(suite)), Text(escape_control_chars(check)), *cells)
    return table


def _section(section: Section, show_all: bool) -> Iterator[Text]:
    yield Text(f"{section.title} ({section.total:,})", f"bold {_COLOURS[section.tone]}")
    for entry in section.entries:
        yield from _entry(entry, show_all)
    if hidden := section.total - len(section.entries):
        yield Text(f"  and {hidden:,} more; -vv shows all", "dim")


def _entry(entry: Entry, show_all: bool) -> Iterator[Text]:
    scope = (
        f"  [{escape_control_chars(entry.scope)}{f' · {entry.size}' if entry.variants else ''}]"
        if entry.scope
        else ""
    )
    first, *rest = escape_control_chars(entry.title).split("\n")
    yield Text.assemble("  ", (first, "bold" if entry.variants else ""), (scope, "dim"))
    yield from (Text(f"    {line}") for line in rest)
    for change, who in entry.variants:
        text = escape_control_chars(change).replace("\n", "\n      ")
        yield Text.assemble("    ", text, (f"  in {escape_control_chars(who)}", "cyan"))
    yield from (Text(f"    {line}") for line in trend_lines(entry.trend))
    yield from (Text(f"    {escape_control_chars(detail)}", "dim") for detail in entry.details)
    if entry.who and not entry.variants:
        yield Text(f"    in {escape_control_chars(entry.who)}", "cyan")
    if show_all and len(entry.cases) > 1:
        yield from (Text(f"      {escape_control_chars(case)}", "dim") for case in entry.cases)
