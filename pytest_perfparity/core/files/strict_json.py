"""A JSON reader that treats a duplicate key as an error."""

import json
from typing import Any

from pytest_perfparity.core.errors import UserError, with_label


def load_json(text: str, label: str) -> Any:
    """Parse JSON. An error message starts with the label, unless the label is empty."""
    try:
        return json.loads(text, object_pairs_hook=_dict_without_duplicates)
    except UserError as error:
        cause = str(error)
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON at {_position(error)}: {error.msg}; fix it there"
    except RecursionError:
        cause = "nests deeper than Python can read; flatten it"
    except ValueError as error:
        cause = f"is not valid JSON: {error}"
    raise UserError(with_label(label, cause)) from None


def _dict_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    seen = set()
    for key, _ in pairs:
        if key in seen:
            break
        seen.add(key)
    raise UserError(f"duplicate key {key!r}; keep one of the two")


def _position(error: json.JSONDecodeError) -> str:
    if "\n" in error.doc.strip():
        return f"line {error.lineno}, column {error.colno}"
    return f"column {error.colno}"
