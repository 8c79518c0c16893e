"""The `trainer_state.json` of Transformers' Trainer. Its times are cumulative."""

import math

from pytest_perfparity.logs.format_types import JsonFormat, JsonObject
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.values import parse_number, parse_step

# `train_steps_per_second` has three decimals.
_RATE_ROUNDING = 0.001


def _read(document: JsonObject, recorder: Recorder) -> bool:
    history = document.get("log_history")
    if not isinstance(history, list):
        return False

    previous_step = 0
    previous_runtime = 0.0
    for entry in history:
        if not isinstance(entry, dict):
            continue
        step = parse_step(entry.get("step"), "log_history: step")
        loss = _number(entry, "loss", step)
        grad_norm = _number(entry, "grad_norm", step)
        runtime = _number(entry, "train_runtime", step)
        rate = _number(entry, "train_steps_per_second", step)

        if loss is not None:
            step_time = None
            # The clock restarts when a job resumes, so the runtime can go down.
            if runtime is not None and step > previous_step and runtime > previous_runtime:
                step_time = (runtime - previous_runtime) / (step - previous_step)
            recorder.add(step, {"loss": _real_loss(loss, grad_norm), "step_time": step_time})
            previous_step = step
            previous_runtime = runtime or 0.0
        elif runtime and step > 0 and previous_runtime == 0:
            # The steps were not timed, so the closing summary is the only source.
            recorder.add(step, {"step_time": _mean_step_time(step, runtime, rate)})
    return True


def _number(entry: JsonObject, key: str, step: int) -> float | None:
    return parse_number(entry.get(key), f"{key} at step {step}")


def _real_loss(loss: float, grad_norm: float | None) -> float:
    """Undo `logging_nan_inf_filter`, which is on by default and logs a NaN loss as 0."""
    if loss == 0 and grad_norm is not None and math.isnan(grad_norm):
        return math.nan
    return loss


def _mean_step_time(steps: int, runtime: float, rate: float | None) -> float:
    """Return the mean step time from the closing summary.

    The logged rate is too coarse for slow steps, so it is used only if the runtime contradicts it.
    """
    if rate and abs(steps / runtime - rate) > _RATE_ROUNDING:
        return 1 / rate
    return runtime / steps


FORMAT = JsonFormat("Transformers' trainer_state.json", _read)
