"""The plain format, as CSV or JSON Lines, also as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.spreadsheet import Numbers
from pytest_perfparity.core.files.text import CONFLICT
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.logs.log_file import LogFile
from pytest_perfparity.logs.run import METRICS, Recorder, number_in, step_in

NAME = f"plain CSV and JSON Lines, with `step` and any of {comma_list(METRICS)}"

_MOST_TITLE_LINES = 50
_UNITS: dict[str, dict[str, float]] = {
    "step_time": {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3},
    "memory": {"bytes": 1, "mb": 10**6, "mib": 2**20, "gb": 10**9, "gib": 2**30},
    "mfu": {"%": 0.01, "percent": 0.01},
}


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    cells: list[str]


def column_of(title: str) -> tuple[str, float] | None:
    """The metric that a title such as `Step Time (ms)` names, and its unit."""
    name = "_".join(re.findall(r"[a-z0-9]+|%", title.lower()))
    if name == "step" or name in METRICS:
        return name, 1
    metric, _, unit = name.rpartition("_")
    return (metric, _UNITS[metric][unit]) if unit in _UNITS.get(metric, ()) else None


def read_row(row: dict[str, Any], recorder: Recorder) -> bool:
    """One object of JSON Lines."""
    columns = {
        column[0]: (value, column[1]) for key, value in row.items() if (column := column_of(key))
    }
    if "step" not in columns:
        return False
    step = step_in(columns.pop("step")[0], "step")
    numbers = {
        metric: (number_in(value, metric), unit) for metric, (value, unit) in columns.items()
    }
    if numbers:
        recorder.add(
            step, {metric: value and value * unit for metric, (value, unit) in numbers.items()}
        )
    return True


def find_header(source: LogFile) -> Header | None:
    for number, line in enumerate(source.head.split("\n")[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|" if len(line) < 10_000 and "\0" not in line else "":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = {column[0] for column in map(column_of, cells) if column}
            if "step" in names and len(names) > 1:
                return Header(number, delimiter, cells)
    return None


def read_csv(source: LogFile, header: Header, recorder: Recorder) -> None:
    columns = {
        index: column for index, cell in enumerate(header.cells) if (column := column_of(cell))
    }
    names = [name for name, _ in columns.values()]
    for twice in {name for name in names if names.count(name) > 1}:
        raise UserError(f"line {header.line + 1}: duplicate column {twice!r}; keep one of the two")
    sample = islice(_rows(source, header), 2000)
    numbers = Numbers(
        cells[index] for _, cells in sample for index in columns if index < len(cells)
    )
    for line, cells in _rows(source, header):
        values = {}
        try:
            if any(cells[len(header.cells) :]):
                raise UserError(
                    "has more cells than the header; quote any number with a decimal comma"
                )
            for index, (name, unit) in columns.items():
                if index < len(cells) and (value := numbers.read(cells[index], name)) is not None:
                    values[name] = value if cells[index].endswith("%") else value * unit
            recorder.add(step_in(values.pop("step", None), "step"), values)
        except UserError as error:
            raise UserError(f"line {line}: {error}") from None
    unread = [
        cell for index, cell in enumerate(header.cells) if cell.strip() and index not in columns
    ]
    if unread and recorder.runs:
        recorder.run.notes.append(f"columns that are not read: {comma_list(unread, 8)}")


def _rows(source: LogFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    titles = [cell.strip() for cell in header.cells]
    for number, line in enumerate(islice(source.lines(), header.line + 1, None), header.line + 2):
        if line.startswith("<<<<<<<"):
            raise UserError(f"line {number}: {CONFLICT}")
        try:
            cells = [
                cell.strip()
                for cell in next(
                    csv.reader([line], delimiter=header.delimiter, skipinitialspace=True)
                )
            ]
        except csv.Error as error:
            raise UserError(f"line {number}: {error}") from None
        is_cut = not line.endswith("\n") and len(cells) < len(header.cells)
        if any(cells) and cells != titles and not is_cut and not line.startswith("#"):
            yield number, cells
