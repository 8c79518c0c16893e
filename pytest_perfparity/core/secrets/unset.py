"""Tells a token that is not set on this machine from a change to a config."""

import re

from pytest_perfparity.core.secrets.values import REDACTED, UNSET_SPELLINGS

# Quotes come and go with the token: a repr has None or 'x', and shlex.join has '' or x.
_HIDDEN = re.compile(rf"""(?P<quote>['"]?){REDACTED}(?P=quote)""")
_UNSET = "|".join(sorted(UNSET_SPELLINGS, key=len, reverse=True))
_HIDDEN_OR_UNSET = (
    rf"""(?>'(?:{REDACTED}|{_UNSET})'|"(?:{REDACTED}|{_UNSET})"|{REDACTED}|{_UNSET})"""
)


def differ_only_in_unset_secrets(old: object, new: object) -> bool:
    """Return whether one value has hidden secrets exactly where the other has nothing, or None.

    Capture already makes the two equal where a name marks the place of the secret. This covers a
    token that only its value gives away, as in `f"login {token}"`.
    """
    return _has_unset_secrets(old, new) or _has_unset_secrets(new, old)


def _has_unset_secrets(value: object, with_secrets: object) -> bool:
    if type(with_secrets) is not str or REDACTED not in with_secrets:
        return False
    if value is None:
        return with_secrets == REDACTED
    if type(value) is not str:
        return False
    literal_parts = _HIDDEN.split(with_secrets)[::2]  # The odd items are the quotes.
    pattern = _HIDDEN_OR_UNSET.join(map(re.escape, literal_parts))
    # A command that ends in an empty token has often been stripped.
    return bool(re.fullmatch(pattern, value) or re.fullmatch(pattern, f"{value} "))
