"""MaxText logs, as its `MetricLogger` prints them. Steps count from 0."""

import re

from pytest_perfparity.logs.run import Recorder

NAME = "MaxText logs"
CUE = "completed (?:profiler activation/deactivation )?step: "

_STEP = re.compile(CUE + r"(\d{1,15}),")
# Every figure has three decimals, so a cut line gives no half of one.
_FIELD = re.compile(r"(?:^|,) ([\w/]+): (-?\d+\.\d+(?=,)|-?\d+\.\d{3,}|-?nan|-?inf)")
_METRICS = {
    "seconds": "step_time",
    "TFLOP/s/device": "tflops_per_s_per_gpu",
    "Tokens/s/device": "tokens_per_s_per_gpu",
    "loss": "loss",
}


class Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, line: str) -> None:
        _, *pieces = _STEP.split(line)
        for step, rest in zip(pieces[::2], pieces[1::2], strict=True):
            if values := {
                _METRICS[key]: float(value)
                for key, value in _FIELD.findall(rest)
                if key in _METRICS
            }:
                self._recorder.add(int(step), values)
                self._recorder.run.counts_from_zero = True
