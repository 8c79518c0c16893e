"""Validates the numbers in a result file. `where` names the value in an error message."""

from collections.abc import Iterable, Mapping

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.logs.run import Series


def parse_number(value: object, where: str) -> float | None:
    """Return a JSON value as a float, or None for null. Text is allowed, as in "nan"."""
    if value is None:
        return None
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:
            return float(value)
        except (ValueError, OverflowError):
            pass
    raise UserError(f"{where} must be a number, not {str(value)[:40]!r}")


def parse_step(value: object, where: str) -> int:
    number = parse_number(value, where)
    if number is None or not number.is_integer() or number < 0:
        raise UserError(f"{where} must be a whole number of at least 0, not {value!r}")
    return int(number)


def parse_series(points: object, where: str) -> Series:
    """Convert an object such as `{"1": 0.5, "2": 0.4}`, leaving out the nulls."""
    if not isinstance(points, dict):
        raise UserError(f"{where} must map steps to values")
    series = {}
    for key, value in points.items():
        step = parse_step(key, f"a step of {where}")
        number = parse_number(value, f"{where} at step {key}")
        if number is not None:
            series[step] = number
    return series


def pick_numbers(document: Mapping[str, object], keys: Iterable[str]) -> dict[str, float]:
    """Return the numbers under these keys, leaving out those that are missing or null."""
    numbers = {}
    for key in keys:
        number = parse_number(document.get(key), key)
        if number is not None:
            numbers[key] = number
    return numbers
