"""Printing a report from a command."""

import os
import shutil
import sys

from pytest_perfparity.report.model import Report
from pytest_perfparity.report.terminal import render_terminal


def print_report(report: Report, show_all: bool) -> None:
    colour = not os.environ.get("NO_COLOR") and (
        sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
    )
    print(render_terminal(report, shutil.get_terminal_size().columns, colour, show_all), end="")
