"""Reports as files, by suffix."""

import json
import os
from pathlib import Path

from pytest_perfparity.errors import UserError
from pytest_perfparity.files.text import write_atomically
from pytest_perfparity.report.model import Report

SUFFIXES = (".json",)


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{os.path.relpath(path)}: a report's name must end in one of {', '.join(SUFFIXES)}")


def write_report(report: Report, path: Path) -> None:
    write_atomically(path, json.dumps(report.to_json()) + "\n", os.path.relpath(path))
