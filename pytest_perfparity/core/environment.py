"""The process's environment variables, looked at cheaply: it happens around every build."""

import os
from typing import Any


def raw_environment() -> dict[Any, Any]:
    """A copy to compare with a later one. `dict(os.environ)` decodes every entry, and takes 100 times as long."""
    return dict(getattr(os.environ, "_data", os.environ))


def restore_environment(saved: dict[Any, Any]) -> None:
    now = raw_environment()
    if now == saved:
        return
    for name in now.keys() - saved.keys():
        del os.environ[os.fsdecode(name)]
    for name, value in saved.items() - now.items():
        os.environ[os.fsdecode(name)] = os.fsdecode(value)
