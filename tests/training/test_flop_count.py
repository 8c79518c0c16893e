import pytest
from models import DEEPSEEK_V3, GPT_OSS_20B, LLAMA3_8B, NEMOTRON_H_8B, QWEN3_30B, workload

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.explain import explain
from pytest_perfparity.training.flop_count import count_flops, count_terms
from pytest_perfparity.training.hf_config import Uncountable

QV_LORA = {"rank": 8, "targets": ["q_proj", "v_proj"]}


def flops(model, convention="nemo-rl", **keys):
    return count_flops(workload(model, **keys), CONVENTIONS[convention])


# "counted" is from PyTorch's FlopCounterMode; the others are from each framework's own calculator.
@pytest.mark.parametrize(
    ("model", "keys", "convention", "expected"),
    [
        (LLAMA3_8B, {"seq_len": 8192}, "counted", 474422087516160),
        (LLAMA3_8B, {"lora": QV_LORA}, "counted", 149084220424192),
        (LLAMA3_8B, {"batch": 3, "seq_len": 1000}, "nemo-rl", 137443147776000),
        (QWEN3_30B, {}, "counted", 114334176903168),
        (QWEN3_30B, {}, "maxtext", 94542967603200),
        (DEEPSEEK_V3, {}, "counted", 1151599380529152),
        (DEEPSEEK_V3, {}, "nemo-rl", 1023227103019008),
        (DEEPSEEK_V3, {}, "megatron-lm", 1023230173249536),
        (GPT_OSS_20B, {}, "megatron-bridge", 93847019323392),
        (GPT_OSS_20B, {}, "maxtext", 93901339754496),
        ({"model_type": "gpt2"}, {"seq_len": 1024}, "counted", 874944921600),
        (NEMOTRON_H_8B, {"seq_len": 8192}, "megatron-lm", 382630046466048),
        ({"model_type": "qwen3_next"}, {"seq_len": 512}, "megatron-bridge", 11101550936064),
    ],
)
def test_counts_made_elsewhere_are_reproduced_to_the_integer(model, keys, convention, expected):
    assert flops(model, convention, **keys) == expected


def test_a_published_throughput_follows_from_its_token_rate():
    # Megatron-Bridge's docs/performance-summary.md at 067f987d: DeepSeek-V3 on GB300, 6288 tokens/s per GPU.
    assert flops(DEEPSEEK_V3, "megatron-bridge", mtp=1) / 4096 * 6288 / 1e12 == pytest.approx(
        1635, rel=1e-3
    )


def test_a_multimodal_config_counts_as_its_language_model():
    text = {"hidden_size": 2560, "num_hidden_layers": 34, "sliding_window": 1024}
    published = {
        "model_type": "gemma3",
        "text_config": text,
        "vision_config": {"hidden_size": 1152},
        "eos": [1],
    }
    assert flops(published, "maxtext") == flops({"model_type": "gemma3_text", **text}, "maxtext")


def test_each_packed_document_has_a_window_of_its_own():
    parts = sum(
        flops(GPT_OSS_20B, "megatron-bridge", seq_len=length) for length in (100, 3000, 128)
    )
    assert flops(GPT_OSS_20B, "megatron-bridge", packs=[[100, 3000], [128]]) == parts


def test_the_vocabulary_is_padded_only_where_model_and_convention_say_so():
    def vocabulary(model, convention):
        logits = count_terms(workload(model, layout={"tp": 4}), CONVENTIONS[convention])["logits"]
        return logits // (6 * 4096 * 4096)

    padded = LLAMA3_8B | {"make_vocab_size_divisible_by": 128}
    assert vocabulary(padded, "megatron-lm") == 128512
    assert vocabulary(padded, "maxtext") == vocabulary(LLAMA3_8B, "megatron-lm") == 128256


@pytest.mark.parametrize(
    ("model", "keys", "name"),
    [
        ({"model_type": "novel_net"}, {}, "novel_net"),
        ({"model_type": "llama", "text_config": {"model_type": "llama4_text"}}, {}, "llama4_text"),
        (
            {"model_type": "gemma2", "num_hidden_layers": 1, "layer_types": ["chunked"]},
            {},
            "chunked",
        ),
        (LLAMA3_8B, {"lora": {"rank": 8, "targets": ["q_proj", "wq"]}}, "wq"),
    ],
)
def test_what_is_unknown_is_named_and_never_guessed(model, keys, name):
    with pytest.raises(Uncountable, match=name):
        flops(model, **keys)


@pytest.mark.parametrize("value", ["4096", 0, -1, 4096.5, True, None])
def test_a_bad_size_is_refused_by_key(value):
    with pytest.raises(UserError, match="hidden_size"):
        flops(LLAMA3_8B | {"hidden_size": value})


@pytest.mark.parametrize(
    ("model", "keys", "wrong", "words"),
    [
        (
            QWEN3_30B,
            {},
            lambda: flops(QWEN3_30B | {"num_experts_per_tok": 1}),
            "num_experts_per_tok were 1",
        ),
        (
            QWEN3_30B,
            {},
            lambda: flops(QWEN3_30B | {"num_experts_per_tok": 6}),
            "num_experts_per_tok were 6",
        ),
        (QWEN3_30B, {}, lambda: flops(QWEN3_30B | {"head_dim": None}), "head_dim were 64"),
        (
            LLAMA3_8B,
            {},
            lambda: flops(LLAMA3_8B | {"num_key_value_heads": 32}),
            "num_key_value_heads were 32",
        ),
        (DEEPSEEK_V3, {}, lambda: flops(DEEPSEEK_V3 | {"n_shared_experts": 0}), "shared"),
        (LLAMA3_8B, {}, lambda: flops(LLAMA3_8B) - 6 * 4096 * 32 * 4096 * 14336, "not gated"),
        (LLAMA3_8B, {}, lambda: flops(LLAMA3_8B, "counted"), "causal mask were ignored"),
        (
            LLAMA3_8B,
            {"lora": QV_LORA},
            lambda: flops(LLAMA3_8B),
            "LoRA were billed as full training",
        ),
        (
            LLAMA3_8B,
            {"layout": {"pp": 2, "vpp": 8}},
            lambda: flops(LLAMA3_8B) / 8,
            "divided by vpp (8)",
        ),
        (LLAMA3_8B, {"packs": [[96, 4000]]}, lambda: flops(LLAMA3_8B), "one document"),
        (QWEN3_30B, {}, lambda: flops(QWEN3_30B, "counted"), 'convention were "counted"'),
    ],
)
def test_one_wrong_assumption_is_named(model, keys, wrong, words):
    assert words in explain(
        float(wrong()), workload(model, **keys), CONVENTIONS["nemo-rl"], CONVENTIONS
    )


@pytest.mark.parametrize("model", [LLAMA3_8B, QWEN3_30B, DEEPSEEK_V3])
def test_nothing_is_said_where_nothing_fits(model):
    for factor in (0.37, 0.81, 0.93, 0.999, 1.002, 1.07, 1.45):
        assert (
            explain(flops(model) * factor, workload(model), CONVENTIONS["nemo-rl"], CONVENTIONS)
            is None
        )
