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
STEP_TIMES = {
    llama.llama3_8b_pretrain_8gpu_h100_bf16_config: 6.3,
    qwen.qwen3_30b_pretrain_16gpu_h100_bf16_config: 14.9,
}


def training_log(recipe, seconds: float) -> str:
    """As Megatron prints it: a slow first step, then noise that lingers from step to step."""
    config, rng = recipe(), random.Random(recipe.__name__)
    tracker = Tracker(config.model.architecture, tp=1, pp=1, vpp=1, cp=1, dp=1)
    tracker.observe([config.model.seq_len] * config.train.global_batch, chunk=0)
    lines, noise = [f"# {NOTICE}"], 0.0
    for step in range(1, config.train.steps + 1):
        noise = 0.4 * noise + rng.gauss(0, 0.008)
        step_time = seconds * (1 + noise) * (9 if step == 1 else 1)
        lines.append(
            f" iteration {step:8d}/{config.train.steps:8d} | elapsed time per iteration (ms): {step_time * 1000:.1f} |"
            f" throughput per GPU (TFLOP/s/GPU): {tracker.flops() / step_time / config.dist.gpus / 1e12:.1f} |"
            f" lm loss: {6 + 6 * 0.95**step + rng.gauss(0, 0.01):.6E} |"
        )
    lines.insert(
        2,
        "[Rank 0] (after 1 iterations) memory (MB) | allocated: 41210.5 | max allocated: 66128.0 |",
    )
    return "\n".join(lines) + "\n"


def serving_result(tp: int, dp: int) -> str:
    total = 61440.0
    result = {
        "note": NOTICE,
        "completed": 512,
        "total_token_throughput": total,
        "tput_per_gpu": total / (tp * dp),
    }
    return json.dumps(result | {"median_ttft_ms": 212.0, "median_tpot_ms": 14.1}, indent=2) + "\n"


if __name__ == "__main__":
    RESULTS.mkdir(exist_ok=True)
    for recipe, seconds in STEP_TIMES.items():
        (RESULTS / f"{recipe.__name__.removesuffix('_config')}.log").write_text(
            training_log(recipe, seconds)
        )
    (RESULTS / "llama3_8b_serve_tp2_dp4.json").write_text(serving_result(tp=2, dp=4))
