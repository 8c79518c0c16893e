"""InferenceX's processed results, which give throughput per GPU and latencies in seconds."""

import math
from typing import Any

from pytest_perfparity.logs.formats.serving import LATENCY, PER_GPU, REQUESTS, figures_in
from pytest_perfparity.logs.run import Recorder

NAME = "InferenceX results"


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    if "tput_per_gpu" not in document:
        return False
    figures = figures_in(document, (*PER_GPU, *filter(LATENCY.fullmatch, document)))
    if isinstance(outcome := document.get("benchmark_outcome"), dict):
        figures |= figures_in(outcome, REQUESTS)
    # The totals are not kept. They follow from the GPUs that the file divided by, right or wrong.
    pools = figures_in(document, ("num_prefill_gpu", "num_decode_gpu"))
    worker = figures_in(document, ("tp", "pp", "pcp_size"))
    if gpus := sum(pools.values()) or (math.prod(worker.values()) if "tp" in worker else 0):
        if "tput_per_gpu" in figures:
            figures["total_token_throughput"] = figures["tput_per_gpu"] * gpus
        if "output_tput_per_gpu" in figures:
            figures["output_throughput"] = figures["output_tput_per_gpu"] * (
                pools.get("num_decode_gpu") or gpus
            )
    recorder.start_run().figures.update(figures)
    return True
