"""Small pieces of English that many messages share."""

import difflib
from collections.abc import Iterable


def pluralize(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def comma_list(items: Iterable[object], limit: int | None = None) -> str:
    """`a, b, c`, or `a, b and 7 more` past the limit."""
    texts = [str(item) for item in items]
    if limit is None or len(texts) <= limit:
        return ", ".join(texts)
    return f"{', '.join(texts[:limit])} and {len(texts) - limit:,} more"


def closest_match(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[found[0]] if found else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, and all of them if it is far."""
    choices = list(choices)
    if close := closest_match(word, choices, cutoff=0.6):
        return f"did you mean {close!r}?"
    return f"the nearest is {closest_match(word, choices)!r}, of: {comma_list(choices, 30)}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def percent_change(old: float, new: float) -> str:
    change = (new - old) / abs(old) * 100
    return f"{change:+.1f}%" if abs(change) >= 0.1 or not change else f"{change:+.1g}%"
