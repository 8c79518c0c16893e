"""The pytest entry point. It adds the flags, and loads the rest only when one of them is given."""

import sys
from argparse import SUPPRESS
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

UPDATE_FLAG = "--update-golden"
_OWN_UPDATE_FLAG = "--update-golden-of-perfparity"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "perfparity", "perfparity: gate recipes, FLOP formulas and measured runs"
    )
    group.addoption(
        "--perfparity",
        action="store_true",
        help="Add the gate to this run. Settings come from perfparity.toml, or [tool.perfparity] in pyproject.toml.",
    )
    group.addoption(
        "--perfparity-only", action="store_true", help="Run the gate alone, without ordinary tests."
    )
    group.addoption(
        "--perfparity-accept",
        action="append",
        default=[],
        metavar="GLOB",
        help="With --update-golden: take only the changes at matching paths, such as 'optimizer.*'; "
        "or take a worse run as the baseline: speed, memory or loss. Repeatable.",
    )
    group.addoption(
        "--perfparity-base",
        metavar="REF",
        help="Also report how the goldens differ from those at the merge base with git revision REF.",
    )
    group.addoption(
        "--perfparity-report",
        action="append",
        default=[],
        metavar="PATH",
        help="Write a report: .json, .md or .html. Repeatable.",
    )
    group.addoption(
        "--perfparity-legacy-ref",
        metavar="REF",
        help="Take the legacy side of each recipes and flops suite from git revision REF.",
    )
    group.addoption("--perfparity-settings", metavar="FILE", help="Use this settings file.")
    group.addoption(_OWN_UPDATE_FLAG, action="store_true", help=SUPPRESS)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    # Many projects define this flag themselves, and pytest refuses a second definition. So it is never
    # defined here: if the first conftests left it free, it is rewritten to a name that is ours alone.
    yield
    wants_help = "-h" in args or "--help" in args
    if (
        not (wants_help or UPDATE_FLAG in args)
        or not parser.parse_known_and_unknown_args([UPDATE_FLAG])[1]
    ):
        return
    args[:] = [_OWN_UPDATE_FLAG if argument == UPDATE_FLAG else argument for argument in args]
    if wants_help:
        text = "Write the goldens of the selected cases. Implies --perfparity where there are settings."
        parser.getgroup("perfparity").addoption(UPDATE_FLAG, action="store_true", help=text)


def pytest_configure(config: pytest.Config) -> None:
    given = (value for name, value in vars(config.option).items() if name.startswith("perfparity"))
    flagged = any(value or value == "" for value in given)
    names_a_check = any(".toml::" in argument for argument in config.args)
    if config.getoption(_OWN_UPDATE_FLAG):
        config.option.update_golden = (
            True  # for a conftest that defines the flag later, during collection
        )
    update = any(config.getoption(flag, default=False) for flag in (UPDATE_FLAG, _OWN_UPDATE_FLAG))
    if (flagged or names_a_check or update) and not config.option.help:
        with _without_assertion_rewriting():
            from pytest_perfparity.session.start import start
        start(config, required=flagged, update=update)


@contextmanager
def _without_assertion_rewriting() -> Iterator[None]:
    """pytest parses every module of an installed plugin anew, which costs a fresh CI job about a second."""
    finders = sys.meta_path[:]
    sys.meta_path[:] = [
        finder for finder in finders if type(finder).__name__ != "AssertionRewritingHook"
    ]
    try:
        yield
    finally:
        sys.meta_path[:] = finders + [finder for finder in sys.meta_path if finder not in finders]
