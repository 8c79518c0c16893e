"""The report as Markdown, for a pull request's comment and a CI step's summary.

Users' text is data here. Any word that could be markup, a link or a mention goes into a code span, where
neither GitHub nor GitLab reads it. It never goes into a table, where a `|` would end the span.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from pytest_perfparity.core.escaping import escape_control_chars
from pytest_perfparity.core.results import Status
from pytest_perfparity.core.wording import pluralize, shorten
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.outline import Entry, ReportOutline, Section
from pytest_perfparity.report.plots import trend_lines

#: GitHub's limit for a comment, less room for the marker that identifies it.
COMMENT_LIMIT = 65_536 - 300

_MARKS = {"passed": "✅", "failed": "❌", "incomplete": "⚠️"}
# Entries in a section, changes in an entry, and cases in a folded list: tried in turn until the report fits.
_DETAIL_LEVELS = ((60, 5, 100), (30, 3, 20), (15, 2, 5), (5, 1, 0), (1, 1, 0), (0, 1, 0))
_UNFOLDED_ENTRIES = 8
_VALUE_WIDTH = 100
_LONGEST_TEXT = 600
_MOST_TABLE_ROWS = 60
_PLAIN_WORD = re.compile(
    r"\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*[,.;:?]?|[+-]?\d+(?:[,.]\d+)*%?[,;]?)(?:\)[,.;:]?)?|·"
)


def render_markdown(report: Report, limit: int = COMMENT_LIMIT) -> str:
    for entries, variants, cases in _DETAIL_LEVELS:
        digest = ReportOutline(report, entries, variants, _VALUE_WIDTH)
        markdown = "\n".join(_lines(digest, entries, cases))
        if len(markdown.encode()) <= limit:
            return markdown
    return f"{_heading(digest)}\n\n{digest.coverage()} The rest does not fit here; see the JSON or HTML report.\n"


def code(value: str) -> str:
    value = escape_control_chars(shorten(value, _LONGEST_TEXT)).replace("\n", "\\n")
    fence = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
    padding = " " if not value or value[0] in "` " or value[-1] in "` " else ""
    return f"{fence}{padding}{value}{padding}{fence}"


def text(value: str) -> str:
    """Prose as it reads, with all but plain words and numbers in code spans."""
    words = shorten(value, _LONGEST_TEXT).split()
    runs = groupby(words, lambda word: _PLAIN_WORD.fullmatch(word) is not None)
    rendered = " ".join(
        " ".join(run) if is_plain else _quoted(" ".join(run)) for is_plain, run in runs
    )
    return re.sub(r"^(\d+)\)", r"\1\\)", rendered)  # `1)` would start a list


def _quoted(words: str) -> str:
    """A code span, without the sentence's punctuation or the message's own backticks inside it."""
    if found := re.fullmatch(r"(\(?)(`?)([\w./=-]*\w)\2(\)?[,.;:]?)", words):
        return f"{found[1]}{code(found[3])}{found[4]}"
    return code(words)


def _heading(digest: ReportOutline) -> str:
    return f"### {_MARKS[digest.verdict]} perfparity {digest.verdict}: {digest.totals()}"


def _lines(digest: ReportOutline, most_entries: int, most_cases: int) -> Iterator[str]:
    yield from (_heading(digest), "")
    for warning in filter(None, (digest.coverage(), digest.golden_totals())):
        yield from (f"**{text(warning)}**", "")
    for section in digest.sections():
        yield from _section(section, most_entries, most_cases)
    if digest.report.results:
        yield from _folded("Counts by suite and check", list(_counts(digest)))
    for purpose, command in digest.next_steps():
        yield from (f"{text(purpose)}: {code(command)}", "")
    if digest.report.commit:
        yield from (f"<sub>At commit {code(digest.report.commit[:10])}</sub>", "")


def _section(section: Section, most_entries: int, most_cases: int) -> Iterator[str]:
    # Collection errors come uncut from the digest, and must fit here all the same.
    entries = [list(_entry(entry, most_cases)) for entry in section.entries[:most_entries]]
    if left_out := section.total - len(entries):
        entries.append(
            [f"- …and {left_out:,} more, left out to fit; the JSON and HTML reports hold all."]
        )
    title = f"{section.title} ({section.total:,})"
    if section.tone in (Status.PASSED, Status.SKIPPED, Status.WAIVED):
        yield from _folded(title, [line for entry in entries for line in entry])
        return
    yield from (
        f"#### {title}",
        "",
        *(line for entry in entries[:_UNFOLDED_ENTRIES] for line in entry),
        "",
    )
    if rest := entries[_UNFOLDED_ENTRIES:]:
        yield from _folded(
            f"{section.total - _UNFOLDED_ENTRIES:,} more",
            [line for entry in rest for line in entry],
        )


def _entry(entry: Entry, most_cases: int) -> Iterator[str]:
    first, *rest = entry.title.split("\n")
    scope = f" · {code(entry.scope)}" if entry.scope else ""
    if entry.variants:
        yield f"- **{code(first)}** in {entry.size}{scope}"
    else:
        yield f"- {text(first)}{scope}"
    for change, who in entry.variants:
        yield f"  - {code(change)} in {text(who)}"
    if entry.who and not entry.variants:
        yield f"  - in {text(entry.who)}"
    if details := [*rest, *trend_lines(entry.trend), *entry.details]:
        yield from (f"  {line}" for line in _block(details))
    if most_cases and len(entry.cases) > 3:
        names = [shorten(case, 200) for case in entry.cases[:most_cases]]
        if left_out := len(entry.cases) - len(names):
            names.append(f"…and {left_out:,} more")
        yield from (f"  {line}".rstrip() for line in ("", *_folded(entry.size, _block(names))))


def _block(lines: list[str]) -> list[str]:
    content = escape_control_chars(shorten("\n".join(lines), 40 * _LONGEST_TEXT))
    fence = "`" * max(3, max(map(len, re.findall("`+", content)), default=0) + 1)
    return [fence, *content.split("\n"), fence]


def _folded(summary: str, lines: list[str]) -> Iterator[str]:
    yield from (f"<details><summary>{summary}</summary>", "", *lines, "", "</details>", "")


def _counts(digest: ReportOutline) -> Iterator[str]:
    statuses, rows = digest.table()
    yield f"| suite | check | {' | '.join(statuses)} |"
    yield "|---|---|" + "--:|" * len(statuses)
    for names, counts in list(rows.items())[:_MOST_TABLE_ROWS]:
        labels = [
            code(re.sub(r"[^\w.-]", "?", name)) for name in names
        ]  # a JSON report may come from anywhere
        yield f"| {' | '.join([*labels, *(f'{counts[status]:,}' if counts[status] else '' for status in statuses)])} |"
    if len(rows) > _MOST_TABLE_ROWS:
        yield from ("", f"…and {pluralize(len(rows) - _MOST_TABLE_ROWS, 'more row')}.")
