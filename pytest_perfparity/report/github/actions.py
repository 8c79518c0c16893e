"""What a run shows under GitHub Actions. Nothing here uses the network."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.report.markdown import render_markdown
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.outline import Entry, ReportOutline

#: GitHub drops a step's whole summary above this size, and its annotations of one level after the tenth.
SUMMARY_LIMIT = 2**20
MOST_ANNOTATIONS = 10


def publish(report: Report) -> list[str]:
    """Append the step summary, and return the lines to print. Outside GitHub Actions, do nothing."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return []
    lines = list(_annotations(report))
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(name).open("ab") as summary:
                summary.write(
                    f"\n{render_markdown(report, SUMMARY_LIMIT - summary.tell() - 1)}".encode()
                )
        except OSError as error:
            lines.append(
                command("warning", f"The step summary cannot be written: {error.strerror}")
            )
    return lines


def command(level: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{level}{' ' if listed else ''}{listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return escape_for_terminal(text).replace("%", "%25").replace("\n", "%0A")


def _annotations(report: Report) -> Iterator[str]:
    digest = ReportOutline(report, MOST_ANNOTATIONS, most_variants=3, width=100)
    failures = [
        entry for section in digest.sections() if section.tone.fails for entry in section.entries
    ]
    cases = {(suite.name, case.name): case for suite in report.suites for case in suite.cases}
    for level, entries in (("error", failures), ("notice", digest.golden_section().entries)):
        for entry in entries[:MOST_ANNOTATIONS]:
            case = cases.get((entry.suite, entry.cases[0])) if entry.cases else None
            file = (
                posixpath.normpath(posixpath.join(report.root, case.file))
                if case and case.file
                else ""
            )
            title = shorten(" ".join(filter(None, ("perfparity", entry.scope))), 200)
            yield command(
                level,
                shorten(_message(entry), 2000),
                file=file,
                line=case and case.line,
                title=title,
            )


def _message(entry: Entry) -> str:
    changes = [f"{change}  in {who}" for change, who in entry.variants] or [
        f"in {entry.who}"
    ] * bool(entry.who)
    return "\n".join([entry.title, *changes])
