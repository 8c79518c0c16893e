"""Show what the runs gate reads in a log or result file."""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.frameworks.log_formats import LOG_FORMATS
from pytest_perfparity.logs.read import LogContents, read_log
from pytest_perfparity.logs.run import METRICS, Run
from pytest_perfparity.report.plots import sparklines
from pytest_perfparity.suites.runs.health import find_health_faults
from pytest_perfparity.suites.runs.metrics import RunMetrics


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, help="a log or result file, gzipped or not"
    )
    parser.add_argument(
        "--json", action="store_true", help="print every step of every run, as JSON"
    )


def run(options: Namespace) -> int:
    reading = read_log(options.file, str(options.file), LOG_FORMATS, keep_all=options.json)
    if options.json:
        sys.stdout.writelines(_json_pieces(reading))
    else:
        print(escape_for_terminal("\n".join(_summary(reading))))
    return 0


def _summary(reading: LogContents) -> Iterator[str]:
    [last] = reading.runs
    profile = RunMetrics.of(last)
    yield f"{reading.format}: {pluralize(reading.count, 'run')}" + (
        ", of which the last counts" * (reading.count > 1)
    )
    if last.steps:
        yield f"{pluralize(len(last.steps), 'step')}, from {last.steps[0]} to {last.steps[-1]}"
    for metric in (metric for metric in METRICS if metric in profile.series):
        values = list(profile.series[metric].values())
        yield f"  {metric:<24}median {median(values):<12.6g}last {values[-1]:<12.6g}{sparklines(values)[0]}"
    yield from (f"  {name:<24}{value:.6g}" for name, value in last.figures.items())
    yield from (f"note: {note}" for note in last.notes)
    yield from (f"unhealthy: {fault}" for fault in find_health_faults(last, profile, None, None))


def _json_pieces(reading: LogContents) -> Iterator[str]:
    """Piece by piece, because a long run as one string would take many times the memory of the run."""
    yield f'{{"format": {json.dumps(reading.format)}, "runs": ['
    for number, one in enumerate(reading.runs):
        yield ", " * bool(number)
        yield from _run_pieces(one)
    yield "]}\n"


def _run_pieces(one: Run) -> Iterator[str]:
    yield '{"step": '
    yield from _list_pieces(one.steps)
    for metric in (metric for metric in METRICS if metric in one.columns):
        yield f', "{metric}": '
        yield from _list_pieces(map(_strict, one.column(metric)))
    yield from (f', "{name}": {json.dumps(_strict(value))}' for name, value in one.figures.items())
    yield "}"


def _list_pieces(values: Iterable[object]) -> Iterator[str]:
    remaining, separator = iter(values), ""
    yield "["
    while batch := list(islice(remaining, 10_000)):
        yield separator + json.dumps(batch)[1:-1]
        separator = ", "
    yield "]"


def _strict(value: float | None) -> float | str | None:
    """JSON has no NaN, and null means that the step gave nothing."""
    return value if value is None or math.isfinite(value) else str(value)
