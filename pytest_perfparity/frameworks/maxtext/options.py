"""Options that MaxText refuses together, after the validators in its configs/types.py.

Paths of data and checkpoints are not checked, because they usually come from the command line.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.maxtext import pipeline
from pytest_perfparity.frameworks.maxtext.mesh import Mesh
from pytest_perfparity.frameworks.maxtext.model import expert_count, size_of
from pytest_perfparity.training.job import Job, Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings, where_known


class _Need(NamedTuple):
    """If `key` has one of the values `when`, or else if it is on, `other` must be `allowed`."""

    key: str
    other: str
    allowed: tuple[Any, ...]
    when: tuple[Any, ...] = ()


_ON = (True,)
_OFF = (False, None, "")
_MLA = ("mla",)
_STRATEGY = "context_parallel_strategy"
_DELAYED_FP8 = ("fp8", "nanoo_fp8", "fp8_gpu", "te_fp8_delayedscaling")

_NEEDS = (
    # Training
    _Need("quantization", "gradient_accumulation_steps", (1,), when=_DELAYED_FP8),
    _Need("load_parameters_path", "load_full_state_path", _OFF),
    _Need("load_parameters_path", "enable_checkpointing", _ON),
    _Need("load_full_state_path", "enable_checkpointing", _ON),
    _Need("use_dpo", "use_sft", _OFF),
    _Need("use_dpo", "packing", _OFF),
    _Need("distill_beta", "scan_layers", _ON),
    _Need("enable_diloco", "pure_nnx", _ON),
    _Need("enable_diloco", "use_tokamax_gmm", _OFF),
    _Need("enable_streaming_diloco", "enable_diloco", _ON),
    _Need("enable_streaming_diloco", "scan_layers", _ON),
    _Need("elastic_enabled", "enable_single_controller", _ON),
    _Need("colocated_python_data_input", "enable_single_controller", _ON),
    _Need("colocated_python_checkpointing", "enable_single_controller", _ON),
    _Need("grain_use_elastic_iterator", "packing", _OFF),
    _Need("grain_use_elastic_iterator", "use_truncation", _ON),
    _Need("grain_use_elastic_iterator", "grain_file_type", ("arrayrecord",)),
    _Need(
        "opt_type",
        "decoder_block",
        ("deepseek", "deepseek4", "qwen3", "gemma3", "llama2"),
        when=("muon",),
    ),
    _Need(
        "shard_mode",
        "decoder_block",
        ("simple", "simple_mlp", "llama2", "deepseek"),
        when=("explicit",),
    ),
    # Attention
    _Need("use_tokamax_splash", "use_jax_splash", _OFF),
    _Need("force_q_layout", "use_jax_splash", _ON),
    _Need("moba", "attention", ("dot_product",)),
    _Need("use_indexer", "attention_type", _MLA),
    _Need("use_qk_clip", "attention_type", _MLA),
    _Need("use_qk_clip", "attn_logits_soft_cap", _OFF),
    _Need("experimental_sa_quant_q_fp8", "attention_type", _MLA),
    _Need("experimental_sa_quant_k_fp8", "attention_type", _MLA),
    _Need("use_sliced_mla_proj", "quantization", _OFF),
    _Need("use_sliced_mla_proj", "use_qwix_quantization", _OFF),
    _Need("share_kv_projections", "fused_qkv", _OFF),
    _Need("num_kv_shared_layers", "fused_qkv", _OFF),
    _Need("num_kv_shared_layers", "share_kv_projections", _OFF),
    _Need("rope_pairwise", "rope_interleave", _ON),
    _Need(_STRATEGY, "hardware", ("tpu",), when=("ulysses", "usp")),
    _Need(_STRATEGY, "attention", ("flash",), when=("ulysses", "usp")),
    _Need(_STRATEGY, "use_tokamax_splash", _ON, when=("ulysses", "usp")),
    _Need(_STRATEGY, "attention_type", ("global",), when=("ulysses", "usp")),
    _Need(_STRATEGY, "context_parallel_load_balance", _OFF, when=("ulysses",)),
    # Experts
    _Need("use_gmm_v2", "use_tokamax_gmm", _ON),
    _Need("use_gmm_v2", "use_batch_split_schedule", _OFF),
    _Need("num_moe_emb_chunks", "use_gmm_v2", _ON),
    _Need("num_moe_emb_chunks", "use_ring_of_experts", _ON),
    _Need("use_batch_split_schedule", "quantization", ("fp8_full", *_OFF)),
    _Need("use_manual_quantization", "use_batch_split_schedule", _ON),
    # Models
    _Need("decoder_block", "num_experts_per_tok", (1,), when=("llama4",)),
    _Need("decoder_block", "mtp_num_layers", (0,), when=("deepseek4",)),
)
_PREFETCH = "pipeline_fsdp_ag_per_repeat"
_NEEDS_IN_A_PIPELINE = (
    _Need(_PREFETCH, "num_layers_per_pipeline_stage", (1,)),
    _Need(_PREFETCH, "pipeline_delay_activation_forwarding", _OFF),
    _Need(_PREFETCH, "quantization", _OFF),
    _Need(_PREFETCH, "scan_layers_per_stage", _OFF),
)
_NEEDS_OF_RING_ATTENTION_ON_A_TPU = (
    _Need(_STRATEGY, "attention", ("flash",), when=("ring",)),
    _Need(_STRATEGY, "use_tokamax_splash", _ON, when=("ring",)),
    _Need(_STRATEGY, "attention_type", ("global", "mla"), when=("ring",)),
)
#: The options that need expert parallelism, with the value that switches each off.
_EXPERT_PARALLEL_OPTIONS = {
    "use_random_routing": False,
    "use_ragged_sort": False,
    "use_ring_of_experts": False,
    "ragged_buffer_factor": -1,
    "num_moe_emb_chunks": 0,
}


def check_options(config: Config, job: Job) -> Findings:
    if not any(config.has(need.key) for need in _NEEDS):
        raise Unknown('the recipe has none of the options; add base_config: "base.yml"')
    yield from _unmet(config, _NEEDS)
    checks: tuple[Callable[[Config, Job], Findings], ...] = (
        _check_pipeline,
        _check_attention,
        _check_expert_parallelism,
        _check_experts,
        _check_sizes,
    )
    yield from where_known(job, [partial(check, config) for check in checks])


def _unmet(config: Config, needs: tuple[_Need, ...]) -> Findings:
    for need in needs:
        value = config.get(need.key)
        applies = value in need.when if need.when else bool(value)
        if not applies or not config.has(need.other) or config.get(need.other) in need.allowed:
            continue
        wanted = " or ".join(str(allowed) for allowed in need.allowed if allowed not in _OFF)
        if need.allowed in (_ON, _OFF) or not wanted:
            wanted = "on" if need.allowed is _ON else "off"
        elif None in need.allowed:
            wanted += " or off"
        subject = f"{value} needs" if need.when else "needs"
        yield Finding(need.key, f"{subject} {need.other} to be {wanted}")


def _check_pipeline(config: Config, job: Job) -> Findings:
    if job.size("pp") > 1:
        yield from _unmet(config, _NEEDS_IN_A_PIPELINE)
        if config.flag(_PREFETCH) and pipeline.repeats_of(config, job.size("pp")) == 1:
            yield Finding(_PREFETCH, "needs num_pipeline_repeats above 1")


def _check_attention(config: Config, job: Job) -> Findings:
    strategy = config.get(_STRATEGY)
    is_tpu_ring = strategy == "ring" and config.get("hardware") == "tpu"
    if is_tpu_ring:
        yield from _unmet(config, _NEEDS_OF_RING_ATTENTION_ON_A_TPU)
    if (is_tpu_ring or strategy in ("ulysses", "usp")) and job.cp == 1:
        yield Finding(_STRATEGY, f"{strategy} needs context parallelism")

    windows = {"local_sliding": "sliding_window_size", "chunk": "chunk_attn_window_size"}
    window = windows.get(config.text("attention_type"))
    if window and config.integer(window, 1) < 1:
        yield Finding("attention_type", f"needs {window} above 0")

    packs_on_a_gpu = config.get("hardware") == "gpu" and config.flag("packing")
    uses_transformer_engine = config.get("attention") == "cudnn_flash_te"
    if packs_on_a_gpu and uses_transformer_engine and config.integer("max_segments_per_seq", 1) < 1:
        yield Finding("attention", "cudnn_flash_te with packing needs max_segments_per_seq")


def _check_expert_parallelism(config: Config, job: Job) -> Findings:
    mesh = Mesh(config, job.gpus)
    if config.flag("override_logical_axis_rules") or mesh.may_be_used(mesh.axes_of("exp")):
        return
    for key, off in _EXPERT_PARALLEL_OPTIONS.items():
        if config.get(key, off) != off:
            yield Finding(key, "needs expert parallelism")


def _check_experts(config: Config, job: Job) -> Findings:
    chunks = config.integer("num_moe_token_chunks", 1)
    if chunks > 1 and not config.flag("use_ring_of_experts"):
        yield Finding("num_moe_token_chunks", "needs use_ring_of_experts to be on")
    if chunks > 1 and job.need("seq_len") % chunks != 0:
        yield Finding("num_moe_token_chunks", f"does not divide a sequence of {job.seq_len}")
    if not expert_count(config) or not config.has("base_moe_mlp_dim"):
        return

    expert_size = config.integer("base_moe_mlp_dim", -1)
    if expert_size < 1:
        yield Finding("num_experts", "needs base_moe_mlp_dim above 0")
        return
    has_only_experts = (
        config.integer("interleave_moe_layer_step", 1) == 1
        and config.integer("first_num_dense_layers", 0) == 0
        and config.integer("inhomogeneous_layer_cycle_interval", 1) == 1
    )
    must_be_equal = has_only_experts and config.get("decoder_block") not in ("qwen3_moe", "gemma4")
    if must_be_equal and config.integer("base_mlp_dim", expert_size) != expert_size:
        yield Finding("base_moe_mlp_dim", "must equal base_mlp_dim if every layer has experts")


def _check_sizes(config: Config, job: Job) -> Findings:
    scale = config.integer("global_parameter_scale", 1)
    if scale < 1 or scale.bit_count() != 1:
        yield Finding("global_parameter_scale", f"is {scale}, and must be a power of two")

    if config.get("lr_schedule_type") == "wsd":
        warmup = config.number("warmup_steps_fraction", 0)
        if warmup + config.number("wsd_decay_steps_fraction", 0) > 1:
            yield Finding("wsd_decay_steps_fraction", "and warmup_steps_fraction exceed 1 together")

    tiles = config.integer("num_vocab_tiling", 1)
    if tiles > 1:
        tokens = config.number("per_device_batch_size", 0) * job.need("seq_len")
        if tokens % tiles != 0:
            yield Finding("num_vocab_tiling", f"does not divide a device's {tokens:g} tokens")

    if config.get("attention_type") not in ("mla", "compressed"):
        heads = size_of(config, "base_num_query_heads")
        if heads % size_of(config, "base_num_kv_heads") != 0:
            yield Finding("base_num_kv_heads", f"does not divide the {heads} attention heads")
