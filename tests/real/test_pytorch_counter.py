"""Compares the reference count with PyTorch's own FLOP counter, run on Transformers' models."""

import random

import pytest
import torch
from models import workload
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoConfig, AutoModelForCausalLM

from pytest_perfparity import assert_parity
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.architecture import architecture_of
from pytest_perfparity.training.families import FAMILIES
from pytest_perfparity.training.flop_count import count_flops, count_terms

HYBRIDS = ("nemotron_h", "qwen3_next")
ALIASES = ("kimi_k2", "gemma3")  # These are the same as deepseek_v3 and gemma3_text.
TRANSFORMERS = sorted(FAMILIES.keys() - {*HYBRIDS, *ALIASES})
SEEDS = range(5)


def random_size(rng):
    return rng.randint(3, 40)


def small_model(family, rng):
    """Return a Hugging Face config of this family, with small random sizes."""
    kv_heads = rng.randint(1, 3)
    heads = kv_heads * rng.randint(1, 3)
    model = {
        "model_type": family,
        "vocab_size": rng.randint(50, 99),
        "pad_token_id": 0,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    if family == "gpt2":
        return model | {
            "n_embd": heads * random_size(rng),
            "n_head": heads,
            "n_layer": rng.randint(1, 4),
            "n_inner": random_size(rng),
        }

    model |= {
        "hidden_size": 2 * heads * rng.randint(2, 6),
        "num_hidden_layers": rng.randint(2, 5),
        "intermediate_size": random_size(rng),
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
    }
    experts = {"num_experts_per_tok": rng.randint(1, 3), "moe_intermediate_size": random_size(rng)}
    if family.startswith("deepseek"):
        return model | experts | deepseek_keys(rng, heads)

    model["head_dim"] = 8 * rng.randint(1, 4)
    if family in ("mixtral", "gpt_oss"):
        return model | experts | {"num_local_experts": rng.randint(4, 9)}
    if family == "qwen3_moe":
        return model | experts | qwen_moe_keys(rng)
    if family == "qwen3_next":
        return model | experts | qwen_moe_keys(rng) | qwen3_next_keys(rng)
    if family == "nemotron_h":
        del model["num_hidden_layers"]  # The pattern implies it.
        return model | experts | nemotron_h_keys(rng)
    return model


def deepseek_keys(rng, heads):
    return {
        "kv_lora_rank": 2 * random_size(rng),
        "qk_nope_head_dim": 2 * random_size(rng),
        "qk_rope_head_dim": 2 * random_size(rng),
        "v_head_dim": 2 * random_size(rng),
        "q_lora_rank": rng.choice([None, random_size(rng)]),
        "num_key_value_heads": heads,
        "n_routed_experts": rng.randint(4, 9),
        "n_shared_experts": rng.randint(1, 2),
        "n_group": 1,
        "topk_group": 1,
        "first_k_dense_replace": rng.randint(0, 2),
    }


def qwen_moe_keys(rng):
    return {
        "num_experts": rng.randint(4, 9),
        "decoder_sparse_step": rng.randint(1, 2),
        "mlp_only_layers": [rng.randint(0, 5)],
    }


def qwen3_next_keys(rng):
    return {
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2 * rng.randint(1, 2),
        "full_attention_interval": 2,
        "linear_key_head_dim": random_size(rng),
        "linear_value_head_dim": random_size(rng),
        "shared_expert_intermediate_size": random_size(rng),
    }


def nemotron_h_keys(rng):
    return {
        "n_routed_experts": rng.randint(4, 9),
        "moe_shared_expert_intermediate_size": random_size(rng),
        "hybrid_override_pattern": "".join(rng.sample("MM*-EE", 6)),
        "moe_latent_size": rng.choice([None, random_size(rng)]),
        "mamba_num_heads": 4,
        "mamba_head_dim": random_size(rng),
        "ssm_state_size": random_size(rng),
        "n_groups": 2,
        "chunk_size": 4,
    }


class LoraLinear(torch.nn.Module):
    """A linear layer with a LoRA adapter."""

    def __init__(self, base, rank):
        super().__init__()
        self.base = base
        self.down = torch.nn.Linear(base.in_features, rank, bias=False)
        self.up = torch.nn.Linear(rank, base.out_features, bias=False)

    def forward(self, x):
        return self.base(x) + self.up(self.down(x))


def apply_lora(network, lora):
    network.requires_grad_(False)
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if name in lora.targets:
                setattr(parent, name, LoraLinear(child, lora.rank))


def config_of(model):
    return AutoConfig.for_model(**model)


def run_pytorch_counter(step, backward=True, device="meta"):
    """Run one step of the workload. Return the network, and the FLOPs by module name."""
    with torch.device(device):
        # The counter misses fused attention and grouped experts, so neither is used.
        network = AutoModelForCausalLM.from_config(
            config_of(step.model),
            attn_implementation="eager",
            experts_implementation="batched_mm",
        )
        if step.lora:
            apply_lora(network, step.lora)
        tokens = torch.zeros(step.batch, step.seq_len, dtype=torch.long)
        mask = None
        if device == "meta":
            mask = torch.zeros(step.batch, 1, step.seq_len, step.seq_len)

    with FlopCounterMode(display=False) as counter:
        logits = network(input_ids=tokens, attention_mask=mask, use_cache=False).logits
        if backward:
            logits.sum().backward()

    flops_by_module = {}
    for module, flops_by_operator in counter.get_flop_counts().items():
        flops_by_module[module] = sum(flops_by_operator.values())
    return network, flops_by_module


def assert_reference_matches_pytorch(model, **keys):
    step = workload(model, **keys)
    _, flops_by_module = run_pytorch_counter(step)
    expected = flops_by_module["Global"]
    # Transformers builds the table of rotary angles with a matrix product. That table is a
    # constant, and not part of training.
    for module, flops in flops_by_module.items():
        if module.endswith("rotary_emb"):
            expected -= flops
    assert count_flops(step, CONVENTIONS["counted"]) == expected


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", TRANSFORMERS)
def test_random_small_shapes(family, seed):
    rng = random.Random(f"{family}{seed}")
    model = small_model(family, rng)
    assert_reference_matches_pytorch(model, batch=rng.randint(1, 3), seq_len=rng.randint(5, 30))


@pytest.mark.parametrize("family", TRANSFORMERS)
def test_full_size_with_every_default_left_out(family):
    model = {"model_type": family}
    if family == "deepseek_v2":
        model["num_experts_per_tok"] = 6  # This key has no default.
    assert_reference_matches_pytorch(model, batch=2, seq_len=1024)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", ["llama", "qwen3_moe", "deepseek_v3"])
def test_lora_on_random_targets(family, seed):
    rng = random.Random(f"lora{family}{seed}")
    attention_projections = ["q_proj", "k_proj", "v_proj", "o_proj"]
    if family == "deepseek_v3":
        attention_projections = ["kv_a_proj_with_mqa", "kv_b_proj", "o_proj"]
    attention_target = rng.choice(attention_projections)
    mlp_targets = rng.sample(["gate_proj", "up_proj", "down_proj"], rng.randint(0, 2))
    lora = {"rank": 3, "targets": [attention_target, *mlp_targets]}
    assert_reference_matches_pytorch(small_model(family, rng), batch=2, seq_len=9, lora=lora)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", HYBRIDS)
def test_the_projections_of_hybrids(family, seed):
    """The cost of a scan or of the delta rule depends on the kernel, so neither is compared."""
    step = workload(small_model(family, random.Random(seed)), batch=2, seq_len=8)
    network, flops_by_module = run_pytorch_counter(step, backward=False, device="cpu")

    # Of these modules, keep only the linear layers.
    excluded_classes = ("Mamba2Mixer", "GatedDeltaNet", "RotaryEmbedding")
    forward_flops = flops_by_module["Global"]
    for name, module in network.named_modules(prefix=type(network).__name__):
        if not type(module).__name__.endswith(excluded_classes):
            continue
        forward_flops -= flops_by_module.get(name, 0)
        for child_name, child in module.named_children():
            if isinstance(child, torch.nn.Linear):
                forward_flops += flops_by_module[f"{name}.{child_name}"]

    terms = count_terms(step, CONVENTIONS["counted"])
    terms.pop("mamba scan", None)
    terms.pop("delta rule", None)
    assert sum(terms.values()) == 3 * forward_flops


@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"deepseek_v2", "kimi_k2"}))
def test_defaults_and_saved_configs_give_the_same_architecture(family):
    minimal = {"model_type": family}
    saved = config_of(minimal).to_dict()
    assert architecture_of(minimal) == architecture_of(saved)


@pytest.mark.parametrize(
    "make_value",
    [
        lambda n: (torch.bfloat16, torch.float16)[n],
        lambda n: torch.tensor([1.0, n], dtype=torch.bfloat16),
        lambda n: (torch.arange(9999) == 5000) * n,
        lambda n: torch.device("cuda", n),
        lambda n: torch.Size([n]),
        lambda n: (torch.nn.functional.gelu, torch.nn.functional.silu)[n],
        lambda n: (torch.relu, torch.tanh)[n],
        lambda n: torch.nn.GELU(("none", "tanh")[n]),
        lambda n: config_of({"model_type": "llama", "undeclared": n}),
    ],
)
def test_torch_and_hugging_face_values_are_captured(make_value):
    assert_parity([make_value(0)], [make_value(0)])
    with pytest.raises(AssertionError, match="1 difference"):
        assert_parity([make_value(0)], [make_value(1)])
