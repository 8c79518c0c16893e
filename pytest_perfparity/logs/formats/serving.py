"""The results of `vllm bench serve` and of SGLang's `bench_serving`."""

import re
from typing import Any

from pytest_perfparity.logs.run import Recorder, number_in

NAME = "vLLM and SGLang serving results"

TOTALS = ("total_token_throughput", "output_throughput", "request_throughput")
PER_GPU = ("tput_per_gpu", "input_tput_per_gpu", "output_tput_per_gpu")
#: In seconds: time to the first token, for each output token, between tokens, and from end to end.
LATENCY = re.compile(r"(?:median|mean|p(?P<percentile>\d+(?:\.\d+)?))_(?:ttft|tpot|itl|e2el)")
REQUESTS = ("completed", "failed", "num_prompts")


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    if not document.keys() & {"total_token_throughput", "total_throughput", "output_throughput"}:
        return False
    figures = figures_in(document, (*TOTALS, *PER_GPU, *REQUESTS))
    for key in document:
        name = key.removesuffix("_ms").replace("e2e_latency", "e2el")
        if (
            key.endswith("_ms")
            and LATENCY.fullmatch(name)
            and (value := number_in(document[key], key)) is not None
        ):
            figures[name] = value / 1000
    # SGLang names the total differently, and its older results give only the two parts.
    parts = figures_in(document, ("total_throughput",)) or figures_in(
        document, ("input_throughput", "output_throughput")
    )
    if parts.keys() - {"output_throughput"}:
        figures.setdefault("total_token_throughput", sum(parts.values()))
    recorder.start_run().figures.update(figures)
    return True


def figures_in(document: dict[str, Any], keys: tuple[str, ...]) -> dict[str, float]:
    return {key: value for key in keys if (value := number_in(document.get(key), key)) is not None}
