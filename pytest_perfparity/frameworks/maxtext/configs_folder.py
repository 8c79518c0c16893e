"""Finds MaxText's own `configs` folder, which has base.yml and the model files."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path

BASE_FILE = "base.yml"
MODELS = "models"
#: Where a checkout has the folder, now and in earlier versions.
PLACES_IN_A_CHECKOUT = ("src/maxtext/configs", "src/MaxText/configs", "MaxText/configs")


def configs_folder(folder: Path, root: Path) -> Path | None:
    """Return the folder for the recipes in `folder`. `root` is that of the settings."""
    without_models = None
    for candidate in _candidates(folder, root):
        if (candidate / BASE_FILE).is_file():
            if (candidate / MODELS).is_dir():
                return candidate
            without_models = without_models or candidate
    return without_models


def _candidates(folder: Path, root: Path) -> Iterator[Path]:
    for ancestor in (folder, *folder.parents):
        yield ancestor
        if ancestor == root:
            break
    for place in PLACES_IN_A_CHECKOUT:
        yield root / place

    # This locates the installed package, and does not import it.
    package = importlib.util.find_spec("maxtext")
    if package:
        for location in package.submodule_search_locations or ():
            yield Path(location, "configs")
