"""Parses the text of an interpolation, by OmegaConf's grammar."""

import re
from functools import lru_cache
from typing import Any

from pytest_perfparity.recipe_files.interpolation.expressions import (
    Broken,
    Call,
    Constant,
    Expression,
    ListOf,
    MappingOf,
    Reference,
    Text,
)

_MAX_NESTING = 30

_SPACE = re.compile(r"[ \t]*")
_OPENING = re.compile(r"\$\{")
_CLOSING_BRACE = re.compile(r"[ \t]*\}")
_CLOSING_BRACKET = re.compile(r"[ \t]*\]")
_COLON = re.compile(r"[ \t]*:[ \t]*")
_COMMA = re.compile(r"[ \t]*,[ \t]*")
_END_OF_ELEMENT = re.compile(r"[ \t]*[,\]}]|\Z")
_DOTS = re.compile(r"\.*")
_KEY = re.compile(r"""[^\\{}()\[\]:. \t'"]+""")
_RESOLVER_NAME = re.compile(r"[A-Za-z_][\w-]*|\.", re.ASCII)
_ESCAPED_CHARACTER = re.compile(r"\\([\\()\[\]{}:=, \t])")
_UNQUOTED_TEXT = re.compile(r"[\w/\-+.%*@?|]+|[\\$]|[ \t]+", re.ASCII)
# What ends a run of ordinary text, with the backslashes before it, for each kind of quote.
_END_OF_RUN = {
    "": re.compile(r"(?<!\\)(\\*)(\$\{)"),
    "'": re.compile(r"(?<!\\)(\\*)(\$\{|')"),
    '"': re.compile(r'(?<!\\)(\\*)(\$\{|")'),
}

_DIGITS = r"[0-9](?:_?[0-9])*"
_UNSIGNED = r"(?:0|[1-9](?:_?[0-9])*)"
_WITH_POINT = rf"(?:{_UNSIGNED}\.|{_UNSIGNED}?\.{_DIGITS})"
_WITH_EXPONENT = rf"(?:{_UNSIGNED}|{_WITH_POINT})e[+-]?{_DIGITS}"
_INTEGER = re.compile(rf"[+-]?{_UNSIGNED}")
_FLOAT = re.compile(rf"[+-]?(?:{_WITH_POINT}|{_WITH_EXPONENT}|inf|nan)", re.IGNORECASE)
_KEYWORDS = {"null": None, "true": True, "false": False}


def is_interpolation(value: Any) -> bool:
    return type(value) is str and "${" in value


@lru_cache(maxsize=4096)
def parse_value(text: str) -> Expression:
    """Parse a config's value. One that is a single interpolation keeps the type of its result."""
    parts = _Parser(text).text_parts(quote="")
    if len(parts) == 1:
        return parts[0]
    return Text(parts)


def parse_argument(text: str) -> Expression:
    """Parse text as if it were the argument of a resolver."""
    parser = _Parser(text)
    element = parser.element()
    parser.expect_end()
    return element


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._nesting = 0

    def text_parts(self, quote: str) -> tuple[Expression, ...]:
        """Read up to the closing quote, or to the end if there is no quote."""
        parts: list[Expression] = []
        while True:
            end = _END_OF_RUN[quote].search(self._text, self._position)
            if end is None:
                parts.append(Constant(self._text[self._position :]))
                self._position = len(self._text)
                if quote:
                    raise self._expected(f"a closing {quote}")
                break
            backslashes, mark = end.groups()
            run = self._text[self._position : end.start()]
            parts.append(Constant(run + "\\" * (len(backslashes) // 2)))
            self._position = end.end()
            if len(backslashes) % 2 == 1:
                parts.append(Constant(mark))
            elif mark == quote:
                break
            else:
                parts.append(self._interpolation())
        return tuple(part for part in parts if part != Constant(""))

    def _interpolation(self) -> Expression:
        """Read what follows `${`."""
        self._enter()
        self._take(_SPACE)
        key = self._key()
        expression: Expression
        if _is_resolver_name(key) and self._take(_COLON):
            expression = Call(key, self._sequence(_CLOSING_BRACE))
        else:
            expression = Reference(key)
        self._leave(_CLOSING_BRACE, "}")
        return expression

    def _key(self) -> tuple[Expression, ...]:
        parts: list[Expression] = []
        dots = self._take(_DOTS)
        if dots:
            parts.append(Constant(dots))
        if not self._text.startswith("[", self._position):
            parts.append(self._key_segment())
        while True:
            if self._skip("."):
                parts += [Constant("."), self._key_segment()]
            elif self._skip("["):
                parts += [Constant("["), self._key_segment(), Constant("]")]
                if not self._skip("]"):
                    raise self._expected("]")
            else:
                return tuple(parts)

    def _key_segment(self) -> Expression:
        if self._take(_OPENING):
            return self._interpolation()
        segment = self._take(_KEY)
        if not segment:
            raise self._expected("a key")
        return Constant(segment)

    def _sequence(self, closing: re.Pattern[str]) -> tuple[Expression, ...]:
        if closing.match(self._text, self._position):
            return ()
        items: list[Expression] = []
        while True:
            if _END_OF_ELEMENT.match(self._text, self._position):
                items.append(Constant(""))
            else:
                items.append(self.element())
            if not self._take(_COMMA):
                return tuple(items)

    def element(self) -> Expression:
        for quote in "'\"":
            if self._skip(quote):
                return Text(self.text_parts(quote))
        if self._skip("["):
            self._enter()
            self._take(_SPACE)
            items = self._sequence(_CLOSING_BRACKET)
            self._leave(_CLOSING_BRACKET, "]")
            return ListOf(items)
        if self._skip("{"):
            self._enter()
            self._take(_SPACE)
            entries = self._entries()
            self._leave(_CLOSING_BRACE, "}")
            return MappingOf(entries)
        return self._unquoted(is_key=False)

    def _entries(self) -> tuple[tuple[Any, Expression], ...]:
        if _CLOSING_BRACE.match(self._text, self._position):
            return ()
        entries = []
        while True:
            key = self._unquoted(is_key=True)
            if not isinstance(key, Constant) or not self._take(_COLON):
                raise self._expected("a plain key and a colon")
            entries.append((key.value, self.element()))
            if not self._take(_COMMA):
                return tuple(entries)

    def _unquoted(self, is_key: bool) -> Expression:
        parts: list[Expression] = []
        text = ""
        while not _END_OF_ELEMENT.match(self._text, self._position):
            if is_key and _COLON.match(self._text, self._position):
                break
            if self._take(_OPENING):
                parts += [Constant(text), self._interpolation()]
                text = ""
                continue
            piece = self._take(_ESCAPED_CHARACTER)[1:]
            piece = piece or self._take(_COLON) or self._take(_UNQUOTED_TEXT)
            if not piece:
                break
            text += piece

        if not parts and not text:
            raise self._expected("a value")
        if not parts:
            return Constant(_typed(text))
        parts = [part for part in [*parts, Constant(text)] if part != Constant("")]
        return parts[0] if len(parts) == 1 else Text(tuple(parts))

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._position)
        if match is None:
            return ""
        self._position = match.end()
        return match[0]

    def _skip(self, character: str) -> bool:
        is_next = self._text.startswith(character, self._position)
        if is_next:
            self._position += 1
        return is_next

    def _enter(self) -> None:
        self._nesting += 1
        if self._nesting > _MAX_NESTING:
            raise Broken(f"it nests deeper than the limit of {_MAX_NESTING} levels; split it up")

    def _leave(self, closing: re.Pattern[str], shown: str) -> None:
        if not self._take(closing):
            raise self._expected(shown)
        self._nesting -= 1

    def expect_end(self) -> None:
        if self._position < len(self._text):
            raise self._expected("the end")

    def _expected(self, wanted: str) -> Broken:
        found = "its end"
        if self._position < len(self._text):
            found = f"character {self._position + 1}, {self._text[self._position]!r}"
        return Broken(f"it needs {wanted} at {found}; fix it, or write \\${{ for a literal ${{")


def _is_resolver_name(key: tuple[Expression, ...]) -> bool:
    if key[0] == Constant("."):
        return False
    for part in key:
        if isinstance(part, Constant) and not _RESOLVER_NAME.fullmatch(part.value):
            return False
    return True


def _typed(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        try:
            return int(text)
        except ValueError:
            raise Broken("it has a number with too many digits; put that in quotes") from None
    if _FLOAT.fullmatch(text):
        return float(text)
    return _KEYWORDS.get(text.lower(), text)
