"""Removes the reports of an earlier run, so that a run that crashes leaves no green one behind."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_REPORT_SUFFIXES = (".json", ".md", ".html")


def remove_stale_reports(folder: Path, reports: Iterable[str]) -> None:
    for report in reports:
        path = folder / report
        if path.suffix.lower() in _REPORT_SUFFIXES:
            with suppress(OSError):  # Writing the new report meets the same error, and reports it.
                path.unlink()
