"""Megatron-LM and Megatron-Bridge logs, as `training_log` prints them, and their DeepSpeed forks."""

import math
import re

from pytest_perfparity.logs.run import Recorder

NAME = "Megatron-LM and Megatron-Bridge logs"
CUE = "iteration|GPU utilization"

_NUMBER = r"[-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|(?i:nan|inf))"
_STEP = re.compile(r"iteration +(\d{1,15})/ *\d+ *(?=\|)")
# A field counts only with its closing bar, so that a cut line gives no half of a number.
_FIELD = re.compile(rf"\| *([^|:]+): +({_NUMBER}) *(?=\|)")
_MEMORY = re.compile(
    rf"\(after (\d{{1,15}}) iterations\) memory \((MB|GB)\)"
    rf"[^()]*?(?:max allocated|mem-max-allocated-gigabytes): ({_NUMBER}) *\|"
)
_BRIDGE_TFLOPS = re.compile(rf"GPU utilization: *({_NUMBER}) ?(?:MODEL_)?TFLOP/s/GPU")
_BYTES = {"MB": 2**20, "GB": 10**9}  # Megatron-LM's "MB" are MiB
_TFLOPS_KEYS = ("throughput per GPU (TFLOP/s/GPU)", "TFLOPs")
_TOKENS_KEYS = ("tokens per gpu per second (tgs)", "tokens per GPU (tokens/s/GPU)")


class Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._announced_tflops: float | None = None

    def read(self, line: str) -> None:
        _, *pieces = _STEP.split(line)  # ranks that share a file may print into one line
        for step, fields in zip(pieces[::2], pieces[1::2], strict=True):
            self._read_step(int(step), {key: float(value) for key, value in _FIELD.findall(fields)})
        for memory in _MEMORY.finditer(line) if "memory (" in line else ():
            self._recorder.add_memory(int(memory[1]), float(memory[3]) * _BYTES[memory[2]])
        if "GPU utilization" in line and (tflops := _BRIDGE_TFLOPS.search(line)):
            self._announced_tflops = float(
                tflops[1]
            )  # Megatron-Bridge prints it just before the step's line

    def _read_step(self, step: int, fields: dict[str, float]) -> None:
        milliseconds = fields.get("elapsed time per iteration (ms)")
        loss = fields.get("lm loss", fields.get("loss"))
        values = {
            "step_time": fields.get("elapsed time per iteration (s)")
            if milliseconds is None
            else milliseconds / 1000,
            "tflops_per_s_per_gpu": next(
                (fields[key] for key in _TFLOPS_KEYS if key in fields), self._announced_tflops
            ),
            "tokens_per_s_per_gpu": next(
                (fields[key] for key in _TOKENS_KEYS if key in fields), None
            ),
            "loss": math.nan if fields.get("number of nan iterations") else loss,
        }
        if all(value is None for value in values.values()):
            return
        self._announced_tflops = None
        self._recorder.add(step, values)
        # A NaN loss is left out of the line, and so is the loss of a step that fp16 scaling skipped.
        if fields.get("number of skipped iterations") == 0 and not any(
            key.endswith("loss") for key in fields
        ):
            self._recorder.fault("the loss vanished", f"at step {step}, as it does when it is NaN")
        elif values["loss"] is None and "number of skipped iterations" in fields:
            self._recorder.run.expects_loss |= not any(key.endswith("loss") for key in fields)
