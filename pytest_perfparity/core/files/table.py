"""A mapping that a user wrote, read key by key with errors that say what was wanted and what was given."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.wording import did_you_mean, shorten

T = TypeVar("T")


def is_integer(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """True for a finite int or float."""
    return is_integer(value) or (isinstance(value, float) and math.isfinite(value))


def is_count(value: Any) -> bool:
    return is_integer(value) and value > 0


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


class Table:
    def __init__(self, content: object, source: str, prefix: str = "") -> None:
        self.source = source
        self.prefix = prefix
        if not isinstance(content, Mapping):
            raise self.error("", f"must be a table of keys, not {_shown(content)}")
        self.content: Mapping[Any, Any] = content

    def __contains__(self, key: str) -> bool:
        return self.content.get(key) is not None

    def error(self, key: str, cause: str) -> UserError:
        return UserError(": ".join(filter(None, (self.source, self._name(key), cause))))

    def allow(self, *keys: str) -> None:
        for key in self.content:
            if key not in keys:
                raise self.error(str(key), f"unknown key; {did_you_mean(str(key), keys)}")

    def require(self, key: str, example: str) -> None:
        if key not in self:
            raise self.error(key, f"is missing; add it, such as {example}")

    def get(self, key: str, fits: Callable[[Any], bool], wanted: str, default: Any = None) -> Any:
        if key not in self:
            return default
        if not fits(self.content[key]):
            raise self.error(key, f"must be {wanted}, not {_shown(self.content[key])}")
        return self.content[key]

    def text(self, key: str, default: T) -> str | T:
        found: str | T = self.get(key, is_text, "text", default)
        return found

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.get(key, lambda value: isinstance(value, bool), "true or false", default))

    def count(self, key: str, default: T, least: int = 1) -> int | T:
        wanted = f"a whole number of at least {least}"
        found: int | T = self.get(
            key, lambda value: is_integer(value) and value >= least, wanted, default
        )
        return found

    def positive(self, key: str, default: T) -> float | T:
        found: float | T = self.get(
            key, lambda v: is_number(v) and v > 0, "a number above 0", default
        )
        return found

    def fraction(self, key: str, default: float) -> float:
        wanted = "a fraction from 0 to below 1 (0.05 is 5%)"
        return float(
            self.get(key, lambda value: is_number(value) and 0 <= value < 1, wanted, default)
        )

    def choice(self, key: str, choices: Collection[str], default: T) -> str | T:
        if key not in self:
            return default
        value = self.text(key, "")
        if value not in choices:
            raise self.error(key, f"unknown value {value!r}; {did_you_mean(value, choices)}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of strings."""

        def fits(value: object) -> bool:
            return isinstance(value, list | tuple) and all(map(is_text, value))

        return tuple(self.get(key, fits, 'a list of strings, such as ["a", "b"]', ()))

    def one_or_more(self, key: str) -> tuple[str, ...]:
        """A string or a list of them."""
        if isinstance(self.content.get(key), str):
            return (self.text(key, ""),)
        if key in self and not self.texts(key):
            raise self.error(key, "is empty; name at least one")
        return self.texts(key)

    def table(self, key: str) -> "Table":
        return Table(self.content[key] if key in self else {}, self.source, self._name(key))

    def tables(self, key: str) -> list["Table"]:
        entries = self.get(key, lambda value: isinstance(value, list), "a list of tables", [])
        return [
            Table(entry, self.source, f"{self._name(key)}[{n}]") for n, entry in enumerate(entries)
        ]

    def checked(self, key: str, read: Callable[[], T]) -> T:
        """What `read` gives, with this key put in front of its error."""
        try:
            return read()
        except UserError as error:
            raise self.error(key, str(error)) from None

    def _name(self, key: str) -> str:
        return ".".join(filter(None, (self.prefix, key)))


def _shown(value: object) -> str:
    return "nothing" if value is None else shorten(repr(value), 60)
