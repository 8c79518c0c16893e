"""For each family, the function that turns its Hugging Face config into layers of blocks."""

from collections.abc import Callable
from dataclasses import replace

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.training.blocks import (
    Attention,
    Block,
    Experts,
    GatedDeltaNet,
    LatentAttention,
    Layer,
    Mamba2,
    Mlp,
)
from pytest_perfparity.training.hf_config import HfConfig, Uncountable


def llama(hf_config: HfConfig) -> list[Layer]:
    return [(_attention(hf_config), _mlp(hf_config)) for _ in hf_config.layer_indices()]


def mistral(hf_config: HfConfig) -> list[Layer]:
    attentions = _attention_by_layer(hf_config, slides_by_default=lambda index: True)
    return [(attention, _mlp(hf_config)) for attention in attentions]


def mixtral(hf_config: HfConfig) -> list[Layer]:
    indices = hf_config.layer_indices()
    attention = _attention(hf_config, sliding=True)
    experts = _experts(hf_config, size_key="intermediate_size")
    return [(attention, experts) for _ in indices]


def gpt2(hf_config: HfConfig) -> list[Layer]:
    if hf_config.get("add_cross_attention"):
        raise Uncountable("the reference cannot count GPT-2 with cross-attention")
    mlp_size = hf_config.optional_size("n_inner") or 4 * hf_config.size("hidden_size")
    mlp = Mlp(mlp_size, gated=False)
    return [(_attention(hf_config), mlp) for _ in hf_config.layer_indices()]


def gpt_oss(hf_config: HfConfig) -> list[Layer]:
    experts = _experts(hf_config, size_key="intermediate_size")
    attentions = _attention_by_layer(hf_config, slides_by_default=lambda index: index % 2 == 0)
    return [(attention, experts) for attention in attentions]


def gemma(hf_config: HfConfig) -> list[Layer]:
    """Every nth layer has full attention, and the others have a sliding window."""
    if hf_config.get("use_bidirectional_attention"):
        raise Uncountable("the reference cannot count Gemma with bidirectional attention")

    def slides_by_default(index: int) -> bool:
        return not _is_every_nth(index, hf_config.size("sliding_window_pattern"))

    attentions = _attention_by_layer(hf_config, slides_by_default)
    return [(attention, _mlp(hf_config)) for attention in attentions]


def qwen(hf_config: HfConfig) -> list[Layer]:
    """Despite its name, `max_window_layers` counts the first layers, which have no window."""

    def slides_by_default(index: int) -> bool:
        first_sliding_layer = hf_config.optional_size("max_window_layers") or 0
        return index >= first_sliding_layer

    attentions = _attention_by_layer(hf_config, slides_by_default)
    if not hf_config.get("use_sliding_window"):
        attentions = [replace(attention, window=None) for attention in attentions]
    return [(attention, _mlp(hf_config)) for attention in attentions]


def qwen3_moe(hf_config: HfConfig) -> list[Layer]:
    attention = _attention(hf_config, sliding=bool(hf_config.get("use_sliding_window")))
    layers: list[Layer] = []
    for index in hf_config.layer_indices():
        layers.append((attention, _qwen_feed_forward(hf_config, index)))
    return layers


def qwen3_next(hf_config: HfConfig) -> list[Layer]:
    """Every nth layer has gated attention, and the others have a gated delta net."""
    attention = replace(_attention(hf_config), gated=True)
    delta_net = GatedDeltaNet(
        key_heads=hf_config.size("linear_num_key_heads"),
        value_heads=hf_config.size("linear_num_value_heads"),
        key_size=hf_config.size("linear_key_head_dim"),
        value_size=hf_config.size("linear_value_head_dim"),
        kernel=hf_config.size("linear_conv_kernel_dim"),
    )
    indices = hf_config.layer_indices()
    is_linear = hf_config.layers_of_type("linear_attention")
    if is_linear is None:
        interval = hf_config.size("full_attention_interval")
        is_linear = [not _is_every_nth(index, interval) for index in indices]
    shared_size = hf_config.optional_size("shared_expert_intermediate_size") or 0

    layers: list[Layer] = []
    for index in indices:
        mixer = delta_net if is_linear[index] else attention
        layers.append((mixer, _qwen_feed_forward(hf_config, index, shared_size)))
    return layers


def deepseek(hf_config: HfConfig) -> list[Layer]:
    attention = LatentAttention(
        heads=hf_config.size("num_attention_heads"),
        query_rank=hf_config.optional_size("q_lora_rank"),
        kv_rank=hf_config.size("kv_lora_rank"),
        nope_size=hf_config.size("qk_nope_head_dim"),
        rope_size=hf_config.size("qk_rope_head_dim"),
        value_size=hf_config.size("v_head_dim"),
    )
    routed = _experts(hf_config, size_key="moe_intermediate_size")
    shared_experts = hf_config.optional_size("n_shared_experts") or 0
    experts = replace(routed, shared_size=shared_experts * routed.size)
    first_moe_layer = hf_config.optional_size("first_k_dense_replace") or 0
    moe_interval = hf_config.optional_size("moe_layer_freq") or 1

    layers: list[Layer] = []
    for index in hf_config.layer_indices():
        if index >= first_moe_layer and index % moe_interval == 0:
            layers.append((attention, experts))
        else:
            layers.append((attention, _mlp(hf_config)))
    return layers


def nemotron_h(hf_config: HfConfig) -> list[Layer]:
    """Each layer of Nemotron-H is a single block."""
    pattern = hf_config.get("layers_block_type") or hf_config.get("hybrid_override_pattern")
    return [(block,) for block in _nemotron_h_blocks(hf_config, pattern)]


def nemotron_h_mtp_layer(hf_config: HfConfig) -> Layer:
    pattern = hf_config.get("mtp_layers_block_type") or hf_config.get("mtp_hybrid_override_pattern")
    return tuple(_nemotron_h_blocks(hf_config, pattern))


def _nemotron_h_blocks(hf_config: HfConfig, pattern: object) -> list[Block]:
    """Return the blocks that a pattern lists, as letters ("M*-E") or as a list of names."""
    attention = _attention(hf_config, sliding=True)
    mlp = Mlp(hf_config.size("intermediate_size"), gated=False)
    mamba = Mamba2(
        heads=hf_config.size("mamba_num_heads"),
        head_size=hf_config.size("mamba_head_dim"),
        state_size=hf_config.size("ssm_state_size"),
        groups=hf_config.size("n_groups"),
    )
    experts = replace(
        _experts(hf_config, size_key="moe_intermediate_size"),
        shared_size=hf_config.optional_size("moe_shared_expert_intermediate_size") or 0,
        gated=False,
        latent=hf_config.optional_size("moe_latent_size"),
    )
    if not pattern or not isinstance(pattern, str | list | tuple):
        raise UserError('model: hybrid_override_pattern must list the layers, such as "M-M*-"')

    blocks: list[Block] = []
    for layer_type in pattern:
        if layer_type in ("M", "mamba", "linear_attention"):
            blocks.append(mamba)
        elif layer_type in ("*", "attention", "full_attention"):
            blocks.append(attention)
        elif layer_type in ("-", "mlp"):
            blocks.append(mlp)
        elif layer_type in ("E", "moe"):
            blocks.append(experts)
        else:
            raise Uncountable(
                f"the reference cannot count a Nemotron-H layer of type {layer_type!r}"
            )
    return blocks


def _qwen_feed_forward(hf_config: HfConfig, index: int, shared_size: int = 0) -> Mlp | Experts:
    mlp_only_layers = hf_config.get("mlp_only_layers") or ()
    has_experts = (
        index not in mlp_only_layers
        and _is_every_nth(index, hf_config.size("decoder_sparse_step"))
        and hf_config.optional_size("num_experts") is not None
    )
    if not has_experts:
        return _mlp(hf_config)
    routed = _experts(hf_config, size_key="moe_intermediate_size")
    return replace(routed, shared_size=shared_size, scales_shared=True)


def _attention_by_layer(
    hf_config: HfConfig, slides_by_default: Callable[[int], bool]
) -> list[Attention]:
    """Return each layer's attention.

    `layer_types` says which layers have a sliding window. Without that key, `slides_by_default`
    decides from the layer's index.
    """
    is_sliding = hf_config.layers_of_type("sliding_attention")
    if is_sliding is None:
        is_sliding = [slides_by_default(index) for index in hf_config.layer_indices()]
    return [_attention(hf_config, sliding=sliding) for sliding in is_sliding]


def _attention(hf_config: HfConfig, *, sliding: bool = False) -> Attention:
    heads = hf_config.size("num_attention_heads")
    return Attention(
        heads=heads,
        kv_heads=hf_config.optional_size("num_key_value_heads") or heads,
        head_size=hf_config.optional_size("head_dim") or hf_config.size("hidden_size") // heads,
        window=hf_config.optional_size("sliding_window") if sliding else None,
    )


def _mlp(hf_config: HfConfig) -> Mlp:
    return Mlp(hf_config.size("intermediate_size"))


def _experts(hf_config: HfConfig, size_key: str) -> Experts:
    return Experts(
        experts=hf_config.size("num_experts"),
        top_k=hf_config.size("num_experts_per_tok"),
        size=hf_config.size(size_key),
    )


def _is_every_nth(index: int, n: int) -> bool:
    """Return whether the layer ends a group of n. For n = 4, those are layers 3, 7, 11, etc."""
    return (index + 1) % n == 0
