"""Saving and restoring environment variables cheaply, because it happens around every build."""

import os
from typing import Any


def raw_environment() -> dict[Any, Any]:
    """Return a copy of the environment, with its names and values still encoded.

    `dict(os.environ)` decodes every entry, and takes 100 times as long.
    """
    return dict(getattr(os.environ, "_data", os.environ))


def restore_environment(saved: dict[Any, Any]) -> None:
    """Make the environment equal to a copy that `raw_environment` returned."""
    current = raw_environment()
    if current == saved:
        return
    for name in current.keys() - saved.keys():
        del os.environ[os.fsdecode(name)]
    for name, value in saved.items() - current.items():
        os.environ[os.fsdecode(name)] = os.fsdecode(value)
