"""Helpers for the hand-written `to_json` and `from_json` methods of the JSON report."""

from typing import Any


def drop_empty(**values: Any) -> dict[str, Any]:
    """Return the values that are set, so that the report leaves out optional keys."""
    return {key: value for key, value in values.items() if value}


def str_tuple(data: dict[str, Any], key: str) -> tuple[str, ...]:
    """Read an optional list of strings."""
    return tuple(map(str, data.get(key, ())))


def optional_str(data: dict[str, Any], key: str) -> str | None:
    """Read a string that may be missing or null."""
    value = data.get(key)
    if value is None:
        return None
    return str(value)
