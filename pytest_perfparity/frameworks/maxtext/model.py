"""The sizes and the architecture of a MaxText model."""

from dataclasses import replace

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.training.architecture import Architecture
from pytest_perfparity.training.blocks import Attention, Experts, LatentAttention, Layer, Mlp
from pytest_perfparity.training.job import Unknown

_DENSE_BLOCKS = (
    "llama2",
    "mistral",
    "qwen2",
    "qwen3",
    "gemma",
    "gemma2",
    "gemma3",
    "gpt3",
    "olmo3",
)
_EXPERT_BLOCKS = ("mixtral", "qwen3_moe", "gpt_oss", "deepseek")
#: In these blocks every nth layer attends to the whole sequence, and the others have a window.
_FULL_ATTENTION_EVERY = {"gemma2": 2, "gpt_oss": 2, "olmo3": 4, "gemma3": 6}
#: Each of these changes a layer in a way that no block describes.
_UNCOUNTED_OPTIONS = ("use_indexer", "engram_layers", "moba", "share_kv_projections")
#: `global_parameter_scale` doubles the heads and the MLP first, then the width, then the depth.
_TURN_TO_DOUBLE = {
    "base_num_query_heads": 1,
    "base_num_kv_heads": 1,
    "base_mlp_dim": 1,
    "base_moe_mlp_dim": 1,
    "base_emb_dim": 2,
    "base_num_decoder_layers": 3,
}
_MOST_LAYERS = 10_000


def size_of(config: Config, key: str) -> int:
    """Return a size of the model, after `global_parameter_scale`."""
    size: int | None = config.integer(key)
    if size is None:
        raise Unknown(f'the config has no {key}; add base_config: "base.yml"')
    if size < 1:
        raise config.not_a(key, "positive number")
    if key not in _TURN_TO_DOUBLE:
        return size

    scale: int = config.integer("global_parameter_scale", 1)
    if scale < 1 or scale.bit_count() != 1:
        raise config.not_a("global_parameter_scale", "power of two")
    rounds, turns = divmod(scale.bit_length() - 1, 3)
    if turns >= _TURN_TO_DOUBLE[key]:
        rounds += 1
    return size << rounds


def layers_per_block(config: Config) -> int:
    """MaxText counts a local and a global layer of Gemma 2 as one."""
    return 2 if config.get("decoder_block") == "gemma2" else 1


def layer_count(config: Config) -> int:
    return size_of(config, "base_num_decoder_layers") * layers_per_block(config)


def expert_count(config: Config) -> int:
    """A dense model has one expert in MaxText, and none in a job."""
    experts = size_of(config, "num_experts")
    return experts if experts > 1 else 0


def read_architecture(config: Config) -> Architecture:
    count = layer_count(config)
    if count > _MOST_LAYERS:
        raise config.not_a("base_num_decoder_layers", "plausible number of layers")
    block = config.text("decoder_block")
    if block not in _DENSE_BLOCKS + _EXPERT_BLOCKS:
        raise Unknown(f"the reference cannot count the decoder_block {block}")
    for option in _UNCOUNTED_OPTIONS:
        if config.flag(option):
            raise Unknown(f"the reference cannot count a model with {option}")
    if config.integer("mhc_expansion_rate", 1) > 1:
        raise Unknown("the reference cannot count a model with mhc_expansion_rate")

    attention = _attention(config, block)
    layers: list[Layer] = []
    for index in range(count):
        mixer = attention
        interval = _FULL_ATTENTION_EVERY.get(block)
        if interval and (index + 1) % interval != 0 and isinstance(attention, Attention):
            mixer = replace(attention, window=size_of(config, "sliding_window_size"))
        layers.append((mixer, _feed_forward(config, block, index)))
    return Architecture(
        hidden_size=size_of(config, "base_emb_dim"),
        vocab_size=size_of(config, "vocab_size"),
        vocab_divisor=None,
        layers=tuple(layers),
        mtp_layer=layers[-1],
    )


def _attention(config: Config, block: str) -> Attention | LatentAttention:
    heads = size_of(config, "base_num_query_heads")
    kind = config.text("attention_type", "global")
    if block == "deepseek" and kind == "mla":
        return LatentAttention(
            heads=heads,
            query_rank=config.integer("q_lora_rank", 0) or None,
            kv_rank=size_of(config, "kv_lora_rank"),
            nope_size=size_of(config, "qk_nope_head_dim"),
            rope_size=size_of(config, "qk_rope_head_dim"),
            value_size=size_of(config, "v_head_dim"),
        )
    if block == "deepseek" or kind != "global":
        raise Unknown(f"the reference cannot count {block} with the attention_type {kind}")
    return Attention(
        heads=heads,
        kv_heads=size_of(config, "base_num_kv_heads"),
        head_size=size_of(config, "head_dim"),
    )


def _feed_forward(config: Config, block: str, index: int) -> Mlp | Experts:
    is_deepseek = block == "deepseek"
    is_dense = is_deepseek and index < config.integer("first_num_dense_layers", 0)
    if is_dense or block in _DENSE_BLOCKS:
        activations = config.get("mlp_activations")
        if not isinstance(activations, list) or len(activations) not in (1, 2):
            raise config.not_a("mlp_activations", "list of one or two activations")
        return Mlp(size_of(config, "base_mlp_dim"), gated=len(activations) == 2)

    # Mixtral and GPT-OSS give their experts the size of the MLP.
    size_key = "base_moe_mlp_dim" if block in ("deepseek", "qwen3_moe") else "base_mlp_dim"
    size = size_of(config, size_key)
    shared_experts = config.integer("shared_experts", 0) if is_deepseek else 0
    return Experts(
        experts=size_of(config, "num_experts"),
        top_k=size_of(config, "num_experts_per_tok"),
        size=size,
        shared_size=shared_experts * size,
    )
