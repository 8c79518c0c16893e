"""Writes keys and values in TOML, for the commands that print settings."""

import json
import re

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def toml_value(value: object) -> str:
    """Return a string, a number, a boolean or a list of them. TOML spells them as JSON does."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_key(key: str) -> str:
    if _BARE_KEY.fullmatch(key):
        return key
    return toml_value(key)
