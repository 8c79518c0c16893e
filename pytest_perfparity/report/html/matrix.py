"""A suite's cases laid out by the fields of their names, so that a pattern among failures can be seen."""

import re
from collections.abc import Callable, Iterator

from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.report.html.markup import Markup, tag

_MOST_COLUMNS = 40


def matrix(suite: SuitePlan, chip: Callable[[CasePlan], Markup]) -> Markup | None:
    values: dict[str, set[object]] = {}
    for case in suite.cases:
        for field, value in case.fields.items():
            values.setdefault(field, set()).add(value)
    varying = [field for field, seen in values.items() if len(seen) > 1]
    if not varying:
        return None
    # Names run from the general to the particular. The last few word-valued fields make the columns.
    words = [
        field for field in varying[1:] if all(isinstance(value, str) for value in values[field])
    ]
    across = words[-2:] or varying[1:][-1:]
    while across and len({_key(case, across) for case in suite.cases}) > _MOST_COLUMNS:
        across.pop()
    down = [varying[0], *(field for field in words if field not in across)]

    cells: dict[tuple[str, ...], dict[tuple[str, ...], list[CasePlan]]] = {}
    for case in suite.cases:
        cells.setdefault(_key(case, down), {}).setdefault(_key(case, across), []).append(case)
    columns = sorted({column for row in cells.values() for column in row}, key=_natural)
    body = (
        tag(
            "tr",
            (tag("th", label) for label in row),
            (tag("td", map(chip, cells[row].get(c, ()))) for c in columns),
        )
        for row in sorted(cells, key=_natural)
    )
    return tag(
        "div",
        tag("table", tag("thead", _header(down, across, columns)), tag("tbody", body)),
        class_="matrix",
    )


def _header(down: list[str], across: list[str], columns: list[tuple[str, ...]]) -> Iterator[Markup]:
    for depth in range(len(across)):
        spans: dict[tuple[str, ...], int] = {}
        for column in columns:
            spans[column[: depth + 1]] = spans.get(column[: depth + 1], 0) + 1
        corner = (tag("th", field if depth == len(across) - 1 else "") for field in down)
        yield tag(
            "tr",
            corner,
            (tag("th", key[-1], colspan=span, title=across[depth]) for key, span in spans.items()),
        )


def _key(case: CasePlan, fields: list[str]) -> tuple[str, ...]:
    return tuple(
        "-" if case.fields.get(field) is None else str(case.fields[field]) for field in fields
    )


def _natural(key: tuple[str, ...]) -> list[str]:
    """8 before 64, and llama3_8b before llama3_70b."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(12), label) for label in key]
