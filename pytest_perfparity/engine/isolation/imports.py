"""Notices the imports that happen while a builder runs, and can take them back."""

import importlib._bootstrap
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from pytest_perfparity.core.environment import EnvironmentWrites, write_environment
from pytest_perfparity.engine.isolation.holders import Change

#: Runs one module's code, and returns the module.
Load = Callable[[], Any]


@contextmanager
def around_each_import(wrapper: Callable[[str, Load], Any]) -> Iterator[None]:
    """Hand each first import of a module to `wrapper`, with the imports that it causes.

    Python has no public hook for the end of an import, short of replacing the module's loader.
    """
    machinery: Any = importlib._bootstrap
    load = machinery._load_unlocked
    thread = threading.get_ident()

    def load_inside_wrapper(spec: Any) -> Any:
        if threading.get_ident() != thread:
            return load(spec)
        machinery._load_unlocked = load
        try:
            return wrapper(spec.name, partial(load, spec))
        finally:
            machinery._load_unlocked = load_inside_wrapper

    machinery._load_unlocked = load_inside_wrapper
    try:
        yield
    finally:
        machinery._load_unlocked = load


@dataclass(frozen=True)
class UndoneImport:
    """An import whose modules are unloaded, and whose effects are undone, after its section."""

    modules: dict[str, ModuleType]
    changes: list[Change]
    writes: EnvironmentWrites

    def redo(self) -> None:
        """Give the result of the import without running it again."""
        sys.modules.update(self.modules)
        for name, module in self.modules.items():
            package_name, _, attribute = name.rpartition(".")
            if package_name in sys.modules:
                vars(sys.modules[package_name]).setdefault(attribute, module)
        for change in self.changes:
            change.redo()
        write_environment(self.writes)


def unload(names: Iterable[str]) -> None:
    """Forget these modules, so that the next import runs them again."""
    for name in names:
        module = sys.modules.pop(name, None)
        package_name, _, attribute = name.rpartition(".")
        package = sys.modules.get(package_name)
        if package is not None and vars(package).get(attribute) is module:
            vars(package).pop(attribute, None)
