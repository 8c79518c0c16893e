"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

from pytest_perfparity.core.errors import UserError

_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "none", "null"})
_SPACING = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3})|\s+(?=%)")
# Either a thousand and more, or a number with three decimals.
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = {
    mark: re.compile(rf"[-+]?\d{{1,3}}(\{other}\d{{3}})+(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}


class Numbers:
    def __init__(self, cells: Iterable[str]) -> None:
        """`cells` are some of the file's, from which its decimal mark is told."""
        cleaned = [_cleaned(cell).removesuffix("%") for cell in cells]
        self._marks = set(filter(None, map(_certain_mark, cleaned)))
        if not any("," in cell for cell in cleaned):
            self._marks = {"."}

    def read(self, cell: str, column: str) -> float | None:
        text = _cleaned(cell)
        if text.lower() in _BLANKS:
            return None
        digits = text.removesuffix("%")
        mark = _certain_mark(digits)
        if mark is None and _TWO_READINGS.fullmatch(digits):
            if len(self._marks) != 1:
                raise UserError(
                    f"{column} is {cell!r}, which is ambiguous: the file does not show whether its decimal mark "
                    "is a point or a comma; save numbers with a decimal point and no thousands separator"
                )
            [mark] = self._marks
        if mark and _GROUPED[mark].fullmatch(digits):
            digits = digits.replace("," if mark == "." else ".", "")
        try:
            return float(digits.replace(",", ".") if mark == "," else digits) / (
                100 if text.endswith("%") else 1
            )
        except ValueError:
            raise UserError(
                f"{column} is {cell[:40]!r}, which is not a number; mend the cell, or leave it empty"
            ) from None


def _cleaned(cell: str) -> str:
    return _SPACING.sub("", cell.strip()).replace("\u2212", "-")


def _certain_mark(text: str) -> str | None:
    marks = [character for character in text if character in ".,"]
    if not marks or _TWO_READINGS.fullmatch(text):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:  # 1,234,567 has only separators
        return "," if marks[0] == "." else "."
    return marks[-1]
