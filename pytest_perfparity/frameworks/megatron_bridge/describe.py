"""A `ConfigContainer` as a Hugging Face model and a workload, for a flops suite with `from_recipes`."""

from dataclasses import asdict
from functools import partial
from typing import Any

from pytest_perfparity.frameworks.megatron_bridge.container import (
    gpus_in_name,
    layout_of,
    optional,
    required,
)

_MEGATRON_LORA_TARGETS = ("linear_qkv", "linear_proj", "linear_fc1", "linear_fc2")


class _Unknown(Exception):
    """The model has a part that none of the reference's architectures has."""


def describe(case: Any) -> dict[str, Any]:
    """The language model and workload of `case.config`. Without a {gpus} in the name, DP is 1."""
    config = case.config
    layout = layout_of(config, gpus_in_name(case) if case.fields.get("gpus") else 1)
    batch, micro_batch = (
        required(config, "train.global_batch_size"),
        optional(config, "train.micro_batch_size", 1),
    )
    workload = {
        "model": _model(required(config, "model"), optional(config, "tokenizer.vocab_size")),
        "batch": batch,
        "seq_len": required(config, "model.seq_length"),
        "mtp": optional(config, "model.mtp_num_layers", 0),
        "layout": asdict(layout),
        "micro_batch": micro_batch,
        "gpu": case.fields.get("gpu"),
        "precision": case.fields.get("precision"),
    }
    if batch and batch % (layout.dp * micro_batch):
        # The rule `batch_divides` reports that. The count is the same on one replica.
        workload |= {"layout": asdict(layout) | {"dp": 1}, "micro_batch": 1}
    if rank := optional(config, "peft.dim"):
        workload["lora"] = {
            "rank": rank,
            "targets": list(optional(config, "peft.target_modules", _MEGATRON_LORA_TARGETS)),
        }
    return workload


def _model(model: Any, tokenizer_vocab: int | None) -> dict[str, Any]:
    """Providers are told apart by what they contain, so the `model_type` is that of an equal architecture."""
    get = partial(optional, model)
    hidden, heads = required(model, "hidden_size"), required(model, "num_attention_heads")
    sizes = {
        "hidden_size": hidden,
        "num_hidden_layers": get("num_layers"),
        "num_attention_heads": heads,
        "num_key_value_heads": get("num_query_groups", heads),
        "head_dim": get("kv_channels", hidden // heads),
        "intermediate_size": get("ffn_hidden_size", 4 * hidden),
        "vocab_size": get("vocab_size", tokenizer_vocab),
        "make_vocab_size_divisible_by": get("make_vocab_size_divisible_by"),
    }
    if get("num_moe_experts"):
        sizes["num_experts"], sizes["num_experts_per_tok"] = (
            get("num_moe_experts"),
            get("moe_router_topk"),
        )
        sizes["moe_intermediate_size"] = get("moe_ffn_hidden_size", sizes["intermediate_size"])
    try:
        if sizes["vocab_size"] is None:
            raise _Unknown("a vocabulary that only its tokenizer knows")
        sizes |= _architecture(get, sizes)
    except _Unknown as part:
        sizes["model_type"] = f"{type(model).__name__} with {part}"
    return {key: value for key, value in sizes.items() if value is not None or key == "q_lora_rank"}


def _architecture(get: Any, sizes: dict[str, Any]) -> dict[str, Any]:
    variant, shared = (
        get("experimental_attention_variant"),
        get("moe_shared_expert_intermediate_size", 0),
    )
    if variant not in (None, "gated_delta_net"):
        raise _Unknown(f"{variant} attention")
    if get("layernorm_across_heads") is not None or get("num_joint_layers") is not None:
        raise _Unknown("diffusion blocks")
    if pattern := get("hybrid_layer_pattern") or get("hybrid_override_pattern"):
        return _hybrid(get, pattern)
    is_sparse = "num_experts" in sizes
    layers = range(sizes["num_hidden_layers"])
    every = get("moe_layer_freq", 1)
    dense = [
        n
        for n in layers
        if not is_sparse or (n % every if isinstance(every, int) else not every[n])
    ]
    if get("moe_latent_size") or (is_sparse and not get("gated_linear_unit")):
        raise _Unknown("latent or ungated experts")
    if variant:
        return _delta_net(get, layers, dense)
    if get("attention_output_gate"):
        raise _Unknown("gated attention")
    if get("multi_latent_attention"):
        return _latent(get, sizes, dense)
    if shared:
        raise _Unknown("shared experts beside plain attention")
    if get("window_size"):
        return _windowed(get, sizes, dense)
    if is_sparse:
        return {"model_type": "qwen3_moe", "mlp_only_layers": dense}
    return (
        {"model_type": "llama"}
        if get("gated_linear_unit")
        else {"model_type": "gpt2", "n_inner": sizes["intermediate_size"]}
    )


def _marked(setting: Any, layers: range) -> list[bool]:
    """Megatron marks layers by a list, or by N for "all but each Nth", or by nothing for all."""
    if isinstance(setting, int):
        return [(layer + 1) % setting != 0 for layer in layers]
    return [setting is None or bool(setting[layer]) for layer in layers]


def _hybrid(get: Any, pattern: str) -> dict[str, Any]:
    if get("gated_linear_unit"):
        raise _Unknown("gated MLPs in a hybrid")
    main, *mtp = pattern.replace("|", "").split("/")
    head_size = get("mamba_head_dim", 64)
    return {
        "model_type": "nemotron_h",
        "hybrid_override_pattern": main,
        "mtp_hybrid_override_pattern": mtp[0] if mtp else get("mtp_hybrid_override_pattern"),
        "mamba_num_heads": get("mamba_num_heads", 2 * get("hidden_size") // head_size),
        "mamba_head_dim": head_size,
        "ssm_state_size": get("mamba_state_dim", 128),
        "n_groups": get("mamba_num_groups", 8),
        "moe_shared_expert_intermediate_size": get("moe_shared_expert_intermediate_size", 0),
        "moe_latent_size": get("moe_latent_size"),
    }


def _delta_net(get: Any, layers: range, dense: list[int]) -> dict[str, Any]:
    if not get("attention_output_gate"):
        raise _Unknown("a delta net beside ungated attention")
    keys = ("num_key_heads", "num_value_heads", "key_head_dim", "value_head_dim", "conv_kernel_dim")
    linear = _marked(get("linear_attention_freq"), layers)
    return {f"linear_{key}": get(f"linear_{key}") for key in keys} | {
        "model_type": "qwen3_next",
        "layer_types": [
            "linear_attention" if is_linear else "full_attention" for is_linear in linear
        ],
        "shared_expert_intermediate_size": get("moe_shared_expert_intermediate_size", 0),
        "mlp_only_layers": dense,
    }


def _latent(get: Any, sizes: dict[str, Any], dense: list[int]) -> dict[str, Any]:
    shared, rest = divmod(
        get("moe_shared_expert_intermediate_size", 0), sizes.get("moe_intermediate_size", 1)
    )
    if rest or dense != list(range(len(dense))):
        raise _Unknown("MLA and an irregular mixture of experts")
    return {
        "model_type": "deepseek_v3",
        "q_lora_rank": get("q_lora_rank"),
        "kv_lora_rank": get("kv_lora_rank"),
        "qk_nope_head_dim": get("qk_head_dim"),
        "qk_rope_head_dim": get("qk_pos_emb_head_dim"),
        "v_head_dim": get("v_head_dim"),
        "n_shared_experts": shared,
        "first_k_dense_replace": len(dense),
    }


def _windowed(get: Any, sizes: dict[str, Any], dense: list[int]) -> dict[str, Any]:
    layers, window = range(sizes["num_hidden_layers"]), get("window_size")
    if not get("gated_linear_unit") or 0 < len(dense) < len(layers):
        raise _Unknown("a window beside ungated or mixed MLPs")
    sliding = _marked(get("window_attn_skip_freq"), layers)
    family = (
        {"model_type": "mistral"}
        if dense
        else {"model_type": "gpt_oss", "intermediate_size": sizes["moe_intermediate_size"]}
    )
    return family | {
        # A pair counts the tokens to the left and right, without the token itself.
        "sliding_window": window if isinstance(window, int) else sum(window) + 1,
        "layer_types": ["sliding_attention" if slides else "full_attention" for slides in sliding],
    }
