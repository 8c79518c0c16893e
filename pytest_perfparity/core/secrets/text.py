"""Removes the secrets from strings."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, quote_plus

from pytest_perfparity.core.secrets.names import Secrecy, SecretNames
from pytest_perfparity.core.secrets.syntax import Place, defaults, finders_for, may_hold_secret
from pytest_perfparity.core.secrets.values import (
    REDACTED,
    UNSET_SPELLINGS,
    is_real,
    is_secret,
    is_unmistakable,
)

# What comes before the secret itself in a header's value.
_SCHEME = re.compile(r"(?:bearer|basic|token) +", re.IGNORECASE)
# Hiding one value can change where the next one seems to end, so a text is read until it is stable.
_MAX_PASSES = 4


class Redactor:
    """Hides secrets, and keeps a record of those that it found.

    Hiding a second time changes nothing, so a stored tree or a report may be scrubbed again.
    """

    def __init__(self, names: SecretNames, known: Sequence[str], hides_unset: bool) -> None:
        """`known` holds the values to hide wherever they appear, the longest first.

        With `hides_unset`, `HF_TOKEN=None` becomes `HF_TOKEN=<redacted>`. That makes configs the
        same on every machine. In a message it would take away the reader's best clue.
        """
        self._names = names
        self._known = known
        self._hides_unset = hides_unset
        #: Each real secret that was removed, with the secrecy of its name. A value may repeat.
        self.found: list[tuple[str, Secrecy]] = []

    def hide(self, text: str, secrecy: Secrecy = Secrecy.NEVER) -> str:
        """Return the text without secrets. `secrecy` is that of the name that the text is under."""
        return self.hide_named(self.hide_known(text), secrecy)

    def hide_known(self, text: str) -> str:
        """Hide only the known values."""
        for value in self._known:
            if value in text:
                self.found.append((value, Secrecy.IF_RANDOM))
                text = text.replace(value, REDACTED)
        return text

    def hide_named(self, text: str, secrecy: Secrecy = Secrecy.NEVER) -> str:
        """Hide only what a name or a well-known form marks as a secret."""
        if not secrecy and not may_hold_secret(text):
            return text
        for _ in range(_MAX_PASSES):
            hidden = self._hide_once(text, secrecy)
            if hidden == text:
                break
            text = hidden
        return text

    def _hide_once(self, text: str, secrecy: Secrecy) -> str:
        if secrecy:
            text = self._hide_value(text, secrecy)
        for finder in finders_for(text):
            text = self._hide_places(text, finder(text, self._names))
        return text

    def copyable_secrets(self) -> tuple[str, ...]:
        """Return the secrets found so far that cannot be mistaken for a part of a setting."""
        values = []
        for value, secrecy in self.found:
            if REDACTED not in value and is_unmistakable(value, secrecy):
                values.append(value)
        return longest_first(set(values).difference(self._known))

    def _hide_value(self, value: str, secrecy: Secrecy) -> str:
        if value in UNSET_SPELLINGS and not self._hides_unset:
            return value
        scheme = _SCHEME.match(value)
        secret = value[scheme.end() :] if scheme else value
        if is_secret(secret, secrecy):
            if is_real(secret):
                self.found.append((secret, secrecy))
            return REDACTED
        if "${" in value:
            return self._hide_places(value, defaults(value, self._names, secrecy))
        return value

    def _hide_places(self, text: str, places: Iterable[Place]) -> str:
        parts = []
        copied_up_to = 0
        for place in places:
            if place.start < copied_up_to:  # It is inside a value that was just hidden.
                continue
            value = text[place.start : place.end]
            hidden = self._hide_value(value, place.secrecy)
            if hidden != value:
                parts += [text[copied_up_to : place.start], place.before, hidden, place.after]
                copied_up_to = place.end
        parts.append(text[copied_up_to:])
        return "".join(parts)


def spellings(secret: str) -> set[str]:
    """Return the ways in which a secret may be written: plain, in a repr and in a URL."""
    encoded = secret.encode(errors="backslashreplace")
    return {secret, repr(secret)[1:-1], quote(encoded, safe=""), quote_plus(encoded)}


def longest_first(values: Iterable[str]) -> tuple[str, ...]:
    """Sort secrets so that one that contains another is hidden whole."""
    return tuple(sorted(values, key=lambda value: (-len(value), value)))
