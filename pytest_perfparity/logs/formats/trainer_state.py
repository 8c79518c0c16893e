"""The `trainer_state.json` of Transformers' Trainer. Its times are cumulative."""

import math
from typing import Any

from pytest_perfparity.logs.run import Recorder, number_in, step_in

NAME = "Transformers' trainer_state.json"


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    history = document.get("log_history")
    if not isinstance(history, list):
        return False
    last_step, last_runtime = 0, 0.0
    for entry in (entry for entry in history if isinstance(entry, dict)):
        step = step_in(entry.get("step"), "log_history: step")
        loss, grad_norm, runtime, rate = (
            number_in(entry.get(key), f"{key} at step {step}")
            for key in ("loss", "grad_norm", "train_runtime", "train_steps_per_second")
        )
        if loss is not None:
            # The clock starts again when a job resumes.
            is_timed = runtime is not None and step > last_step and runtime > last_runtime
            step_time = ((runtime or 0) - last_runtime) / (step - last_step) if is_timed else None
            # With `logging_nan_inf_filter`, which is the default, a NaN loss is logged as 0.
            hides_nan = loss == 0 and grad_norm is not None and math.isnan(grad_norm)
            recorder.add(step, {"loss": math.nan if hides_nan else loss, "step_time": step_time})
            last_step, last_runtime = step, runtime or 0.0
        elif runtime and step and not last_runtime:
            recorder.add(step, {"step_time": _mean_step_time(step, runtime, rate)})
    return True


def _mean_step_time(steps: int, runtime: float, rate: float | None) -> float:
    """From the closing summary. Its rate has three decimals, too few for slow steps."""
    return 1 / rate if rate and abs(steps / runtime - rate) > 0.001 else runtime / steps
