"""Print a report from a command."""

import os
import shutil
import sys

from pytest_perfparity.report.model import Report
from pytest_perfparity.report.terminal import render_terminal


def print_report(report: Report, show_all: bool) -> None:
    width = shutil.get_terminal_size().columns
    print(render_terminal(report, width, _should_use_colour(), show_all), end="")


def _should_use_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return sys.stdout.isatty()
