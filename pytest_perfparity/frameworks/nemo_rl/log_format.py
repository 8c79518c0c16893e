"""NeMo RL's metrics JSON: its TensorBoard scalars as `{metric: {step: value}}`."""

import re
from typing import Any

from pytest_perfparity.logs.run import Recorder, series_in

NAME = "NeMo RL's metrics JSON"

# Of two keys for one metric, the later wins.
_METRICS = {
    "timing/train/total_step_time": "step_time",
    "train/loss": "loss",
    "timing/train/valid_tokens_per_sec_per_gpu": "tokens_per_s_per_gpu",
    "performance/tokens_per_sec_per_gpu": "tokens_per_s_per_gpu",
    "performance/train_flops_per_gpu": "tflops_per_s_per_gpu",
    "train/train_fp_utilization": "mfu",
    "performance/train_fp_utilization": "mfu",
}
_GPU_MEMORY = re.compile(r"ray/node\.\d+\.gpu\.\d+\.mem_gb")


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    series = {
        metric: series_in(document[key], key) for key, metric in _METRICS.items() if key in document
    }
    recorder.add_series(series)
    if series and recorder.runs:
        recorder.run.flops_span_the_step = False  # a step also generates, scores and copies weights
    # Memory is sampled by the clock and not by the step, so only its peak can be placed.
    sizes = [
        size
        for key in document
        if _GPU_MEMORY.fullmatch(key)
        for size in series_in(document[key], key).values()
    ]
    if sizes and recorder.runs:
        recorder.add_memory(recorder.run.steps[-1], max(sizes) * 2**30)
    return bool(series)
