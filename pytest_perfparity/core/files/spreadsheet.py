"""Read numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

from pytest_perfparity.core.errors import UserError

_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "none", "null"})
_UNICODE_MINUS = "\u2212"
# A space or an apostrophe between groups of digits, or a space before a percent sign.
_SPACING = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3})|\s+(?=%)")
# `1,234` is either more than a thousand, or a number with three decimals.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Whichever of the two is not the decimal mark separates the thousands.
_OTHER_MARK = {".": ",", ",": "."}
# A number with thousands separators, for each decimal mark.
_WITH_THOUSANDS = {
    ".": re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?\d{1,3}(\.\d{3})+(,\d*)?"),
}


class NumberReader:
    """Reads the numeric cells of one file."""

    def __init__(self, cells: Iterable[str]) -> None:
        """Work out the file's decimal mark from a sample of its cells."""
        self._file_mark = _decimal_mark_of_file(cells)

    def read(self, cell: str, column: str) -> float | None:
        """Return the cell's number, or None if it is blank. `5%` is read as 0.05."""
        text = _clean(cell)
        if text.lower() in _BLANKS:
            return None
        digits = text.removesuffix("%")
        mark = _decimal_mark_of_number(digits)
        if mark is None and _AMBIGUOUS.fullmatch(digits):
            if self._file_mark is None:
                raise UserError(
                    f"{column} is {cell!r}, which is ambiguous: the file does not show whether "
                    "its decimal mark is a point or a comma; "
                    "save numbers with a decimal point and no thousands separator"
                )
            mark = self._file_mark

        if mark and _WITH_THOUSANDS[mark].fullmatch(digits):
            digits = digits.replace(_OTHER_MARK[mark], "")
        if mark == ",":
            digits = digits.replace(",", ".")
        try:
            number = float(digits)
        except ValueError:
            raise UserError(
                f"{column} is {cell[:40]!r}, which is not a number; fix the cell, or leave it empty"
            ) from None
        if text.endswith("%"):
            return number / 100
        return number


def _clean(cell: str) -> str:
    without_spacing = _SPACING.sub("", cell.strip())
    return without_spacing.replace(_UNICODE_MINUS, "-")


def _decimal_mark_of_file(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the cells use, or None if they show both or neither."""
    numbers = [_clean(cell).removesuffix("%") for cell in cells]
    if not any("," in number for number in numbers):
        return "."
    marks = {_decimal_mark_of_number(number) for number in numbers}
    marks.discard(None)
    if len(marks) != 1:
        return None
    return marks.pop()


def _decimal_mark_of_number(text: str) -> str | None:
    """Return the decimal mark, or None if this number alone does not show it."""
    marks = [character for character in text if character in ".,"]
    if not marks or _AMBIGUOUS.fullmatch(text):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:  # A repeated mark separates thousands: 1,234,567.
        return _OTHER_MARK[marks[0]]
    return marks[-1]
