"""Finds the settings for a command that needs them."""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_perfparity.core.errors import UserError

if TYPE_CHECKING:
    from pytest_perfparity.engine.settings import Settings


def add_settings_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--settings", metavar="FILE", type=Path, help="the settings file; by default the nearest"
    )


def load_project_settings(file: Path | None) -> "Settings":
    # Imported here, because the suites load pytest, which other commands do not need.
    from pytest_perfparity.suites.settings_file import find_settings, load_settings

    file = file or find_settings([Path.cwd()])
    if file is None:
        raise UserError(
            "found no settings here or above; write them with `perfparity init`, "
            "or pass --settings FILE"
        )
    return load_settings(file.absolute())
