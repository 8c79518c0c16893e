"""Write the example's results/ folder. No job ran: the numbers are simulated, from a fixed seed.

A real suite reads the files that its cluster jobs leave.
"""

import json
import random
from pathlib import Path

from minitrain.flops import Tracker
from minitrain.recipes import llama, qwen

RESULTS = Path(__file__).parent / "results"
NOTICE = "SIMULATED by examples/simulate_runs.py; no job ran"
#: The typical duration of a step of each recipe, in seconds.
STEP_TIMES = {
    llama.llama3_8b_pretrain_8gpu_h100_bf16_config: 6.3,
    qwen.qwen3_30b_pretrain_16gpu_h100_bf16_config: 14.9,
}
FIRST_STEP_SLOWDOWN = 9
MEMORY_LINE = (
    "[Rank 0] (after 1 iterations) memory (MB) | allocated: 41210.5 | max allocated: 66128.0 |"
)


def training_log(recipe, typical_step_time: float) -> str:
    """Return a log in Megatron's format, with a slow first step and noisy step times."""
    config = recipe()
    steps = config.train.steps
    rng = random.Random(recipe.__name__)
    tracker = Tracker(config.model.architecture)
    tracker.observe([config.model.seq_len] * config.train.global_batch, chunk=0)

    lines = [f"# {NOTICE}"]
    noise = 0.0
    for step in range(1, steps + 1):
        # As on a real cluster, part of one step's noise carries over to the next.
        noise = 0.4 * noise + rng.gauss(0, 0.008)
        step_time = typical_step_time * (1 + noise)
        if step == 1:
            step_time *= FIRST_STEP_SLOWDOWN
        tflops = tracker.flops() / step_time / config.dist.gpus / 1e12
        loss = 6 + 6 * 0.95**step + rng.gauss(0, 0.01)

        lines.append(
            f" iteration {step:8d}/{steps:8d} |"
            f" elapsed time per iteration (ms): {step_time * 1000:.1f} |"
            f" throughput per GPU (TFLOP/s/GPU): {tflops:.1f} |"
            f" lm loss: {loss:.6E} |"
        )
        if step == 1:
            lines.append(MEMORY_LINE)
    return "\n".join(lines) + "\n"


def serving_result(tp: int, dp: int) -> str:
    """Return the JSON result of an inference benchmark."""
    total = 61440.0
    result = {
        "note": NOTICE,
        "completed": 512,
        "total_token_throughput": total,
        "tput_per_gpu": total / (tp * dp),
        "median_ttft_ms": 212.0,
        "median_tpot_ms": 14.1,
    }
    return json.dumps(result, indent=2) + "\n"


def main() -> None:
    RESULTS.mkdir(exist_ok=True)
    for recipe, step_time in STEP_TIMES.items():
        job = recipe.__name__.removesuffix("_config")
        (RESULTS / f"{job}.log").write_text(training_log(recipe, step_time))
    (RESULTS / "llama3_8b_serve_tp2_dp4.json").write_text(serving_result(tp=2, dp=4))


if __name__ == "__main__":
    main()
