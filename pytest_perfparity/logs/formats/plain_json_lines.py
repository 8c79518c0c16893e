"""Plain JSON Lines: one object for each step, such as `{"step": 1, "loss": 7.1}`."""

from pytest_perfparity.logs.format_types import JsonFormat, JsonObject
from pytest_perfparity.logs.formats.plain_columns import parse_title
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.values import parse_number, parse_step


def _read(row: JsonObject, recorder: Recorder) -> bool:
    cells = {}
    for title, cell in row.items():
        column = parse_title(title)
        if column is not None:
            cells[column.name] = (cell, column.scale)
    if "step" not in cells:
        return False

    step_cell, _ = cells.pop("step")
    step = parse_step(step_cell, "step")
    values = {}
    for metric, (cell, scale) in cells.items():
        number = parse_number(cell, metric)
        values[metric] = None if number is None else number * scale
    if values:
        recorder.add(step, values)
    return True


FORMAT = JsonFormat("plain JSON Lines", _read)
