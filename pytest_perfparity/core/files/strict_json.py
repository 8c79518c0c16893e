"""JSON in which a duplicate key is an error."""

import json
from typing import Any

from pytest_perfparity.core.errors import UserError


def load_json(text: str, label: str) -> Any:
    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(
                key for key, kept in zip(keys, [*mapping, None], strict=False) if key != kept
            )
            raise UserError(f"{label}: duplicate key {twice!r}; keep one of the two")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=without_duplicates)
    except json.JSONDecodeError as error:
        place = (
            f"line {error.lineno}, column {error.colno}"
            if "\n" in text.strip()
            else f"column {error.colno}"
        )
        raise UserError(
            f"{label}: is not valid JSON at {place}: {error.msg}; mend it there"
        ) from None
    except RecursionError:
        raise UserError(f"{label}: nests deeper than Python can read; flatten it") from None
    except ValueError as error:
        raise UserError(f"{label}: is not valid JSON: {error}") from None
