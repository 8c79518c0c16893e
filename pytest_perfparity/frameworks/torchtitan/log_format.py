"""torchtitan logs, as its `MetricsProcessor.log` prints them. They have no step time."""

import re
from typing import NamedTuple

from pytest_perfparity.logs.format_types import TextFormat
from pytest_perfparity.logs.recorder import Recorder

_STEP_AND_LOSS = re.compile(
    r"step: (?<!validate step: )(?<!\wstep: ) *(\d{1,15})"
    r" +loss: +(-?\d+\.\d+|-?nan|-?inf)(?= +\w+: )"
)


class _Field(NamedTuple):
    metric: str
    pattern: re.Pattern[str]
    #: Converts the printed number to the metric's standard unit.
    scale: float = 1


# Each pattern includes what ends its number, so that a cut-off number does not match.
_FIELDS = (
    _Field("memory", re.compile(r"memory: +(\d+\.\d+)GiB"), scale=2**30),
    # `tps` was called `wps` until late 2024.
    _Field("tokens_per_s_per_gpu", re.compile(r" [tw]ps: +(\d[\d,]*)(?= +\w)")),
    _Field("tflops_per_s_per_gpu", re.compile(r" tflops: +(\d[\d,]*\.\d\d)")),
    _Field("mfu", re.compile(r" mfu: +(\d+\.\d+)%"), scale=0.01),
)


class _Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, line: str) -> None:
        # Ranks that share a file may print several steps into one line.
        _, *pieces = _STEP_AND_LOSS.split(line)
        for step, loss, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            fields = _parse_fields(text)
            # Many programs print "step: 1 loss: 2.0", so that alone does not identify torchtitan.
            if fields or self._recorder.runs:
                self._recorder.add(int(step), {"loss": _real_loss(float(loss)), **fields})


def _parse_fields(text: str) -> dict[str, float]:
    fields = {}
    for metric, pattern, scale in _FIELDS:
        match = pattern.search(text)
        if match:
            fields[metric] = float(match[1].replace(",", "")) * scale
    return fields


def _real_loss(loss: float) -> float | None:
    """Return None for the -1, or sum of -1s, that each pipeline stage but the last prints."""
    if loss < 0 and loss.is_integer():
        return None
    return loss


FORMAT = TextFormat("torchtitan logs", line_filter="step: ", make_reader=_Reader)
