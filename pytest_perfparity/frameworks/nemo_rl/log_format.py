"""NeMo RL's metrics JSON, which holds its TensorBoard scalars as `{metric: {step: value}}`."""

import re

from pytest_perfparity.logs.format_types import JsonFormat, JsonObject
from pytest_perfparity.logs.recorder import Recorder
from pytest_perfparity.logs.values import parse_series

# If a file has two keys for one metric, the one that is later in this table wins.
_METRIC_BY_KEY = {
    "timing/train/total_step_time": "step_time",
    "train/loss": "loss",
    "timing/train/valid_tokens_per_sec_per_gpu": "tokens_per_s_per_gpu",
    "performance/tokens_per_sec_per_gpu": "tokens_per_s_per_gpu",
    "performance/train_flops_per_gpu": "tflops_per_s_per_gpu",
    "train/train_fp_utilization": "mfu",
    "performance/train_fp_utilization": "mfu",
}
_GPU_MEMORY_KEY = re.compile(r"ray/node\.\d+\.gpu\.\d+\.mem_gb")


def _read(document: JsonObject, recorder: Recorder) -> bool:
    series = {}
    for key, metric in _METRIC_BY_KEY.items():
        if key in document:
            series[metric] = parse_series(document[key], key)
    recorder.add_series(series)
    if series and recorder.runs:
        # Besides training, a step generates, scores and copies weights.
        recorder.run.flops_span_the_step = False

    # Memory is sampled on a timer, not at each step, so only its peak is recorded.
    peak_gib = _peak_memory_gib(document)
    if peak_gib is not None and recorder.runs:
        recorder.add_memory(recorder.run.steps[-1], peak_gib * 2**30)
    return bool(series)


def _peak_memory_gib(document: JsonObject) -> float | None:
    sizes: list[float] = []
    for key, points in document.items():
        if _GPU_MEMORY_KEY.fullmatch(key):
            sizes.extend(parse_series(points, key).values())
    return max(sizes, default=None)


FORMAT = JsonFormat("NeMo RL's metrics JSON", _read)
