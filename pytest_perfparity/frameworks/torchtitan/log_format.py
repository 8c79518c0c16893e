"""torchtitan logs, as its `MetricsProcessor.log` prints them. They give tokens/s and no step time."""

import re

from pytest_perfparity.logs.run import Recorder

NAME = "torchtitan logs"
CUE = "step: "

_STEP = re.compile(
    r"step: (?<!validate step: )(?<!\wstep: ) *(\d{1,15}) +loss: +(-?\d+\.\d+|-?nan|-?inf)(?= +\w+: )"
)
# Each pattern ends in what follows its number, so that a cut line gives no half of one.
_FIELDS = (
    ("memory", re.compile(r"memory: +(\d+\.\d+)GiB"), 2**30),
    (
        "tokens_per_s_per_gpu",
        re.compile(r" [tw]ps: +(\d[\d,]*)(?= +\w)"),
        1,
    ),  # `wps` until late 2024
    ("tflops_per_s_per_gpu", re.compile(r" tflops: +(\d[\d,]*\.\d\d)"), 1),
    ("mfu", re.compile(r" mfu: +(\d+\.\d+)%"), 0.01),
)


class Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, line: str) -> None:
        _, *pieces = _STEP.split(line)
        for step, loss, rest in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            values = {
                metric: float(found[1].replace(",", "")) * unit
                for metric, pattern, unit in _FIELDS
                if (found := pattern.search(rest))
            }
            if values or self._recorder.runs:  # many programs print "step: 1 loss: 2.0"
                self._recorder.add(int(step), {"loss": _real_loss(float(loss)), **values})


def _real_loss(loss: float) -> float | None:
    """Every pipeline stage but the last prints -1, or a sum of them."""
    return None if loss < 0 and loss.is_integer() else loss
