"""Saving and restoring environment variables cheaply, because it happens around every build."""

import os
from typing import Any

#: The new value of each variable that was written, or None for one that was deleted.
EnvironmentWrites = dict[str, str | None]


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


def environment_writes(saved: dict[Any, Any]) -> EnvironmentWrites:
    """Return how the environment differs from a copy that `raw_environment` returned."""
    current = raw_environment()
    if current == saved:
        return {}
    writes: EnvironmentWrites = {os.fsdecode(name): None for name in saved.keys() - current.keys()}
    for name, value in current.items() - saved.items():
        writes[os.fsdecode(name)] = os.fsdecode(value)
    return writes


def write_environment(writes: EnvironmentWrites) -> None:
    for name, value in writes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
