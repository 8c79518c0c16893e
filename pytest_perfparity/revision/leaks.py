"""Detects current code or data that leaks into the build of an old revision.

After such a leak the project would be compared with itself, and the comparison would always pass.
"""

import filecmp
import os
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.revision.tree_map import OWN_PACKAGE, TreeMap, is_installed


class LeakDetector:
    """Watches which files this process runs and opens, and records each leak as a message."""

    def __init__(self, trees: TreeMap) -> None:
        #: The reasons why the results cannot be trusted.
        self.leaks: list[str] = []
        self._trees = trees
        self._opened_files: set[str] = set()

    def start(self) -> None:
        """Check the modules that are already loaded, and watch everything from now on."""
        for module in list(sys.modules.values()):
            if isinstance(module, ModuleType):
                self._check_code_file(vars(module).get("__file__"))
        sys.addaudithook(self._on_audit_event)

    def check_installed_copy(self, spec: ModuleSpec) -> None:
        """Record a leak if a top-level package of the project loads from an installed copy."""
        if not spec.has_location or not is_installed(Path(spec.origin or "")):
            return
        if spec.name != OWN_PACKAGE.name and self._trees.find_in_source_folders(spec.name):
            self.leaks.append(
                f"{spec.name} loads from an installed copy, which is the same on both sides; "
                "install the project with `pip install -e`, or add its folder to `pythonpath`"
            )

    def add_fallback(self, current: ModuleSpec) -> None:
        """Record that another copy was loaded for this module, which the revision does not have."""
        file = self._trees.label(Path(current.origin or ""))
        self.leaks.append(
            f"git has no {file} there, so {current.name} would load from an installed copy; "
            "compare with a revision that has it, generate it in `setup`, "
            "or move it out of the repository to use it on both sides"
        )

    def check_data_files(self) -> None:
        """Record a leak for each file that was read from the working tree and has changed."""
        for path in self._opened_paths():
            old_path = self._trees.to_checkout(path)
            if old_path == path or not old_path.is_file() or not path.is_file():
                continue
            if not filecmp.cmp(old_path, path, shallow=False):
                self.leaks.append(
                    f"{self._trees.label(path)} has changed, and was read from the working tree; "
                    "open it by a path from `__file__` or from the working directory"
                )

    def check_borrowed_modules(self, borrowed: Collection[str], golden: Path) -> None:
        """Record a leak if the borrowed hook modules were all that the build used.

        They then hold the recipes themselves, as happens when their module was renamed.
        """
        if borrowed and not self._has_read_old_revision(borrowed, golden):
            self.leaks.append(
                f"today's {comma_list(sorted(borrowed))} read nothing of that revision, "
                "so it would be compared with itself; "
                "if it was renamed, compare with a revision after the rename"
            )

    def _has_read_old_revision(self, borrowed: Collection[str], golden: Path) -> bool:
        """Return whether a file of the revision was opened, other than a golden or a hook."""
        borrowed_files = {getattr(sys.modules.get(name), "__file__", None) for name in borrowed}
        for opened in self._opened_paths():
            path = self._trees.to_checkout(opened)
            if not self._trees.is_in_checkout(path) or path.is_relative_to(golden):
                continue
            if path.is_file() and str(path) not in borrowed_files:
                return True
        return False

    def _opened_paths(self) -> list[Path]:
        # A copy, because the set grows whenever the caller opens a file.
        return [Path(name) for name in list(self._opened_files)]

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            # A module that is loaded by its path bypasses the import redirect, but not this event.
            self._check_code_file(getattr(arguments[0], "co_filename", None))
        elif event == "open" and isinstance(arguments[0], str | os.PathLike):
            path = Path(os.fsdecode(arguments[0]))
            self._opened_files.add(str(path.absolute()))

    def _check_code_file(self, file: object) -> None:
        # Code that comes from no file has a name such as "<string>".
        if not isinstance(file, str) or file.startswith("<"):
            return
        path = Path(file)
        if self._trees.is_in_worktree(path):
            self.leaks.append(
                f"{self._trees.label(path)} was loaded from the working tree, not from the "
                "revision; import it by name, and not by an absolute path or at start-up"
            )
