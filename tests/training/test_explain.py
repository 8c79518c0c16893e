import pytest
from models import DEEPSEEK_V3, LLAMA3_8B, QWEN3_30B, workload

from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.explain import explain
from pytest_perfparity.training.flop_count import count_flops


def flops(model, convention="nemo-rl"):
    return count_flops(workload(model), CONVENTIONS[convention])


def explanation(wrong_flops, model, **keys):
    """Explain a count that should have been this workload's under the "nemo-rl" convention."""
    return explain(float(wrong_flops), workload(model, **keys), CONVENTIONS["nemo-rl"], CONVENTIONS)


@pytest.mark.parametrize(
    ("model", "wrong_size", "words"),
    [
        (QWEN3_30B, {"num_experts_per_tok": 1}, "num_experts_per_tok were 1"),
        (QWEN3_30B, {"num_experts_per_tok": 6}, "num_experts_per_tok were 6"),
        (QWEN3_30B, {"head_dim": None}, "head_dim were 64"),
        (LLAMA3_8B, {"num_key_value_heads": 32}, "num_key_value_heads were 32"),
        (DEEPSEEK_V3, {"n_shared_experts": 0}, "shared"),
    ],
)
def test_a_wrong_size_is_named(model, wrong_size, words):
    wrong_flops = flops(model | wrong_size)
    assert words in explanation(wrong_flops, model)


def test_a_forgotten_gate_projection_is_named():
    tokens = 4096
    gate_weights = 32 * 4096 * 14336  # layers x hidden size x MLP size
    wrong_flops = flops(LLAMA3_8B) - 6 * tokens * gate_weights
    assert "not gated" in explanation(wrong_flops, LLAMA3_8B)


def test_an_ignored_causal_mask_is_named():
    assert "causal mask were ignored" in explanation(flops(LLAMA3_8B, "counted"), LLAMA3_8B)


def test_another_convention_is_named_if_no_single_switch_fits():
    assert 'convention were "counted"' in explanation(flops(QWEN3_30B, "counted"), QWEN3_30B)


def test_lora_counted_as_full_training_is_named():
    lora = {"rank": 8, "targets": ["q_proj", "v_proj"]}
    found = explanation(flops(LLAMA3_8B), LLAMA3_8B, lora=lora)
    assert "LoRA were billed as full training" in found


def test_a_division_by_a_parallel_size_is_named():
    found = explanation(flops(LLAMA3_8B) / 8, LLAMA3_8B, layout={"pp": 2, "vpp": 8})
    assert "divided by vpp (8)" in found


def test_ignored_packing_is_named():
    assert "one document" in explanation(flops(LLAMA3_8B), LLAMA3_8B, packs=[[96, 4000]])


@pytest.mark.parametrize("model", [LLAMA3_8B, QWEN3_30B, DEEPSEEK_V3])
def test_there_is_no_explanation_if_no_assumption_fits(model):
    for factor in (0.37, 0.81, 0.93, 0.999, 1.002, 1.07, 1.45):
        assert explanation(flops(model) * factor, model) is None
