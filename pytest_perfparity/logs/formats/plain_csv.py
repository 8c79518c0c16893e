"""Plain CSV with one row for each step, including the variants that spreadsheets save."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.spreadsheet import NumberReader
from pytest_perfparity.core.files.text import MERGE_CONFLICT_MESSAGE, reject_git_leftovers
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.logs.format_types import TableFormat
from pytest_perfparity.logs.formats.plain_columns import Column, parse_title
from pytest_perfparity.logs.log_file import LogFile
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.values import parse_step

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_MAX_HEADER_LENGTH = 10_000
# How many rows are inspected to tell decimal commas from thousands separators.
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class _Header:
    line_number: int
    delimiter: str
    titles: list[str]
    #: The columns with a known title, by position.
    columns: dict[int, Column]


def _read(source: LogFile, recorder: Recorder) -> bool:
    header = _find_header(source.head)
    if header is None:
        return False
    reject_git_leftovers(source.head, label="")
    _refuse_duplicate_columns(header)

    numbers = NumberReader(_sample_cells(source, header))
    for line_number, cells in _rows(source, header):
        try:
            values = _parse_row(cells, header, numbers)
            step = parse_step(values.pop("step", None), "step")
            recorder.add(step, values)
        except UserError as error:
            raise UserError(f"line {line_number}: {error}") from None

    unknown_titles = _unknown_titles(header)
    if unknown_titles and recorder.runs:
        recorder.run.notes.append(f"columns that are not read: {comma_list(unknown_titles, 8)}")
    return True


def _find_header(head: str) -> _Header | None:
    """Find the first line that has the titles of `step` and of at least one metric."""
    first_lines = head.split("\n")[:_HEADER_SEARCH_LINES]
    for line_number, line in enumerate(first_lines, start=1):
        if len(line) >= _MAX_HEADER_LENGTH or "\0" in line:
            continue
        for delimiter in _DELIMITERS:
            titles = _split(line, delimiter)
            columns = _known_columns(titles)
            names = {column.name for column in columns.values()}
            if "step" in names and len(names) > 1:
                return _Header(line_number, delimiter, titles, columns)
    return None


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _known_columns(titles: list[str]) -> dict[int, Column]:
    columns = {}
    for position, title in enumerate(titles):
        column = parse_title(title)
        if column is not None:
            columns[position] = column
    return columns


def _unknown_titles(header: _Header) -> list[str]:
    unknown = []
    for position, title in enumerate(header.titles):
        if title.strip() and position not in header.columns:
            unknown.append(title)
    return unknown


def _refuse_duplicate_columns(header: _Header) -> None:
    seen = set()
    for column in header.columns.values():
        if column.name in seen:
            raise UserError(
                f"line {header.line_number}: duplicate column {column.name!r}; keep one of the two"
            )
        seen.add(column.name)


def _sample_cells(source: LogFile, header: _Header) -> Iterator[str]:
    for _, cells in islice(_rows(source, header), _SAMPLE_ROWS):
        for position in header.columns:
            if position < len(cells):
                yield cells[position]


def _rows(source: LogFile, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row of data.

    Blank rows, comments, repeated headers and a last line that was cut off are skipped.
    """
    titles = [title.strip() for title in header.titles]
    lines = islice(source.lines(), header.line_number, None)
    for line_number, line in enumerate(lines, start=header.line_number + 1):
        if line.startswith("<<<<<<<"):
            raise UserError(f"line {line_number}: {MERGE_CONFLICT_MESSAGE}")
        try:
            cells = list(map(str.strip, _split(line, header.delimiter)))
        except csv.Error as error:
            raise UserError(f"line {line_number}: {error}") from None
        is_cut_off = not line.endswith("\n") and len(cells) < len(titles)
        if is_cut_off or not any(cells) or cells == titles or line.startswith("#"):
            continue
        yield line_number, cells


def _parse_row(cells: list[str], header: _Header, numbers: NumberReader) -> dict[str, float]:
    extra_cells = cells[len(header.titles) :]
    if any(extra_cells):
        raise UserError("has more cells than the header; quote any number with a decimal comma")
    values = {}
    for position, (name, scale) in header.columns.items():
        if position >= len(cells):
            continue
        cell = cells[position]
        value = numbers.read(cell, name)
        if value is None:
            continue
        # A cell such as "40%" carries its own unit, and has already been converted.
        values[name] = value if cell.endswith("%") else value * scale
    return values


FORMAT = TableFormat("plain CSV", _read)
