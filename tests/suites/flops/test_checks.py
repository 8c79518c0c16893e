import json

import pytest
from models import QWEN3_30B

CALCULATOR = """
import os, pytest

def new(case):
    m, layout = case.model, case.layout
    documents = [n for row in case.packs for n in row] if case.packs else [case.seq_len] * case.batch
    top_k, vocab, passes, gpus, more = m["num_experts_per_tok"], m["vocab_size"], 2 if case.lora else 3, layout.gpus, {}
    scale = 1
    values = locals().copy()
    exec(os.environ.get("BUG", ""), globals(), values)
    return count(**values)

def count(case, m, documents, top_k, vocab, passes, gpus, scale, more, **_):
    tokens, heads, d, h = sum(documents), m["num_attention_heads"], m["head_dim"], m["hidden_size"]
    weights = h * (2 * d * (heads + m["num_key_value_heads"]) + 3 * top_k * m["moe_intermediate_size"])
    layer = tokens * weights + sum(n * n for n in documents) * heads * d
    flops = scale * 2 * passes * (m["num_hidden_layers"] * layer + tokens * h * vocab)
    if not case.step_time:
        return flops
    return {"flops": flops, "gpus": gpus, "mfu": flops / case.step_time / gpus / 989e12} | more
"""
WORKLOADS = {
    "packed": {"packs": [[2048, 1024, 1024], [512, 3584]]},
    "lora": {"batch": 8, "seq_len": 4096, "lora": {"rank": 8, "targets": ["q_proj"]}},
    "timed": {
        "batch": 64,
        "seq_len": 4096,
        "layout": {"tp": 2, "dp": 4},
        "step_time": 4,
        "gpu": "H100",
        "precision": "BF16",
    },
}
LAWS = 'laws = ["layout", "packing", "sensitivity", "lora"]'


def calculator(project, *settings, top="", model=QWEN3_30B, workloads=WORKLOADS, hooks=CALCULATOR):
    project.write("flops/m.yaml", json.dumps({"model": model, "workloads": workloads}))
    project.write("hooks.py", hooks)
    return project.settings(
        top, 'pythonpath = ["."]\n[flops.f]\nconfigs = "flops/*.yaml"\nnew = "hooks:new"', *settings
    )


def timed(**keys):
    return {"timed": WORKLOADS["timed"] | keys}


@pytest.mark.parametrize(
    "harmless",
    [
        "",
        "vocab = -(-vocab // (128 * layout.tp)) * 128 * layout.tp",
        "layout.cp > 1 and pytest.skip('no CP')",
    ],
)
def test_a_sound_calculator_obeys_every_law(project, harmless):
    run = calculator(project, LAWS).update(BUG=harmless)
    assert run.code == 0, run
    assert {result["check"] for result in run.results(status="passed")} == {
        *json.loads(LAWS[6:]),
        "accounting",
    }


@pytest.mark.parametrize(
    ("bug", "check", "words"),
    [
        ("scale = 1 / layout.vpp", "layout", "under pp=2 vpp=2 it is x0.5"),
        ("scale = layout.cp", "layout", "under cp=2 it is x2"),
        ("scale = 2 if layout.ep > 1 and layout.tp > 1 else 1", "layout", "tp=2"),
        ("documents = [case.seq_len] * case.batch", "packing", "the packs [[512, 1024]]"),
        (
            "top_k = m['intermediate_size'] // m['moe_intermediate_size']",
            "sensitivity",
            "model.num_experts_per_tok",
        ),
        ("passes = 3", "lora", "for a batch of 1 x 4096 LoRA costs x1"),
        ("gpus = layout.tp", "accounting", "as if dp were 1"),
        ("more = {'mfu': 19.06}", "accounting", "a percentage"),
        ("more = {'tokens_per_s_per_gpu': float('nan')}", "accounting", "must be a number"),
        ("scale = 10", "accounting", "above the peak"),
    ],
)
def test_a_bug_is_caught_though_the_golden_was_made_from_it(project, bug, check, words):
    run = calculator(project, LAWS).update(BUG=bug)
    assert {result["check"] for result in run.results(status="mismatched")} == {check}, run
    assert run.code == 1 and words in run.out, run


def test_context_parallelism_is_tried_on_documents_that_it_does_not_divide(project):
    ragged = {"ragged": {"packs": [[1500, 2500, 93], [4000, 77]]}}
    assert calculator(project, 'laws = ["layout"]', workloads=ragged).update().code == 0
    project.update(BUG="scale = 1 / layout.cp").assert_exit(
        1, "under cp=2 it is x0.5", "padded to a multiple of 4"
    )


def test_a_reference_mismatch_shows_the_terms_and_the_assumption(project):
    assert (
        calculator(project, 'convention = "nemo-rl"\nreference_tolerance = 0', workloads=timed())
        .update()
        .code
        == 0
    )
    message = project.gate(BUG="top_k = 1").result("reference", "mismatched")["message"]
    assert "matches if num_experts_per_tok were 1" in message and "routed experts" in message


def test_a_convention_can_be_a_table_of_switches(project):
    calculator(project, 'convention = { base = "maxtext", router = false }', workloads=timed())
    assert project.update().statuses("reference") == {"m/timed": "passed"}
    calculator(project, "convention = { casual = true }").gate().assert_exit(4, "'causal'")


def test_a_law_that_cannot_fail_does_not_pass(project):
    calculator(project, 'laws = ["layout"]', hooks="def new(case): return 1").update().assert_exit(
        1, "never reads case.layout"
    )
    assert calculator(project, 'laws = ["lora"]', workloads=timed()).update().problems() == [
        "idle-check"
    ]
    unknown = calculator(
        project, 'convention = "counted"', model=QWEN3_30B | {"model_type": "novel_net"}
    ).update()
    assert (
        unknown.problems() == ["idle-check"]
        and "novel_net" in unknown.results("reference", "skipped")[0]["message"]
    )


def test_an_error_under_a_generated_layout_names_it(project):
    calculator(project, LAWS).update(BUG="assert layout.cp == 1").assert_exit(
        1, "under cp=2: AssertionError"
    )


def test_an_unknown_device_is_an_error_until_peaks_adds_it(project):
    calculator(project, workloads=timed(gpu="X9")).update().assert_exit(
        1, "unknown device 'x9'", "peaks"
    )
    assert (
        calculator(project, top="peaks = { x9 = { BF16 = 989 } }", workloads=timed(gpu="X9"))
        .update()
        .code
        == 0
    )
    assert calculator(project, workloads=timed(gpu="NVIDIA H100 80GB HBM3")).update().code == 0
