"""The logs that `training_log` prints in Megatron-LM, Megatron-Bridge and DeepSpeed's forks."""

import math
import re

from pytest_perfparity.logs.format_types import TextFormat
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.run import FaultKind

_NUMBER = r"[-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|(?i:nan|inf))"
_STEP = re.compile(r"iteration +(\d{1,15})/ *\d+ *(?=\|)")
# A field needs its closing bar, so that a cut-off number does not match.
_FIELD = re.compile(rf"\| *([^|:]+): +({_NUMBER}) *(?=\|)")
_MEMORY = re.compile(
    rf"\(after (\d{{1,15}}) iterations\) memory \((MB|GB)\)"
    rf"[^()]*?(?:max allocated|mem-max-allocated-gigabytes): ({_NUMBER}) *\|"
)
_BRIDGE_TFLOPS = re.compile(rf"GPU utilization: *({_NUMBER}) ?(?:MODEL_)?TFLOP/s/GPU")
_BYTES_PER_UNIT = {"MB": 2**20, "GB": 10**9}  # Megatron-LM's "MB" are MiB

# The forks use different names for one field. The first name that a line has is used.
_LOSS_KEYS = ("lm loss", "loss")
_TFLOPS_KEYS = ("throughput per GPU (TFLOP/s/GPU)", "TFLOPs")
_TOKENS_KEYS = ("tokens per gpu per second (tgs)", "tokens per GPU (tokens/s/GPU)")

_Fields = dict[str, float]


class _Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        # Megatron-Bridge prints TFLOP/s on a separate line, just before the step's line.
        self._next_step_tflops: float | None = None

    def read(self, line: str) -> None:
        # Ranks that share a file may print several steps into one line.
        _, *pieces = _STEP.split(line)
        for step, text in zip(pieces[::2], pieces[1::2], strict=True):
            fields = {key: float(value) for key, value in _FIELD.findall(text)}
            self._read_step(int(step), fields)

        # The substring tests are much faster than the patterns.
        if "memory (" in line:
            for step, unit, size in _MEMORY.findall(line):
                self._recorder.add_memory(int(step), float(size) * _BYTES_PER_UNIT[unit])
        if "GPU utilization" in line:
            match = _BRIDGE_TFLOPS.search(line)
            if match:
                self._next_step_tflops = float(match[1])

    def _read_step(self, step: int, fields: _Fields) -> None:
        step_time = _step_time(fields)
        tflops = _first_of(fields, _TFLOPS_KEYS, default=self._next_step_tflops)
        tokens = _first_of(fields, _TOKENS_KEYS)
        loss = _first_of(fields, _LOSS_KEYS)
        if fields.get("number of nan iterations"):
            loss = math.nan
        if step_time is None and tflops is None and tokens is None and loss is None:
            return

        self._next_step_tflops = None
        values = {
            "step_time": step_time,
            "tflops_per_s_per_gpu": tflops,
            "tokens_per_s_per_gpu": tokens,
            "loss": loss,
        }
        self._recorder.add(step, values)

        # Megatron leaves out a NaN loss, and also the loss of a step that fp16 scaling skipped.
        skipped = fields.get("number of skipped iterations")
        if skipped is None or _has_any_loss(fields):
            return
        if skipped == 0:
            self._recorder.add_fault(FaultKind.LOSS_VANISHED, step)
        elif loss is None:
            self._recorder.run.expects_loss = True


def _step_time(fields: _Fields) -> float | None:
    milliseconds = fields.get("elapsed time per iteration (ms)")
    if milliseconds is not None:
        return milliseconds / 1000
    return fields.get("elapsed time per iteration (s)")


def _first_of(fields: _Fields, keys: tuple[str, ...], default: float | None = None) -> float | None:
    for key in keys:
        if key in fields:
            return fields[key]
    return default


def _has_any_loss(fields: _Fields) -> bool:
    return "lm loss" in fields or any(key.endswith("loss") for key in fields)


FORMAT = TextFormat(
    "Megatron-LM and Megatron-Bridge logs",
    line_filter="iteration|GPU utilization",
    make_reader=_Reader,
)
