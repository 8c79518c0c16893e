"""The HTML report: the verdict, the causes, a matrix of each suite, and every case."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Difference, Result, Status
from pytest_perfparity.report.html.markup import Content, Markup, tag
from pytest_perfparity.report.html.matrix import matrix
from pytest_perfparity.report.html.plot import plot
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.outline import Entry, ReportOutline, Section
from pytest_perfparity.report.values import format_difference

# Every difference is under its case, so the lists of causes can be bounded.
_MOST_ENTRIES = 500
_MOST_VARIANTS = 10
_VALUE_WIDTH = 200
_WORST_FIRST = (
    Status.ERROR,
    Status.MISMATCHED,
    Status.UPDATED,
    Status.WAIVED,
    Status.PASSED,
    Status.SKIPPED,
)
_NOT_RUN = "not-run"


def render_html(report: Report) -> str:
    digest = ReportOutline(report, _MOST_ENTRIES, _MOST_VARIANTS, _VALUE_WIDTH)
    style, script = (
        Markup(files(__package__).joinpath(name).read_text("utf-8"))
        for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; style-src {_digest_of(style)}; script-src {_digest_of(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", f"perfparity {digest.verdict}: {digest.totals()}"),
        tag("style", style),
    )
    body = tag(
        "body",
        _header(digest),
        _filter(),
        map(_section, digest.sections()),
        (_suite(number, suite, report) for number, suite in enumerate(report.suites)),
        tag("script", script),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _digest_of(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _header(digest: ReportOutline) -> Iterator[Content]:
    yield tag("h1", "perfparity ", tag("span", digest.verdict, class_=digest.verdict))
    yield tag(
        "p",
        digest.totals(),
        f" · commit {digest.report.commit[:10]}" if digest.report.commit else "",
    )
    yield (
        tag("p", line, class_="banner")
        for line in (digest.coverage(), digest.golden_totals())
        if line
    )
    statuses, rows = digest.table()
    heading = tag(
        "tr",
        tag("th", "suite"),
        tag("th", "check"),
        (tag("th", status, class_="n") for status in statuses),
    )
    lines = (
        tag(
            "tr",
            (tag("td", name) for name in names),
            (tag("td", f"{counts[s] or '':}", class_=f"n {s}") for s in statuses),
        )
        for names, counts in rows.items()
    )
    yield tag("table", heading, lines, class_="counts") if rows else ""
    yield (
        tag("p", f"{purpose}: ", tag("code", command), class_="dim")
        for purpose, command in digest.next_steps()
    )


def _filter() -> Markup:
    return tag(
        "nav",
        tag(
            "input",
            id="filter",
            type="search",
            placeholder="Filter by case, path or value",
            aria_label="Filter",
        ),
        tag("label", tag("input", id="failing", type="checkbox"), " failing only"),
        tag("output", id="shown", class_="dim"),
    )


def _section(section: Section) -> Markup:
    hidden = section.total - len(section.entries)
    return tag(
        "section",
        tag("h2", f"{section.title} ({section.total:,})", class_=section.tone),
        (_entry(entry, section.tone) for entry in section.entries),
        tag("p", f"…and {hidden:,} more; the JSON report holds all.", class_="dim")
        if hidden
        else "",
    )


def _entry(entry: Entry, tone: Status) -> Markup:
    scope = entry.scope + (f" · {entry.size}" if entry.cases else "")
    return tag(
        "article",
        tag(
            "h3",
            tag("code", entry.title) if entry.variants else entry.title,
            " ",
            tag("small", scope),
        ),
        (
            tag("p", tag("code", change), " ", tag("small", f"in {who}"))
            for change, who in entry.variants
        ),
        tag("p", tag("small", f"in {entry.who}")) if entry.who and not entry.variants else "",
        plot(entry.trend, tone) if entry.trend else "",
        tag("pre", "\n".join(entry.details)) if entry.details else "",
        tag("details", tag("summary", entry.size), tag("pre", "\n".join(entry.cases)))
        if len(entry.cases) > 3
        else "",
        data_failing=tone.fails,
    )


def _suite(number: int, suite: SuitePlan, report: Report) -> Markup:
    results: dict[str, list[Result]] = {case.name: [] for case in suite.cases}
    for result in report.results:
        if result.suite == suite.name:
            results.setdefault(result.case, []).append(result)
    anchors = {case.name: f"case-{number}-{position}" for position, case in enumerate(suite.cases)}
    worst = {
        name: next(
            (status for status in _WORST_FIRST if any(r.status is status for r in of_case)),
            _NOT_RUN,
        )
        for name, of_case in results.items()
    }

    def chip(case: CasePlan) -> Markup:
        label = f"{case.name}: {worst[case.name]}"
        return tag(
            "a",
            href=f"#{anchors[case.name]}",
            class_=f"chip {worst[case.name]}",
            title=label,
            aria_label=label,
        )

    order = [*_WORST_FIRST, _NOT_RUN]
    grid = matrix(suite, chip)
    legend = (
        [tag("span", class_=f"chip {status}"), f" {status} "]
        for status in order
        if status in worst.values()
    )
    return tag(
        "section",
        tag(
            "h2", f"{suite.name} ", tag("small", f"{suite.kind.name} · {len(suite.cases):,} cases")
        ),
        [grid, tag("p", legend, class_="legend dim")] if grid else "",
        (
            _case(case, anchors[case.name], worst[case.name], results[case.name])
            for case in sorted(suite.cases, key=lambda case: order.index(worst[case.name]))
        ),
    )


def _case(case: CasePlan, anchor: str, status: str, results: list[Result]) -> Markup:
    badges = (
        tag("span", result.check, class_=f"badge {result.status}", title=result.status)
        for result in results
    )
    return tag(
        "details",
        tag("summary", tag("span", class_=f"chip {status}"), " ", tag("code", case.name), badges),
        tag("p", case.place, class_="dim"),
        map(_result, results),
        id=anchor,
        class_="case",
        data_failing=any(result.status.fails for result in results),
    )


def _result(result: Result) -> Iterator[Content]:
    yield tag("h4", f"{result.check} ", tag("span", result.status, class_=result.status))
    if text := "\n".join(
        filter(None, (result.message, *(f"at {frame}" for frame in result.trace)))
    ):
        yield tag("pre", text)
    yield plot(result.trend, result.status) if result.trend else ""
    rows = [
        *(_row(found, "") for found in result.differences),
        *(_row(found, "accepted") for found in result.accepted),
        *(
            _row(found, f"waived: {entry.reason}")
            for entry in result.waived
            for found in entry.differences
        ),
    ]
    yield tag("table", rows, class_="differences") if rows else ""


def _row(difference: Difference, remark: str) -> Markup:
    change = tag("code", format_difference(difference, 2000))
    return tag(
        "tr", tag("th", tag("code", difference.path)), tag("td", change, " ", tag("small", remark))
    )
