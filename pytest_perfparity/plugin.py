"""The pytest entry point. It adds the flags, and loads the rest only when one of them is given."""

from collections.abc import Generator

import pytest

UPDATE_FLAG = "--update-golden"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("perfparity", "perfparity: gate recipes, FLOP formulas and measured runs")
    group.addoption(
        "--perfparity",
        action="store_true",
        help="Add the gate to this run. Settings come from perfparity.toml, or [tool.perfparity] in pyproject.toml.",
    )
    group.addoption("--perfparity-only", action="store_true", help="Run the gate alone, without ordinary tests.")
    group.addoption(
        "--perfparity-report",
        action="append",
        default=[],
        metavar="PATH",
        help="Write a report: .json, .md or .html. Repeatable.",
    )
    group.addoption("--perfparity-settings", metavar="FILE", help="Use this settings file.")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    # Many projects define this flag themselves. So it is added after their conftests have had their
    # turn, and only when it is wanted: a conftest that loads during collection would clash with it.
    yield
    wanted = any(argument in (UPDATE_FLAG, "-h", "--help") for argument in args)
    if wanted and early_config.getoption(UPDATE_FLAG, default="undefined") == "undefined":
        parser.getgroup("perfparity").addoption(
            UPDATE_FLAG,
            action="store_true",
            help="Write the goldens of the selected cases. Implies --perfparity where there are settings.",
        )


def pytest_configure(config: pytest.Config) -> None:
    flagged = any(value for name, value in vars(config.option).items() if name.startswith("perfparity"))
    names_a_check = any(".toml::" in argument for argument in config.args)
    update = bool(config.getoption(UPDATE_FLAG, default=False))
    if (flagged or names_a_check or update) and not config.option.help:
        from pytest_perfparity.session.start import start

        start(config, required=flagged, update=update)
