"""The reference count against PyTorch's own FLOP counter, run on Transformers' models."""

import random

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoConfig, AutoModelForCausalLM

from pytest_perfparity import assert_parity
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.families import FAMILIES
from pytest_perfparity.training.flop_count import architecture_of, count_flops, count_terms
from pytest_perfparity.training.workload import read_workload

HYBRIDS = ("nemotron_h", "qwen3_next")
OTHER_NAMES = ("kimi_k2", "gemma3")  # of deepseek_v3 and gemma3_text
PLAIN = sorted(FAMILIES.keys() - {*HYBRIDS, *OTHER_NAMES})
SEEDS = range(5)


def small_model(family, rng):
    def size(low=3, high=40):
        return rng.randint(low, high)

    kv_heads = size(1, 3)
    heads = kv_heads * size(1, 3)
    model = {
        "model_type": family,
        "vocab_size": size(50, 99),
        "pad_token_id": 0,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    if family == "gpt2":
        return model | {
            "n_embd": heads * size(),
            "n_head": heads,
            "n_layer": size(1, 4),
            "n_inner": size(),
        }
    model |= {
        "hidden_size": 2 * heads * size(2, 6),
        "num_hidden_layers": size(2, 5),
        "intermediate_size": size(),
    }
    model |= {"num_attention_heads": heads, "num_key_value_heads": kv_heads}
    experts = {"num_experts_per_tok": size(1, 3), "moe_intermediate_size": size()}
    if family.startswith("deepseek"):
        latent = {
            key: 2 * size()
            for key in ("kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim")
        }
        latent |= {"q_lora_rank": rng.choice([None, size()]), "num_key_value_heads": heads}
        routing = {
            "n_routed_experts": size(4, 9),
            "n_shared_experts": size(1, 2),
            "n_group": 1,
            "topk_group": 1,
        }
        return model | latent | experts | routing | {"first_k_dense_replace": size(0, 2)}
    model |= {"head_dim": 8 * size(1, 4)}
    if family in ("mixtral", "gpt_oss"):
        model |= experts | {"num_local_experts": size(4, 9)}
    if family in ("qwen3_moe", "qwen3_next"):
        model |= experts | {
            "num_experts": size(4, 9),
            "decoder_sparse_step": size(1, 2),
            "mlp_only_layers": [size(0, 5)],
        }
    if family == "qwen3_next":
        model |= {
            "linear_num_key_heads": 2,
            "linear_num_value_heads": 2 * size(1, 2),
            "full_attention_interval": 2,
        }
        model |= {
            key: size()
            for key in (
                "linear_key_head_dim",
                "linear_value_head_dim",
                "shared_expert_intermediate_size",
            )
        }
    if family == "nemotron_h":
        del model["num_hidden_layers"]
        model |= experts | {
            "n_routed_experts": size(4, 9),
            "moe_shared_expert_intermediate_size": size(),
        }
        model |= {
            "hybrid_override_pattern": "".join(rng.sample("MM*-EE", 6)),
            "moe_latent_size": rng.choice([None, size()]),
        }
        model |= {
            "mamba_num_heads": 4,
            "mamba_head_dim": size(),
            "ssm_state_size": size(),
            "n_groups": 2,
            "chunk_size": 4,
        }
    return model


class Adapted(torch.nn.Module):
    def __init__(self, base, rank):
        super().__init__()
        self.base = base
        self.down = torch.nn.Linear(base.in_features, rank, bias=False)
        self.up = torch.nn.Linear(rank, base.out_features, bias=False)

    def forward(self, x):
        return self.base(x) + self.up(self.down(x))


def config_of(model):
    return AutoConfig.for_model(**model)


def pytorch_counts(workload, backward=True, device="meta"):
    """FLOPs by module. The counter misses fused attention and grouped experts, so neither is used."""
    with torch.device(device):
        network = AutoModelForCausalLM.from_config(
            config_of(workload.model),
            attn_implementation="eager",
            experts_implementation="batched_mm",
        )
        if workload.lora:
            network.requires_grad_(False)
            for parent in list(network.modules()):
                for name, child in list(parent.named_children()):
                    if name in workload.lora.targets:
                        setattr(parent, name, Adapted(child, workload.lora.rank))
        tokens = torch.zeros(workload.batch, workload.seq_len, dtype=torch.long)
        mask = (
            torch.zeros(workload.batch, 1, workload.seq_len, workload.seq_len)
            if device == "meta"
            else None
        )
    with FlopCounterMode(display=False) as counter:
        logits = network(input_ids=tokens, attention_mask=mask, use_cache=False).logits
        if backward:
            logits.sum().backward()
    return network, {
        module: sum(counts.values()) for module, counts in counter.get_flop_counts().items()
    }


def assert_counted_alike(model, **keys):
    workload = read_workload(Table(keys, "test"), model)
    _, counts = pytorch_counts(workload)
    # This Transformers builds the table of rotary angles as a product: a constant, and no part of training.
    rotary = sum(flops for module, flops in counts.items() if module.endswith("rotary_emb"))
    assert count_flops(workload, CONVENTIONS["counted"]) == counts["Global"] - rotary


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", PLAIN)
def test_random_small_shapes(family, seed):
    rng = random.Random(f"{family}{seed}")
    assert_counted_alike(
        small_model(family, rng), batch=rng.randint(1, 3), seq_len=rng.randint(5, 30)
    )


@pytest.mark.parametrize("family", PLAIN)
def test_full_size_with_every_default_left_out(family):
    required = {"num_experts_per_tok": 6} if family == "deepseek_v2" else {}
    assert_counted_alike({"model_type": family, **required}, batch=2, seq_len=1024)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", ["llama", "qwen3_moe", "deepseek_v3"])
def test_lora_on_random_targets(family, seed):
    rng = random.Random(f"lora{family}{seed}")
    attention = (
        ["kv_a_proj_with_mqa", "kv_b_proj"]
        if family == "deepseek_v3"
        else ["q_proj", "k_proj", "v_proj"]
    )
    targets = [
        rng.choice([*attention, "o_proj"]),
        *rng.sample(["gate_proj", "up_proj", "down_proj"], rng.randint(0, 2)),
    ]
    assert_counted_alike(
        small_model(family, rng), batch=2, seq_len=9, lora={"rank": 3, "targets": targets}
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", HYBRIDS)
def test_the_projections_of_hybrids(family, seed):
    """What a scan or the delta rule costs depends on the kernel, so those two terms are convention."""
    workload = read_workload(
        Table({"batch": 2, "seq_len": 8}, "test"), small_model(family, random.Random(seed))
    )
    network, counts = pytorch_counts(workload, backward=False, device="cpu")
    total, prefix = counts["Global"], type(network).__name__
    for name, module in network.named_modules(prefix=prefix):
        if type(module).__name__.endswith(("Mamba2Mixer", "GatedDeltaNet", "RotaryEmbedding")):
            linears = [
                child
                for child, layer in module.named_children()
                if isinstance(layer, torch.nn.Linear)
            ]
            total -= counts.get(name, 0) - sum(counts[f"{name}.{child}"] for child in linears)
    terms = count_terms(workload, CONVENTIONS["counted"])
    assert (
        sum(flops for term, flops in terms.items() if term not in ("mamba scan", "delta rule"))
        == 3 * total
    )


@pytest.mark.parametrize("family", [*HYBRIDS, "gemma3", *sorted(set(PLAIN) - {"deepseek_v2"})])
def test_defaults_and_saved_configs_describe_the_same_model(family):
    assert architecture_of({"model_type": family}) == architecture_of(
        config_of({"model_type": family}).to_dict()
    )


@pytest.mark.parametrize(
    "make",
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
def test_torch_and_hugging_face_values_are_captured(make):
    assert_parity([make(0)], [make(0)])
    with pytest.raises(AssertionError, match="1 difference"):
        assert_parity([make(0)], [make(1)])
