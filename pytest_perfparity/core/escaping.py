"""Make users' text safe to print, and make what is invisible in it visible."""

import json
import re
import unicodedata
from collections.abc import Callable

#: The ranges, for a regular expression, of the characters that show as nothing or as a space, other
#: than the space, the tab and the newline. It is a fixed list, so that goldens do not depend on the
#: Unicode version of the running Python.
INVISIBLE = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # Control characters.
    "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"  # Other spaces.
    "\xad\u034f\u180e\u200b-\u200d\u2060-\u2065\ufeff"  # The soft hyphen, and zero-width ones.
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # Marks of writing direction.
    "\u2028\u2029"  # Line and paragraph separators.
    "\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"  # Blank letters.
    "\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0000-\U000e0fff"  # Variation selectors and tags.
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"  # The format controls of shorthand and music.
    "\ud800-\udfff\ufff0-\ufffb\ufffe\uffff"  # Surrogates, annotation marks and noncharacters.
)

# In a sentence, the selector that makes an emoji colourful is left alone.
_INVISIBLE_IN_PROSE = re.compile(f"(?!(?<=[^\x00-\x7f])\ufe0f)[{INVISIBLE}]")
_INVISIBLE_IN_VALUE = re.compile(f"[\t\n{INVISIBLE}]")
_NON_ASCII_RUN = re.compile("[\x00-\x7f]?[^\x00-\x7f]+")
_FURTHER_SPACE = re.compile("(?<= ) ")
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
    text = _INVISIBLE_IN_PROSE.sub(lambda match: _python_escape(match[0]), text)
    return escape_unnormalized(text, _python_escape)


def escape_invisible(text: str) -> str:
    """Write everything invisible in a value or key as JSON would escape it, even a tab."""
    if text.isascii() and text.isprintable():
        return text
    text = _INVISIBLE_IN_VALUE.sub(lambda match: json_escape(match[0]), text)
    return escape_unnormalized(text, json_escape)


def escape_unnormalized(text: str, escape: Callable[[str], str]) -> str:
    """Escape the characters that Unicode's usual form, NFC, would write in another way.

    An "e" with a separate accent then no longer looks like the single character "é".
    """
    if unicodedata.is_normalized("NFC", text):
        return text

    def escape_run(match: re.Match[str]) -> str:
        run = match[0]
        if unicodedata.is_normalized("NFC", run):
            return run
        return "".join(char if char.isascii() else escape(char) for char in run)

    return _NON_ASCII_RUN.sub(escape_run, text)


def escape_repeated_spaces(text: str) -> str:
    """Escape each space that follows another, since a browser may show them as one."""
    return _FURTHER_SPACE.sub(r"\\u0020", text)


def json_escape(text: str) -> str:
    """Return the text in ASCII, as it is written between the quotes of a JSON string."""
    return json.dumps(text)[1:-1]


def escape_ci_commands(output: str) -> str:
    """Insert a space into anything in rendered output that a CI runner would run as a command."""
    return _CI_COMMAND.sub(r"\g<0> ", output)


def escape_for_terminal(text: str) -> str:
    """Escape anything that a terminal or a CI runner would treat as a command."""
    return escape_ci_commands(escape_control_chars(text))


def _python_escape(character: str) -> str:
    return character.encode("unicode_escape").decode()
