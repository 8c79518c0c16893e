"""One run of a job, and how it is put together from steps as a log prints them."""

import math
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.core.errors import UserError

#: The plain format's columns after `step`: seconds, per GPU, a fraction, bytes.
METRICS = ("step_time", "tokens_per_s_per_gpu", "tflops_per_s_per_gpu", "mfu", "memory", "loss")
#: Past this, a run keeps every second step, then every fourth, so that memory stays bounded.
MOST_STEPS = 1_000_000

# Not NaN: a NaN loss and a step without a loss must be told apart.
_NONE = -sys.float_info.max

Series = dict[int, float]


@dataclass
class Run:
    steps: "array[int]" = field(default_factory=lambda: array("q"))
    columns: dict[str, "array[float]"] = field(default_factory=dict)
    #: Measures of the whole run, as a serving benchmark gives them.
    figures: dict[str, float] = field(default_factory=dict)
    #: The format always prints a loss, so a run without any has not trained.
    expects_loss: bool = False
    #: Then a job of 50 steps ends at step 49, also after it was resumed.
    counts_from_zero: bool = False
    #: False where TFLOP/s is over the training phase alone, and so cannot be held against the step time.
    flops_span_the_step: bool = True
    #: Signs of a broken job that only its format shows.
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def column(self, metric: str) -> Iterator[float | None]:
        return (None if value == _NONE else value for value in self.columns[metric])

    def points(self, metric: str) -> Iterator[tuple[int, float]]:
        return (
            (step, v)
            for step, v in zip(self.steps, self.columns.get(metric, ()), strict=False)
            if v != _NONE
        )

    def sample(self, metric: str, most: int) -> Series:
        """The metric at evenly spaced steps, with its last and its largest value."""
        column = self.columns.get(metric, ())
        count = sum(value != _NONE for value in column)
        stride = -(-count // most) or 1
        stride += (
            stride > 1 and stride % 2 == 0
        )  # so that it does not fall in step with a checkpoint interval
        peak = (
            max(self.points(metric), key=lambda point: point[1], default=None)
            if metric == "memory"
            else None
        )
        kept = (
            p
            for n, p in enumerate(self.points(metric))
            if n % stride == 0 or n == count - 1 or p == peak
        )
        return dict(kept)


class Recorder:
    """Takes steps in the order of the file. A lower step starts a new run, and a repeated one is another rank."""

    def __init__(self, keep_all: bool) -> None:
        self._keep_all = keep_all
        self._waiting_memory: dict[int, float] = {}
        self._stride, self._seen = 1, 0
        self.runs: list[Run] = []
        self.count = 0

    @property
    def run(self) -> Run:
        return self.runs[-1]

    def start_run(self) -> Run:
        counts_from_zero = bool(self.runs) and self.run.counts_from_zero
        if not self._keep_all:
            self.runs.clear()
        self.runs.append(Run(counts_from_zero=counts_from_zero))
        self.count += 1
        self._stride, self._seen = 1, 0
        return self.run

    def add(self, step: int, values: Mapping[str, float | None]) -> None:
        if not 0 <= step < 2**63:
            raise UserError(f"step {step} is out of range")
        if self.runs and (steps := self.runs[-1].steps) and step > steps[-1]:  # nearly every line
            self._fill(self._new_row(step), step, values)
            return
        row = self._recent_row(step, 1)
        if row is None and self.runs and len(self.run.steps) > 2 and self.run.steps[-2] == step:
            # A rank whose line came late. A restart from that very step would not repeat the loss exactly.
            losses = self.run.columns.get("loss")
            row = len(losses) - 2 if losses and losses[-2] == values.get("loss") else None
        if row is None:
            if not self.runs or (self.run.steps and step < self.run.steps[-1]):
                self.start_run()
            self.run.counts_from_zero |= step == 0
            row = self._new_row(step)
        self._fill(row, step, values)

    def _fill(self, row: int, step: int, values: Mapping[str, float | None]) -> None:
        columns = self.runs[-1].columns
        for metric, value in values.items():
            if value is None:
                continue
            if metric in columns and columns[metric][row] == _NONE:
                columns[metric][row] = value
            else:
                self._merge(row, metric, value)
        if self._waiting_memory:
            self.place_memory(step)

    def add_memory(self, step: int, size: float) -> None:
        """From a line of its own, which other ranks print shortly before or after the step's."""
        if (row := self._recent_row(step, 3)) is not None:
            self._merge(row, "memory", size)
        elif len(self._waiting_memory) < 1000:
            self._waiting_memory[step] = max(size, self._waiting_memory.get(step, size))

    def place_memory(self, up_to: float = math.inf) -> None:
        """Memory whose step has no line, or whose line came late, still counts for the peak."""
        steps = self.run.steps if self.runs else ()
        for step in [step for step in self._waiting_memory if steps and step <= up_to]:
            self._merge(
                min(bisect_left(steps, step), len(steps) - 1),
                "memory",
                self._waiting_memory.pop(step),
            )

    def add_series(self, series: Mapping[str, Series]) -> None:
        for step in sorted({step for points in series.values() for step in points}):
            self.add(step, {metric: points.get(step) for metric, points in series.items()})

    def fault(self, kind: str, detail: str) -> None:
        """Note the first fault of each kind in the current run."""
        if not any(fault.startswith(kind) for fault in self.run.faults):
            self.run.faults.append(f"{kind} {detail}")

    def _recent_row(self, step: int, depth: int) -> int | None:
        steps: Any = self.run.steps if self.runs else ()
        for row in range(len(steps) - 1, max(len(steps) - depth, 0) - 1, -1):
            if steps[row] == step:
                return row
        return None

    def _new_row(self, step: int) -> int:
        run = self.run
        if len(run.steps) >= MOST_STEPS:
            self._thin(run)
        elif (
            self._seen % self._stride
        ):  # the last step so far, which stayed only because it was the last
            self._hand_on(run, len(run.steps) - 1)
            run.steps.pop()
            for column in run.columns.values():
                column.pop()
        self._seen += 1
        run.steps.append(step)
        for column in run.columns.values():
            column.append(_NONE)
        return len(run.steps) - 1

    def _thin(self, run: Run) -> None:
        for row in range(1, len(run.steps), 2):
            self._hand_on(run, row)
        run.steps = run.steps[::2]
        run.columns = {metric: column[::2] for metric, column in run.columns.items()}
        self._stride *= 2
        run.notes[:] = [f"only one step in {self._stride} is kept of this long run"]

    def _hand_on(self, run: Run, row: int) -> None:
        """Before a step is dropped, hand on what no sample may lose: a NaN loss, and the peak of memory."""
        if "loss" in run.columns and not math.isfinite(run.columns["loss"][row]):
            self.fault("the loss is not finite", f"at step {run.steps[row]}")
        if memory := run.columns.get("memory"):
            memory[row - 1] = max(memory[row - 1], memory[row])

    def _merge(self, row: int, metric: str, value: float) -> None:
        run = self.run
        if metric not in run.columns:
            run.columns[metric] = array("d", [_NONE]) * len(run.steps)
        column = run.columns[metric]
        known = column[row]
        # Of several ranks the worst counts: a job is as slow as its slowest.
        if known == _NONE or (metric == "loss" and not math.isfinite(value)):
            column[row] = value
        elif metric != "loss":
            column[row] = (
                max(known, value) if metric in ("step_time", "memory") else min(known, value)
            )


def number_in(value: object, where: str) -> float | None:
    """A value of a JSON file, where NaN may be spelled as text."""
    if value is None:
        return None
    try:
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise UserError(f"{where} must be a number, not {str(value)[:40]!r}")


def step_in(value: object, where: str) -> int:
    number = number_in(value, where)
    if number is None or not number.is_integer() or number < 0:
        raise UserError(f"{where} must be a whole number of at least 0, not {value!r}")
    return int(number)


def series_in(points: object, where: str) -> Series:
    """`{"1": 0.5, "2": 0.4}` as numbers."""
    if not isinstance(points, dict):
        raise UserError(f"{where} must map steps to values")
    pairs: Iterable[tuple[int, float | None]] = (
        (step_in(step, f"a step of {where}"), number_in(value, f"{where} at step {step}"))
        for step, value in points.items()
    )
    return {step: value for step, value in pairs if value is not None}
