"""A correct FLOP calculator for Qwen3-30B, which tests break by editing one of its lines."""

import json

from models import QWEN3_30B

CALCULATOR = """
import pytest

def new(case):
    model, layout = case.model, case.layout
    rows = case.packs or [[case.seq_len]] * case.batch
    top_k = model["num_experts_per_tok"]
    vocab = model["vocab_size"]
    passes = 2 if case.lora else 3
    scale = 1
    flops = scale * 2 * passes * multiplications(model, sum(rows, []), top_k, vocab)
    if not case.step_time:
        return flops

    gpus = layout.gpus
    mfu = flops / case.step_time / gpus / 989e12
    return {"flops": flops, "gpus": gpus, "mfu": mfu}

def multiplications(model, documents, top_k, vocab):
    hidden, heads, head_dim = model["hidden_size"], model["num_attention_heads"], model["head_dim"]
    attention_weights = 2 * hidden * head_dim * (heads + model["num_key_value_heads"])
    expert_weights = 3 * hidden * top_k * model["moe_intermediate_size"]
    scores = sum(length**2 for length in documents) * heads * head_dim
    tokens = sum(documents)
    layer = tokens * (attention_weights + expert_weights) + scores
    return model["num_hidden_layers"] * layer + tokens * hidden * vocab
"""
SUITE = """
pythonpath = ["."]

[flops.f]
configs = "flops/*.yaml"
new = "hooks:new"
"""
ALL_LAWS = 'laws = ["layout", "packing", "sensitivity", "lora"]'

TIMED = {
    "batch": 64,
    "seq_len": 4096,
    "layout": {"tp": 2, "dp": 4},
    "step_time": 4,
    "gpu": "H100",
    "precision": "BF16",
}
WORKLOADS = {
    "packed": {"packs": [[2048, 1024, 1024], [512, 3584]]},
    "lora": {"batch": 8, "seq_len": 4096, "lora": {"rank": 8, "targets": ["q_proj"]}},
    "timed": TIMED,
}


def write_calculator(
    project, *suite_settings, top_settings="", model=QWEN3_30B, workloads=WORKLOADS
):
    """Write the calculator as hooks.py, its workloads as flops/m.yaml, and a suite for them."""
    project.write("hooks.py", CALCULATOR)
    project.write("flops/m.yaml", json.dumps({"model": model, "workloads": workloads}))
    project.settings(top_settings, SUITE, *suite_settings)


def checks_with_status(run, status):
    return {result["check"] for result in run.results(status=status)}
