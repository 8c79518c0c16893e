"""The tokens that the name rule finds in a name."""

import pytest

from pytest_perfparity.training.rules.names import claims_in


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("mixtral_tp1pp4ep8vpp8", [("tp", 1), ("pp", 4), ("ep", 8), ("vpp", 8)]),
        ("grpo-8B-4n8g-fsdp2tp4sp", [("gpus", 32), ("tp", 4)]),
        ("llama3_8b_64gpu_h100_FP8cs_lora", [("gpus", 64), ("precision", "fp8"), ("lora", True)]),
        ("a_nvfp4_etp2", [("precision", "fp4"), ("etp", 2)]),
        ("topp0.9-mtp2-deepep2-step100-ep8k-tp0.5-explorative", []),
        ("no_fp8-without-lora", []),
        ("h100gpu-1.5gpu", []),
    ],
)
def test_claims(name, claims):
    assert [(claim.key, claim.value) for claim in claims_in(name)] == claims


def test_a_token_may_be_glued_to_a_known_word():
    assert claims_in("megatrontp2") == []
    assert [claim.token for claim in claims_in("megatrontp2", glued_to=["megatron"])] == ["tp2"]
