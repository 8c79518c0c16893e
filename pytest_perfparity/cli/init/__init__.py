"""Write a perfparity.toml for the modules, files or folders that hold your recipes.

With no argument it recognises the checkout of a known framework.
It imports modules to see what is there, and builds nothing.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_perfparity.cli.command import ExitCode
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.files.writing import write_atomically
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.suites.recipes.settings import DEFAULT_MATCH


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "places",
        metavar="MODULE or PATH",
        nargs="*",
        help="such as acme.recipes, or a file, folder or glob of Python, YAML, JSON or TOML",
    )
    parser.add_argument(
        "--match",
        metavar="GLOB",
        help=f"the names of recipe functions (default: {DEFAULT_MATCH}, or a guess)",
    )
    parser.add_argument(
        "--setup", metavar="HOOK", help="a module:function to call first, as to stub GPU packages"
    )


def run(options: Namespace) -> int:
    # These import pytest, which other commands do not need.
    from pytest_perfparity.cli.init.next_steps import next_steps
    from pytest_perfparity.cli.init.planning import plan_settings
    from pytest_perfparity.cli.init.settings_text import render_settings
    from pytest_perfparity.suites.settings_file import SETTINGS_FILE, settings_in

    here = Path.cwd()
    existing = settings_in(here)
    if existing:
        raise UserError(
            f"{existing.name} already holds perfparity settings and was left as it is; "
            "add a suite there"
        )

    draft = plan_settings(here, options.places, options.match or None, options.setup or None)
    write_atomically(here / SETTINGS_FILE, render_settings(draft), SETTINGS_FILE)

    lines = []
    for suite in draft.suites:
        lines += suite.remarks
    lines += [f"Wrote {SETTINGS_FILE}. Next:", "", *next_steps(draft)]
    print(escape_for_terminal(Secrets().scrub("\n".join(lines))))
    return ExitCode.OK
