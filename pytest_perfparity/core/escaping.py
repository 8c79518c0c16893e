"""Make users' text safe to print."""

import re

# Control characters, and the Unicode marks that reorder or hide text.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]"
)
# Each alternative matches the text up to where a space defuses the command.
_CI_COMMAND = re.compile(
    # GitHub's `::` at the start of a line, after any spaces and colour codes.
    r"^[^\S\n]*(?:\x1b\[[\d;]*m[^\S\n]*)*:(?=:)"
    # GitHub's older `##[` and Azure's `##vso[`, anywhere in a line.
    r"|##(?=(?:vso)?\[)",
    re.MULTILINE,
)


def escape_control_chars(text: str) -> str:
    """Write control characters and invisible characters as escape sequences."""
    return _INVISIBLE.sub(_escape_sequence, text)


def escape_ci_commands(output: str) -> str:
    """Insert a space into anything in rendered output that a CI runner would run as a command."""
    return _CI_COMMAND.sub(r"\g<0> ", output)


def escape_for_terminal(text: str) -> str:
    """Escape anything that a terminal or a CI runner would treat as a command."""
    return escape_ci_commands(escape_control_chars(text))


def _escape_sequence(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()
