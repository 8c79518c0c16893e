"""The architectures that the reference can count: for each, its layers and Transformers' defaults.

To add one, write a function from sizes to layers, and list it in FAMILIES.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.training.blocks import (
    Attention,
    Experts,
    GatedDeltaNet,
    LatentAttention,
    Layer,
    Mamba2,
    Mlp,
)
from pytest_perfparity.training.hf_config import HfConfig, Uncountable


@dataclass(frozen=True)
class Family:
    layers: Callable[[HfConfig], list[Layer]]
    defaults: Mapping[str, Any]
    #: One multi-token prediction layer. By default, a copy of the last layer.
    mtp_layer: Callable[[HfConfig], Layer] | None = None


def _attention(sizes: HfConfig, sliding: bool = False) -> Attention:
    heads = sizes["num_attention_heads"]
    return Attention(
        heads,
        kv_heads=sizes.optional("num_key_value_heads") or heads,
        head_size=sizes.optional("head_dim") or sizes["hidden_size"] // heads,
        window=sizes.optional("sliding_window") if sliding else None,
    )


def _attention_layers(sizes: HfConfig, slides: Callable[[int], bool]) -> list[Attention]:
    """Each layer's attention: as `layer_types` lists it, or else by the family's rule."""
    sliding = sizes.layers_of_type("sliding_attention") or map(slides, sizes.layers())
    return [_attention(sizes, layer_slides) for layer_slides in sliding]


def _mlp(sizes: HfConfig) -> Mlp:
    return Mlp(sizes["intermediate_size"])


def _experts(sizes: HfConfig, size_key: str) -> Experts:
    return Experts(sizes["num_experts"], sizes["num_experts_per_tok"], sizes[size_key])


def llama(sizes: HfConfig) -> list[Layer]:
    return [(_attention(sizes), _mlp(sizes)) for _ in sizes.layers()]


def mistral(sizes: HfConfig) -> list[Layer]:
    return [(attention, _mlp(sizes)) for attention in _attention_layers(sizes, lambda _: True)]


def mixtral(sizes: HfConfig) -> list[Layer]:
    return [
        (_attention(sizes, sliding=True), _experts(sizes, "intermediate_size"))
        for _ in sizes.layers()
    ]


def gpt2(sizes: HfConfig) -> list[Layer]:
    if sizes.get("add_cross_attention"):
        raise Uncountable("the reference cannot count GPT-2 with cross-attention")
    mlp = Mlp(sizes.optional("n_inner") or 4 * sizes["hidden_size"], gated=False)
    return [(_attention(sizes), mlp) for _ in sizes.layers()]


def gpt_oss(sizes: HfConfig) -> list[Layer]:
    experts = _experts(sizes, "intermediate_size")
    return [
        (attention, experts) for attention in _attention_layers(sizes, lambda layer: layer % 2 == 0)
    ]


def gemma(sizes: HfConfig) -> list[Layer]:
    if sizes.get("use_bidirectional_attention"):
        raise Uncountable("the reference cannot count Gemma with bidirectional attention")
    attentions = _attention_layers(
        sizes, lambda layer: (layer + 1) % sizes["sliding_window_pattern"] != 0
    )
    return [(attention, _mlp(sizes)) for attention in attentions]


def qwen(sizes: HfConfig) -> list[Layer]:
    attentions = _attention_layers(
        sizes, lambda layer: layer >= (sizes.optional("max_window_layers") or 0)
    )
    if not sizes.get("use_sliding_window"):
        attentions = [replace(attention, window=None) for attention in attentions]
    return [(attention, _mlp(sizes)) for attention in attentions]


def _qwen_feed_forward(sizes: HfConfig, layer: int, shared_size: int = 0) -> Mlp | Experts:
    is_dense = (
        layer in (sizes.get("mlp_only_layers") or ()) or (layer + 1) % sizes["decoder_sparse_step"]
    )
    if is_dense or not sizes.optional("num_experts"):
        return _mlp(sizes)
    return replace(
        _experts(sizes, "moe_intermediate_size"), shared_size=shared_size, scales_shared=True
    )


def qwen3_moe(sizes: HfConfig) -> list[Layer]:
    attention = _attention(sizes, sliding=bool(sizes.get("use_sliding_window")))
    return [(attention, _qwen_feed_forward(sizes, layer)) for layer in sizes.layers()]


def qwen3_next(sizes: HfConfig) -> list[Layer]:
    attention = replace(_attention(sizes), gated=True)
    delta_net = GatedDeltaNet(
        key_heads=sizes["linear_num_key_heads"],
        value_heads=sizes["linear_num_value_heads"],
        key_size=sizes["linear_key_head_dim"],
        value_size=sizes["linear_value_head_dim"],
        kernel=sizes["linear_conv_kernel_dim"],
    )
    linear = sizes.layers_of_type("linear_attention") or [
        (layer + 1) % sizes["full_attention_interval"] != 0 for layer in sizes.layers()
    ]
    shared_size = sizes.optional("shared_expert_intermediate_size") or 0
    return [
        (delta_net if linear[layer] else attention, _qwen_feed_forward(sizes, layer, shared_size))
        for layer in sizes.layers()
    ]


def deepseek(sizes: HfConfig) -> list[Layer]:
    attention = LatentAttention(
        heads=sizes["num_attention_heads"],
        query_rank=sizes.optional("q_lora_rank"),
        kv_rank=sizes["kv_lora_rank"],
        nope_size=sizes["qk_nope_head_dim"],
        rope_size=sizes["qk_rope_head_dim"],
        value_size=sizes["v_head_dim"],
    )
    routed = _experts(sizes, "moe_intermediate_size")
    experts = replace(routed, shared_size=routed.size * (sizes.optional("n_shared_experts") or 0))
    first_sparse, every = (
        sizes.optional("first_k_dense_replace") or 0,
        sizes.optional("moe_layer_freq") or 1,
    )
    return [
        (attention, experts if layer >= first_sparse and layer % every == 0 else _mlp(sizes))
        for layer in sizes.layers()
    ]


def _nemotron_blocks(sizes: HfConfig, pattern: object) -> Layer:
    attention = _attention(sizes, sliding=True)
    mlp = Mlp(sizes["intermediate_size"], gated=False)
    mamba = Mamba2(
        sizes["mamba_num_heads"],
        sizes["mamba_head_dim"],
        sizes["ssm_state_size"],
        sizes["n_groups"],
    )
    experts = replace(
        _experts(sizes, "moe_intermediate_size"),
        shared_size=sizes.optional("moe_shared_expert_intermediate_size") or 0,
        gated=False,
        latent=sizes.optional("moe_latent_size"),
    )
    by_name = (
        (("M", "mamba", "linear_attention"), mamba),
        (("*", "attention", "full_attention"), attention),
        (("-", "mlp"), mlp),
        (("E", "moe"), experts),
    )
    if not pattern or not isinstance(pattern, str | list | tuple):
        raise UserError('model: hybrid_override_pattern must list the layers, such as "M-M*-"')
    blocks = []
    for kind in pattern:
        found = [block for names, block in by_name if kind in names]
        if not found:
            raise Uncountable(f"the reference cannot count a Nemotron-H layer of type {kind!r}")
        blocks += found
    return tuple(blocks)


def nemotron_h(sizes: HfConfig) -> list[Layer]:
    pattern = sizes.get("layers_block_type") or sizes.get("hybrid_override_pattern")
    return [(block,) for block in _nemotron_blocks(sizes, pattern)]


def _nemotron_mtp(sizes: HfConfig) -> Layer:
    return _nemotron_blocks(
        sizes, sizes.get("mtp_layers_block_type") or sizes.get("mtp_hybrid_override_pattern")
    )


def _defaults(
    layers: int, hidden: int, mlp: int, heads: int, kv_heads: int | None, vocab: int, **more: Any
) -> Any:
    sizes = {
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "intermediate_size": mlp,
        "vocab_size": vocab,
    }
    return sizes | {"num_attention_heads": heads, "num_key_value_heads": kv_heads} | more


# fmt: off
_QWEN = _defaults(32, 4096, 22016, 32, 32, 151936, sliding_window=4096, max_window_layers=28)
_GEMMA = _defaults(26, 2304, 9216, 8, 4, 256000, head_dim=256, sliding_window=4096, sliding_window_pattern=2)
_GEMMA3 = Family(gemma, _GEMMA | {"vocab_size": 262208, "sliding_window_pattern": 6})
_MLA = {"q_lora_rank": 1536, "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
_DEEPSEEK_V3 = Family(deepseek, _defaults(
    61, 7168, 18432, 128, 128, 129280, **_MLA,
    num_experts=256, num_experts_per_tok=8, moe_intermediate_size=2048, n_shared_experts=1, first_k_dense_replace=3,
))

#: By `model_type`. The defaults are those of Transformers 5.12, which `make real` checks.
FAMILIES: Mapping[str, Family] = MappingProxyType({
    "llama": Family(llama, _defaults(32, 4096, 11008, 32, None, 32000)),
    "mistral": Family(mistral, _defaults(32, 4096, 14336, 32, 8, 32000, sliding_window=4096)),
    "mixtral": Family(mixtral, _defaults(32, 4096, 14336, 32, 8, 32000, num_experts=8, num_experts_per_tok=2)),
    "gpt2": Family(gpt2, _defaults(12, 768, 3072, 12, None, 50257)),
    "gpt_oss": Family(gpt_oss, _defaults(
        36, 2880, 2880, 64, 8, 201088, head_dim=64, sliding_window=128, num_experts=128, num_experts_per_tok=4,
    )),
    "gemma2": Family(gemma, _GEMMA),
    "gemma3": _GEMMA3,
    "gemma3_text": _GEMMA3,
    "qwen2": Family(qwen, _QWEN),
    "qwen3": Family(qwen, _QWEN | {"head_dim": 128}),
    "qwen3_moe": Family(qwen3_moe, _defaults(
        24, 2048, 6144, 32, 4, 151936, sliding_window=4096,
        num_experts=128, num_experts_per_tok=8, moe_intermediate_size=768, decoder_sparse_step=1,
    )),
    "qwen3_next": Family(qwen3_next, _defaults(
        48, 2048, 5632, 16, 2, 151936, head_dim=256, full_attention_interval=4,
        num_experts=512, num_experts_per_tok=10, moe_intermediate_size=512, decoder_sparse_step=1,
        shared_expert_intermediate_size=512, linear_conv_kernel_dim=4,
        linear_num_key_heads=16, linear_num_value_heads=32, linear_key_head_dim=128, linear_value_head_dim=128,
    )),
    "deepseek_v2": Family(deepseek, _defaults(
        32, 4096, 11008, 32, None, 32000, **_MLA, num_experts=64, moe_intermediate_size=1407, n_shared_experts=2,
    )),
    "deepseek_v3": _DEEPSEEK_V3,
    "kimi_k2": _DEEPSEEK_V3,
    "nemotron_h": Family(nemotron_h, mtp_layer=_nemotron_mtp, defaults=_defaults(
        4, 4096, 21504, 32, 8, 131072, head_dim=128, hybrid_override_pattern="ME*-", mtp_hybrid_override_pattern="*E",
        num_experts=8, num_experts_per_tok=2, moe_intermediate_size=7688, moe_shared_expert_intermediate_size=7688,
        mamba_num_heads=128, mamba_head_dim=64, ssm_state_size=128, n_groups=8,
    )),
})
# fmt: on
