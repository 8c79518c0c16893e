"""Records where the user's imports came from, so that the gate finds them in any shell."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from pytest_perfparity.cli.init.draft import Draft

_INSTALL_FOLDERS = ("site-packages", "dist-packages")


@contextmanager
def keeping_import_paths(draft: Draft) -> Iterator[None]:
    """Add to `pythonpath` the folders of PYTHONPATH, and the project's own, that the block uses."""
    already_loaded = set(sys.modules)
    # It comes last, so that it hides no installed package.
    sys.path.append(str(draft.root))
    try:
        yield
    finally:
        sys.path.remove(str(draft.root))

    used = _import_folders_of(sys.modules.keys() - already_loaded)
    for folder in _folders_in_pythonpath():
        # A builder may import more when it runs, so the project's own folders are kept anyway.
        if folder in used or folder.is_relative_to(draft.root):
            draft.add_import_folder(folder)
    if draft.root in used or not draft.top.get("pythonpath"):
        draft.add_import_folder(draft.root)


def _folders_in_pythonpath() -> list[Path]:
    variable = os.environ.get("PYTHONPATH")
    if not variable:
        return []
    folders = [Path(entry).resolve() for entry in variable.split(os.pathsep)]
    return [folder for folder in folders if folder.exists() and folder.name not in _INSTALL_FOLDERS]


def _import_folders_of(module_names: Iterable[str]) -> set[Path]:
    folders = set()
    for name in module_names:
        module = sys.modules[name]
        # Reading an attribute of a lazy module could import more.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if not isinstance(file, str):
            continue
        path = Path(file)
        levels = name.count(".") + (path.stem == "__init__")
        if levels < len(path.parents):
            folders.add(path.parents[levels])
    return {folder.resolve() for folder in folders}
