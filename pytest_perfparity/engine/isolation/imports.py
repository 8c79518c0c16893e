"""Notices the imports that happen while a builder runs, and can take them back."""

import importlib._bootstrap
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


@contextmanager
def around_each_import(wrapper: Callable[[], AbstractContextManager[None]]) -> Iterator[None]:
    """Run each first import of a module inside `wrapper`, with the imports that it causes.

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
            with wrapper():
                return load(spec)
        finally:
            machinery._load_unlocked = load_inside_wrapper

    machinery._load_unlocked = load_inside_wrapper
    try:
        yield
    finally:
        machinery._load_unlocked = load


def unload(names: Iterable[str]) -> None:
    """Forget these modules, so that the next import runs them again."""
    for name in names:
        module = sys.modules.pop(name, None)
        package_name, _, attribute = name.rpartition(".")
        package = sys.modules.get(package_name)
        if package is not None and vars(package).get(attribute) is module:
            vars(package).pop(attribute, None)
