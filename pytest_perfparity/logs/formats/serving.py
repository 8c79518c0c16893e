"""The results of `vllm bench serve` and of SGLang's `bench_serving`."""

from typing import Any

from pytest_perfparity.logs.run import Recorder, number_in

NAME = "vLLM and SGLang serving results"

TOTALS = ("total_token_throughput", "output_throughput", "request_throughput")
PER_GPU = ("tput_per_gpu", "input_tput_per_gpu", "output_tput_per_gpu")
#: In seconds: time to the first token, for each output token, between tokens, and from end to end.
LATENCIES = tuple(f"{which}_{what}" for what in ("ttft", "tpot", "itl", "e2el") for which in ("median", "mean", "p99"))
REQUESTS = ("completed", "failed", "num_prompts")


def read(document: dict[str, Any], recorder: Recorder) -> bool:
    if not document.keys() & {"total_token_throughput", "total_throughput", "output_throughput"}:
        return False
    figures = figures_in(document, (*TOTALS, *PER_GPU, *REQUESTS))
    for name in LATENCIES:
        for value in figures_in(document, (f"{name}_ms", f"{name.replace('e2el', 'e2e_latency')}_ms")).values():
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
