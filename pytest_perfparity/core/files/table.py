"""Read a mapping that a user wrote, with errors that say what was expected and what was given."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pytest_perfparity.core.errors import UserError, with_label
from pytest_perfparity.core.wording import did_you_mean, shorten

T = TypeVar("T")


def is_integer(value: object) -> bool:
    """Return whether the value is an int and not a bool."""
    return isinstance(value, int) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """Return whether the value is an int or a finite float."""
    if isinstance(value, float):
        return math.isfinite(value)
    return is_integer(value)


def is_count(value: Any) -> bool:
    """Return whether the value is an int above zero."""
    return is_integer(value) and value > 0


def is_text(value: object) -> bool:
    """Return whether the value is a string that is not blank."""
    return isinstance(value, str) and bool(value.strip())


class Table:
    """One mapping in a user's file, with a getter for each type of value.

    A getter returns its default if the key is missing or null. If the value is invalid, it raises
    an error like `perfparity.toml: runs.nightly.warmup: must be ..., not 'x'`.
    """

    def __init__(self, content: object, source: str, prefix: str = "") -> None:
        #: Where the mapping came from, usually the name of a file.
        self.source = source
        #: The path of the mapping within its source, such as `runs.nightly`.
        self.prefix = prefix
        if not isinstance(content, Mapping):
            raise self.error("", f"must be a table of keys, not {_describe(content)}")
        self.content: Mapping[Any, Any] = content

    def __contains__(self, key: str) -> bool:
        return self.content.get(key) is not None

    # Errors

    def error(self, key: str, cause: str) -> UserError:
        """Return an error about this key, or about the whole table if the key is empty."""
        message = with_label(self._path_of(key), cause)
        return UserError(with_label(self.source, message))

    @contextmanager
    def errors_at(self, key: str) -> Iterator[None]:
        """Report any `UserError` raised in the `with` block as an error about this key."""
        try:
            yield
        except UserError as error:
            raise self.error(key, str(error)) from None

    # Which keys are present

    def allow(self, *keys: str) -> None:
        """Raise if the table has any key other than these."""
        for key in self.content:
            if key not in keys:
                raise self.error(str(key), f"unknown key; {did_you_mean(str(key), keys)}")

    def require(self, key: str, example: str) -> None:
        """Raise if the key is missing, with an example of how to add it."""
        if key not in self:
            raise self.error(key, f"is missing; add it, such as {example}")

    # Getters

    def get(self, key: str, fits: Callable[[Any], bool], wanted: str, default: Any = None) -> Any:
        """Return the value if `fits` accepts it. Otherwise raise "must be <wanted>"."""
        if key not in self:
            return default
        value = self.content[key]
        if not fits(value):
            raise self.error(key, f"must be {wanted}, not {_describe(value)}")
        return value

    def text(self, key: str, default: T) -> str | T:
        value: str | T = self.get(key, is_text, "text", default)
        return value

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.get(key, _is_bool, "true or false", default))

    def count(self, key: str, default: T, least: int = 1) -> int | T:
        def is_in_range(value: Any) -> bool:
            return is_integer(value) and value >= least

        value: int | T = self.get(key, is_in_range, f"a whole number of at least {least}", default)
        return value

    def positive(self, key: str, default: T) -> float | T:
        value: float | T = self.get(key, _is_positive, "a number above 0", default)
        return value

    def fraction(self, key: str, default: float) -> float:
        wanted = "a fraction from 0 to below 1 (0.05 is 5%)"
        return float(self.get(key, _is_fraction, wanted, default))

    def choice(self, key: str, choices: Collection[str], default: T) -> str | T:
        if key not in self:
            return default
        value = self.text(key, default="")
        if value not in choices:
            raise self.error(key, f"unknown value {value!r}; {did_you_mean(value, choices)}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """Read a list of strings. The default is an empty tuple."""
        wanted = 'a list of strings, such as ["a", "b"]'
        return tuple(self.get(key, _is_list_of_text, wanted, default=()))

    def one_or_more(self, key: str) -> tuple[str, ...]:
        """Read one string, or a list of at least one. The default is an empty tuple."""
        if key not in self:
            return ()
        if isinstance(self.content[key], str):
            return (self.text(key, default=""),)
        values = self.texts(key)
        if not values:
            raise self.error(key, "is empty; name at least one")
        return values

    def table(self, key: str) -> "Table":
        """Read a nested table. The default is an empty table."""
        content = self.content[key] if key in self else {}
        return Table(content, self.source, self._path_of(key))

    def tables(self, key: str) -> list["Table"]:
        """Read a list of tables. The default is an empty list."""
        tables = []
        for index, entry in enumerate(self.get(key, _is_list, "a list of tables", default=[])):
            tables.append(Table(entry, self.source, f"{self._path_of(key)}[{index}]"))
        return tables

    def _path_of(self, key: str) -> str:
        if not key:
            return self.prefix
        if not self.prefix:
            return key
        return f"{self.prefix}.{key}"


def _is_bool(value: object) -> bool:
    return isinstance(value, bool)


def _is_positive(value: Any) -> bool:
    return is_number(value) and value > 0


def _is_fraction(value: Any) -> bool:
    return is_number(value) and 0 <= value < 1


def _is_list(value: object) -> bool:
    return isinstance(value, list)


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(is_text, value))


def _describe(value: object) -> str:
    if value is None:
        return "nothing"
    return shorten(repr(value), limit=60)
