"""All use of pytest's private API. If a new pytest breaks the plugin, look here first."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import pytest


@contextmanager
def without_assertion_rewriting() -> Iterator[None]:
    """Import modules without pytest's import hook.

    pytest parses every module of an installed plugin again, which costs a fresh CI job a second.
    """
    original = list(sys.meta_path)
    for finder in original:
        if type(finder).__name__ == "AssertionRewritingHook":
            sys.meta_path.remove(finder)
    try:
        yield
    finally:
        added = [finder for finder in sys.meta_path if finder not in original]
        sys.meta_path[:] = original + added


def skip_at_item(reason: str) -> NoReturn:
    """Skip the running item, and have pytest show the item's location instead of this line."""
    raise pytest.skip.Exception(reason, _use_item_location=True)


def add_to_closing_line(terminal: Any, label: str, entries: list[Any]) -> None:
    """Make pytest's last line count these entries too, as in "3 passed, 1 problem"."""
    terminal.stats[label] = entries
    terminal._set_main_color()


def is_xdist_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def worker_input(config: Any) -> dict[str, Any]:
    """Return what the xdist controller sent to this worker."""
    received: dict[str, Any] = config.workerinput
    return received


def worker_output(config: Any) -> dict[str, Any]:
    """Return the mapping that xdist sends from this worker to its controller at the end."""
    to_send: dict[str, Any] = config.workeroutput
    return to_send
