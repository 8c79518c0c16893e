"""MaxText logs, as its `MetricLogger` prints them. Steps count from 0."""

import re

from pytest_perfparity.logs.format_types import TextFormat
from pytest_perfparity.logs.recorder import Recorder

_STEP_PREFIX = "completed (?:profiler activation/deactivation )?step: "
_STEP = re.compile(_STEP_PREFIX + r"(\d{1,15}),")
# A number needs a comma after it, or all three decimals, so that a cut-off one does not match.
_FIELD = re.compile(r"(?:^|,) ([\w/]+): (-?\d+\.\d+(?=,)|-?\d+\.\d{3,}|-?nan|-?inf)")
_METRIC_BY_KEY = {
    "seconds": "step_time",
    "TFLOP/s/device": "tflops_per_s_per_gpu",
    "Tokens/s/device": "tokens_per_s_per_gpu",
    "loss": "loss",
}


class _Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, line: str) -> None:
        # Ranks that share a file may print several steps into one line.
        _, *pieces = _STEP.split(line)
        for step, fields in zip(pieces[::2], pieces[1::2], strict=True):
            values = {}
            for key, value in _FIELD.findall(fields):
                if key in _METRIC_BY_KEY:
                    values[_METRIC_BY_KEY[key]] = float(value)
            if values:
                self._recorder.add(int(step), values)
                self._recorder.run.counts_from_zero = True


FORMAT = TextFormat("MaxText logs", line_filter=_STEP_PREFIX, make_reader=_Reader)
