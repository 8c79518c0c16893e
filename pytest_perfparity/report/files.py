"""Reports as files: written by suffix, and the JSON read again."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json
from pytest_perfparity.core.files.table import is_integer
from pytest_perfparity.core.files.text import read_text, write_atomically
from pytest_perfparity.core.results import Problem
from pytest_perfparity.report.html.page import render_html
from pytest_perfparity.report.markdown import render_markdown
from pytest_perfparity.report.model import FORMAT, Report

LARGEST_REPORT = 2**30


def render_json(report: Report) -> str:
    return json.dumps(report.to_json()) + "\n"


RENDERERS: Mapping[str, Callable[[Report], str]] = MappingProxyType(
    {".json": render_json, ".md": render_markdown, ".html": render_html}
)


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in RENDERERS:
        raise UserError(
            f"{os.path.relpath(path)}: a report's name must end in one of {', '.join(RENDERERS)}"
        )


def write_report(report: Report, path: Path) -> None:
    write_atomically(path, RENDERERS[path.suffix.lower()](report), os.path.relpath(path))


def read_report(path: Path) -> Report:
    data = load_json(read_text(path, str(path), LARGEST_REPORT), str(path))
    fix = "write one with --perfparity-report=NAME.json"
    if not isinstance(data, dict) or not is_integer(data.get("format")) or "results" not in data:
        raise UserError(f"{path}: is not a perfparity report; {fix}")
    if data["format"] > FORMAT:
        raise UserError(
            f"{path}: has format {data['format']} and this release reads {FORMAT}; upgrade pytest-perfparity"
        )
    try:
        report = Report.from_json(data)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UserError(
            f"{path}: is a damaged report, or one from a later release ({error!r}); {fix}"
        ) from None
    if report.complete and data.get("complete") is False:
        report.problems.append(
            Problem("shards", f"{path.name} says that it is not complete, but not what it lacks")
        )
    return report
