"""Finding the module that a user names to `perfparity init`, and the folder to import it from."""

import os
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.suites.recipes.module_source import find_module_path

_SKIPPED_FOLDERS = ("build", "dist", "node_modules", "site-packages", "venv", "__pycache__")
_DEEPEST_SEARCH = 3


@dataclass(frozen=True)
class LocatedModule:
    """A module, and the folder that must be on the import path for it."""

    name: str
    #: None for a package that is installed elsewhere.
    import_folder: Path | None

    def path(self) -> Path | None:
        """Return the module's file or folder, without importing anything."""
        if self.import_folder is None:
            return find_module_path(self.name)
        path = self.import_folder.joinpath(*self.name.split("."))
        for candidate in (path.with_suffix(".py"), path):
            if candidate.exists():
                return candidate
        return None


def locate_module(given: str, here: Path) -> LocatedModule:
    """Find a module that is given by its name, or by the path of its file or folder."""
    if given.endswith(".py") or "/" in given or os.sep in given:
        return _locate_by_path(given, here)
    return _locate_by_name(given, here)


def _locate_by_path(given: str, here: Path) -> LocatedModule:
    path = Path(os.path.normpath(here / given))
    if not path.exists():
        raise UserError(f"{given}: does not exist; name a module, or its file or folder")
    if path.name == "__init__.py":
        path = path.parent
    import_folder = path.parent
    while _is_package(import_folder):
        import_folder = import_folder.parent
    name = ".".join(path.with_suffix("").relative_to(import_folder).parts)
    return LocatedModule(name, import_folder)


def _locate_by_name(name: str, here: Path) -> LocatedModule:
    top_level = name.partition(".")[0]

    # To Python any folder of that name is a namespace package, so a real package comes first.
    namespace_parents = []
    for folder in (here, here / "src", *_folders_below(here, _DEEPEST_SEARCH)):
        spec = PathFinder.find_spec(top_level, [str(folder)])
        if spec is None:
            continue
        if spec.has_location:
            return LocatedModule(name, folder)
        namespace_parents.append(folder)

    installed = find_spec(top_level) if top_level.isidentifier() else None
    if installed and installed.has_location:
        return LocatedModule(name, None)
    for folder in namespace_parents:
        if _has_code(folder.joinpath(*name.split("."))):
            return LocatedModule(name, folder)
    if installed:
        return LocatedModule(name, None)
    raise UserError(
        f"there is no module {name!r} in or below this folder, or installed; "
        "check its name, or give its path"
    )


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()


def _has_code(path: Path) -> bool:
    return path.with_suffix(".py").is_file() or any(path.rglob("*.py"))


def _folders_below(folder: Path, depth: int) -> list[Path]:
    """Return the folders that could be import folders. A folder's children precede theirs."""
    if depth == 0 or not os.access(folder, os.R_OK):
        return []
    children = []
    for path in sorted(folder.iterdir()):
        is_skipped = path.name.startswith(".") or path.name in _SKIPPED_FOLDERS
        if path.is_dir() and not is_skipped and not _is_package(path):
            children.append(path)
    deeper = []
    for child in children:
        deeper.extend(_folders_below(child, depth - 1))
    return children + deeper
