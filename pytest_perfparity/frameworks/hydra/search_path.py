"""Finds the folders of `hydra.searchpath` without importing anything."""

import importlib.util
from contextlib import suppress
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.recipe_files.nodes import Node


def search_path_entries(primary: Node) -> list[Node]:
    entries = primary.at(("hydra", "searchpath"))
    if entries is None or entries.value is None:
        return []
    if not entries.is_list or not all(type(entry.value) is str for entry in entries.value):
        raise UserError(f"{entries.origin}: hydra.searchpath must be a list of folders")
    return list(entries.value)


def folder_of(entry: str, root: Path, config_folder: Path) -> Path | None:
    """Hydra looks for a relative folder where the job is started, which the file does not say."""
    scheme, _, location = entry.rpartition("://")
    candidates = []
    if scheme == "pkg":
        package, *below = location.replace("/", ".").split(".")
        for folder in [root / package, root / "src" / package, *_installed_folders(package)]:
            candidates.append(folder.joinpath(*below))
    elif scheme in ("file", ""):
        candidates = [root / location, config_folder.parent / location, config_folder / location]
    for candidate in candidates:
        with suppress(OSError):
            if candidate.is_dir():
                return candidate
    return None


def _installed_folders(package: str) -> list[Path]:
    """Only the top of a package can be found without running its `__init__.py`."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    return [Path(folder) for folder in spec.submodule_search_locations or ()]
