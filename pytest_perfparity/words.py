"""Small pieces of English that many messages share."""

import difflib
from collections.abc import Iterable


def count_of(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], limit: int | None = None) -> str:
    """`a, b, c`, or `a, b and 7 more` past the limit."""
    texts = [str(item) for item in items]
    if limit is None or len(texts) <= limit:
        return ", ".join(texts)
    return f"{', '.join(texts[:limit])} and {len(texts) - limit:,} more"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[found[0]] if found else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, and all of them if it is far."""
    choices = list(choices)
    if close := nearest(word, choices, cutoff=0.6):
        return f"did you mean {close!r}?"
    return f"the nearest is {nearest(word, choices)!r}, of: {listing(choices, 30)}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def percent_change(old: float, new: float) -> str:
    change = (new - old) / abs(old) * 100
    return f"{change:+.1f}%" if abs(change) >= 0.1 or not change else f"{change:+.1g}%"
