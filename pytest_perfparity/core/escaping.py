"""Making users' text safe to print."""

import re

# Control codes, and the marks that reorder or hide text.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]"
)
# CI runners take these for commands: GitHub at the start of a line, its older form and Azure anywhere.
_CI_COMMAND = re.compile(
    r"^([^\S\n]*(?:\x1b\[[\d;]*m[^\S\n]*)*:)(?=:)|(##)(?=(?:vso)?\[)", re.MULTILINE
)


def escape_control_chars(text: str) -> str:
    """The text with whatever a terminal would obey, or a reader could not see, spelled out."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def escape_ci_commands(output: str) -> str:
    """Finished terminal output in which no line is a command to a CI runner."""
    return _CI_COMMAND.sub(lambda found: (found[1] or found[2]) + " ", output)


def escape_for_terminal(text: str) -> str:
    """Escape whatever a terminal or a CI runner would take for a command."""
    return escape_ci_commands(escape_control_chars(text))
