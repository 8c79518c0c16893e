"""Making imports load the old revision, however the project is installed.

The great danger is to compare today's code with itself. So every import that would land in the working
tree is sent to the checkout, and any code that runs from the working tree all the same is noted.
"""

import filecmp
import os
import shutil
import sys
from collections.abc import Collection, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_perfparity.core.wording import comma_list

_OWN_PACKAGE = Path(__file__).resolve().parents[1]


class ImportRedirect(MetaPathFinder):
    def __init__(self, today: Path, then: Path, root: Path, hook_modules: Collection[str]) -> None:
        """`today` and `then` are the tops of the two trees, and `root` is the project's folder in today's."""
        self._today, self._then = today, then
        self._hook_modules = hook_modules
        self._todays_path: list[str] = []
        prefixes = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
        self._not_project = [
            _OWN_PACKAGE,
            then,
            *(prefix for prefix in prefixes if not today.is_relative_to(prefix)),
        ]
        # Where a package may be if it has moved since, or if today it is an installed copy.
        self._usual_homes = [
            self.moved(folder / sub) for folder in (root, today) for sub in ("", "src")
        ]
        #: The hooks modules that did not exist yet.
        self.borrowed: set[str] = set()
        self._opened: set[str] = set()
        #: Why the results cannot be trusted.
        self.faults: list[str] = []

    def install(self, search_path: Sequence[str]) -> None:
        self._todays_path = list(search_path)
        sys.path[:] = [str(self.moved(Path(entry))) for entry in search_path]
        self._redirect_subprocesses()
        for module in list(sys.modules.values()):
            self._note_if_todays(
                vars(module).get("__file__") if isinstance(module, ModuleType) else None
            )
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)

    def _redirect_subprocesses(self) -> None:
        """A builder may start the project's launcher, in a Python that this finder is not in."""
        given = [
            str(self.moved(Path(entry)))
            for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)
            if entry
        ]
        if given:
            os.environ["PYTHONPATH"] = os.pathsep.join(given)
        # Ahead of an editable install, and not in `os.environ`, which a config may hold a copy of.
        ours = [
            entry
            for entry in (*sys.path, *map(str, self._usual_homes))
            if Path(entry).is_relative_to(self._then)
        ]
        os.putenv("PYTHONPATH", os.pathsep.join(dict.fromkeys([*given, *ours])))

    def is_todays(self, path: Path) -> bool:
        path = path.resolve()
        if not path.is_relative_to(self._today) or any(map(path.is_relative_to, self._not_project)):
            return False
        return not {"site-packages", "dist-packages"} & set(path.relative_to(self._today).parts)

    def moved(self, path: Path) -> Path:
        return (
            self._then / path.resolve().relative_to(self._today) if self.is_todays(path) else path
        )

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (
            finder
            for finder in sys.meta_path
            if finder is not self and hasattr(finder, "find_spec")
        )
        spec = next(
            filter(None, (finder.find_spec(fullname, path, target) for finder in others)), None
        )
        if spec is not None and not self._is_todays_spec(spec):
            if path is None:
                self._note_if_installed_copy(spec)
            return spec
        todays = spec or PathFinder.find_spec(
            fullname, self._todays_path if path is None else self._back(path)
        )
        if todays is None or not self._is_todays_spec(todays):
            return None
        old = self._counterpart(todays) or (
            self._in_usual_homes(fullname) if path is None else None
        )
        if old is not None:
            return old
        if any(f"{module}.".startswith(f"{fullname}.") for module in self._hook_modules):
            return self._borrow(todays)
        raise ModuleNotFoundError(f"No module named {fullname!r} at that revision", name=fullname)

    def _back(self, folders: Sequence[str]) -> list[str]:
        inside = [Path(folder) for folder in folders if Path(folder).is_relative_to(self._then)]
        return [str(self._today / folder.relative_to(self._then)) for folder in inside]

    def _is_todays_spec(self, spec: ModuleSpec) -> bool:
        places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
        return any(self.is_todays(Path(place or "")) for place in places)

    def _counterpart(self, todays: ModuleSpec) -> ModuleSpec | None:
        if todays.has_location:
            file = self.moved(Path(todays.origin or ""))
            return spec_from_file_location(todays.name, file) if file.is_file() else None
        folders = [self.moved(Path(folder)) for folder in todays.submodule_search_locations or ()]
        return _namespace(todays.name, folders) if any(map(Path.is_dir, folders)) else None

    def _in_usual_homes(self, name: str) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, list(map(str, self._usual_homes)))
        return spec if spec and spec.has_location else None

    def _borrow(self, todays: ModuleSpec) -> ModuleSpec | None:
        if not todays.has_location:
            return _namespace(
                todays.name, [self.moved(Path(f)) for f in todays.submodule_search_locations or ()]
            )
        if todays.name not in self._hook_modules:
            # The package around a new hooks module: its own code is today's project, and must not run.
            return _namespace(todays.name, [self.moved(Path(todays.origin or "").parent)])
        # A copy in the checkout, so that files which it finds from its `__file__` are the revision's.
        source = Path(todays.origin or "")
        self.moved(source).parent.mkdir(parents=True, exist_ok=True)
        self.borrowed.add(todays.name)
        return spec_from_file_location(todays.name, shutil.copy(source, self.moved(source)))

    def _note_if_installed_copy(self, spec: ModuleSpec) -> None:
        origin = Path(spec.origin or "")
        is_installed = spec.has_location and bool(
            {"site-packages", "dist-packages"} & set(origin.parts)
        )
        if is_installed and spec.name != _OWN_PACKAGE.name and self._in_usual_homes(spec.name):
            self.faults.append(
                f"{spec.name} loads from an installed copy, which is the same on both sides; "
                "install the project with `pip install -e`, or add its folder to `pythonpath`"
            )

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":  # a module loaded by its path passes no finder
            self._note_if_todays(getattr(arguments[0], "co_filename", None))
        elif event == "open" and isinstance(arguments[0], str | os.PathLike):
            self._opened.add(str(Path(os.fsdecode(arguments[0])).absolute()))

    def note_changed_data(self) -> None:
        """Call it after the builds. Reading a file of the working tree is a fault only if it has changed."""
        for path in list(map(Path, self._opened)):
            old = self.moved(path)
            if (
                old != path
                and old.is_file()
                and path.is_file()
                and not filecmp.cmp(old, path, shallow=False)
            ):
                self.faults.append(
                    f"{path.resolve().relative_to(self._today).as_posix()} has changed, and was read from the working "
                    "tree; open it by a path from `__file__` or from the working directory"
                )

    def note_if_all_borrowed(self, golden: Path) -> None:
        """Call it if a case was built. Today's hooks may hold the recipes themselves, as after a rename."""
        borrowed = {getattr(sys.modules.get(name), "__file__", None) for name in self.borrowed}
        opened = (self.moved(Path(name)) for name in list(self._opened))
        in_project = (
            path
            for path in opened
            if path.is_relative_to(self._then) and not path.is_relative_to(golden)
        )
        if self.borrowed and not any(
            path.is_file() and str(path) not in borrowed for path in in_project
        ):
            self.faults.append(
                f"today's {comma_list(sorted(self.borrowed))} read nothing of that revision, so it would be compared "
                "with itself; if it was renamed, compare with a revision after the rename"
            )

    def _note_if_todays(self, file: object) -> None:
        if isinstance(file, str) and not file.startswith("<"):
            path = Path(file).resolve()
            if self.is_todays(path):
                self.faults.append(
                    f"{path.relative_to(self._today).as_posix()} was loaded from the working tree, not from the "
                    "revision; import it by name, and not by an absolute path or at start-up"
                )


def _namespace(name: str, folders: list[Path]) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = list(map(str, folders))
    return spec
