"""Where a value inside a string ends. Whatever follows it must still be compared."""

import re

#: The start and the end of a value, without its quotes.
Span = tuple[int, int]

_QUOTED = re.compile(
    r"""
    b? (?P<quote> \\?['"] )
    (?P<value> (?: '"'"' | '\\'' | (?!(?P=quote)) (?:\\.|.) )*+ )  # A shell writes ' in these ways.
    (?P=quote)
    """,
    re.VERBOSE | re.DOTALL,
)
_AFTER_CLOSING_QUOTE = re.compile(r"[\s,;)\]}]|\Z")

_UNQUOTED = r"""
      \[ [^\[\]\n]* \] (?!\w) | \{ [^{}\n]* \} (?!\w)   # A whole list or mapping.
    | < \w+ [ ] [^<>\n]* >                              # <your token>
    | (?:
          \$\{ [^\n}]* \}+ | \$\( [^\n)]* \) | <[^<>\s]+>
        | (?<=[^\s=]) ['"] (?=\w)                       # A quote in the middle of a word.
        | (?! [)\]}>]++ (?:[\s,;'"]|\Z) )               # The value ends at a closing bracket,
          (?! [,;&] (?:[\w.-]+=|[\s&'"]|\Z) )           # at the next setting or command,
          (?! [;|] (?:[a-z]+\d?[ ]|\.?/|\s) )
          (?! (?<==|>) [;|>] )                          # also after an empty or a hidden value,
          (?! \\[\n'"] )                                # and at an escaped line end or quote.
          [^\s'"`STOPS]
      )*+
"""
# A password may contain any sign, but an issued token has none of these.
_PASSWORD = re.compile(_UNQUOTED.replace("STOPS", ""), re.VERBOSE)
_TOKEN = re.compile(_UNQUOTED.replace("STOPS", ";&|>"), re.VERBOSE)
_QUERY_VALUE = re.compile(_UNQUOTED.replace("STOPS", r"&\#"), re.VERBOSE)
_PASSWORD_NAME = re.compile("pass|pwd|secret", re.IGNORECASE)


def quoted_value(text: str, position: int) -> Span | None:
    """Return the quoted value that starts at this position, if there is one."""
    quoted = _QUOTED.match(text, position)
    if quoted is None:
        return None
    # In `-e "HF_TOKEN=" -e "TP=2"`, the quote after the name closes a string.
    if _AFTER_CLOSING_QUOTE.match(text, quoted.end("quote")):
        earlier_quotes = text.count(quoted["quote"], 0, position)
        if earlier_quotes % 2 == 1:
            return None
    return quoted.span("value")


def shell_value(text: str, position: int, name: str = "") -> Span:
    """Return the value of this name that starts at this position, quoted or not."""
    quoted = quoted_value(text, position)
    if quoted:
        return quoted
    if re.match(r"""['"][\w<]""", text[position : position + 2]):
        position += 1  # The closing quote is missing, as in a shortened message.

    pattern = _TOKEN
    if name and text.endswith((f"?{name}=", f"&{name}="), 0, position):
        pattern = _QUERY_VALUE
    elif _PASSWORD_NAME.search(name):
        pattern = _PASSWORD
    unquoted = pattern.match(text, position)
    assert unquoted is not None  # The pattern also matches an empty value.
    return unquoted.span()
