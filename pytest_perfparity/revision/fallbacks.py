"""Notices when the old revision is about to load an installed copy of one of the project's modules.

The checkout lacks what git does not track: generated code, a vendored checkout, a nested
repository. Python then goes on along its path, and may find another copy of the same package.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from pytest_perfparity.revision.tree_map import TreeMap


def find_replaced_module(
    found: ModuleSpec, package_folders: Sequence[str] | None, trees: TreeMap
) -> ModuleSpec | None:
    """Return the module that the working tree would load instead of `found`, if there is one.

    `package_folders` is the `__path__` of the parent package, or None for a top-level module.
    """
    places = _places_of(found)
    if not places:  # It is built in, or a stub.
        return None
    if any(trees.is_in_checkout(place) for place in places):
        return None

    search_path = []
    project_folders = []
    for folder in _search_path(found.name, package_folders):
        if trees.is_in_checkout(folder):
            folder = trees.to_worktree(folder)
            project_folders.append(folder)
        search_path.append(str(folder))
    if not project_folders:
        return None

    current = PathFinder.find_spec(found.name, search_path)
    # The modules inside a namespace package are judged one by one, as they are imported.
    if current is None or not current.has_location:
        return None
    if _folder_searched_for(current) not in project_folders:
        return None
    return current


def _places_of(spec: ModuleSpec) -> list[Path]:
    if spec.has_location:
        return [Path(spec.origin or "").absolute()]
    return [Path(folder).absolute() for folder in spec.submodule_search_locations or ()]


def _search_path(name: str, package_folders: Sequence[str] | None) -> list[Path]:
    """Return the folders in which a module is searched, including those that do not exist."""
    roots = [Path(entry).absolute() for entry in sys.path if isinstance(entry, str)]
    if package_folders is None:
        return roots

    folders = [Path(folder).absolute() for folder in package_folders]
    is_regular_package = isinstance(package_folders, list) and len(package_folders) == 1
    if is_regular_package:
        return folders
    # A namespace package, such as `megatron`, lists only those of its folders that exist.
    package_parts = name.split(".")[:-1]
    return [root.joinpath(*package_parts) for root in roots] + folders


def _folder_searched_for(spec: ModuleSpec) -> Path:
    """Return the entry of the search path that holds this module or package."""
    folder = Path(spec.origin or "").parent
    if spec.submodule_search_locations is None:
        return folder
    return folder.parent
