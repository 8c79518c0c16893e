"""Finds which of thousands of globs match a name, without trying each of them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

Pattern = TypeVar("Pattern")

# What fnmatch does not take literally: `*`, `?`, and a set such as `[0-9]`, `[!a]` or `[]a]`.
_WILDCARD = re.compile(r"[*?]|\[!?\]?[^\]]*\]")


class LiteralIndex(Generic[Pattern]):
    """Narrows many patterns down to the few that may match a text.

    Each pattern is filed under the most distinctive of its literal parts. A lookup tries the
    text's substrings, so its cost depends on the length of the text and not on the patterns' count.
    """

    def __init__(self, literals: Mapping[Pattern, Collection[str]]) -> None:
        """Take each pattern's literal parts: the texts that anything it matches must contain."""
        uses: Counter[str] = Counter()
        for parts in literals.values():
            uses.update(parts)

        self._by_literal: dict[str, list[Pattern]] = {}
        for pattern, parts in literals.items():
            rarest = min(filter(None, parts), key=lambda part: (uses[part], -len(part)), default="")
            self._by_literal.setdefault(rarest, []).append(pattern)
        self._lengths = set(map(len, self._by_literal))

    def candidates(self, text: str) -> set[Pattern]:
        found: set[Pattern] = set()
        for length in self._lengths:
            for start in range(len(text) - length + 1):
                found.update(self._by_literal.get(text[start : start + length], ()))
        return found


class NameGlobs:
    """Many globs for names. Each one matches as it does in `matches_any`."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._globs = set(globs)
        literals = {}
        for glob in self._globs:
            if _WILDCARD.search(glob):
                literals[glob] = _WILDCARD.split(glob)
        self._index = LiteralIndex(literals)

    def matching(self, name: str) -> set[str]:
        """Return the globs that match the name or equal it."""
        found = {glob for glob in self._index.candidates(name) if fnmatchcase(name, glob)}
        if name in self._globs:
            found.add(name)
        return found
