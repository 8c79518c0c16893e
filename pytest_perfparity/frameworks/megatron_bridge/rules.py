"""What Megatron would refuse on the cluster, or run without a word though the name says otherwise."""

import re
from collections.abc import Iterator
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.megatron_bridge.container import (
    FIELD_OF,
    from_name,
    gpus_in_name,
    layout_of,
    optional,
    required,
)
from pytest_perfparity.training.workload import Layout

Findings = Iterator[tuple[str, str]]

_TP, _PP, _VPP, _CP, _EP = (f"model.{field}" for field in FIELD_OF.values())
_UNEVEN_STAGES = (
    "pipeline_model_parallel_layout",
    "num_layers_in_first_pipeline_stage",
    "num_layers_in_last_pipeline_stage",
)
_OVERLAP_FIELDS = (
    "overlap_grad_reduce",
    "overlap_param_gather",
    "align_param_gather",
    "bucket_size",
)
# Each FP8 recipe as `fp8_recipe` has it, and as recipe names and Megatron-Bridge's presets spell it.
_FP8_RECIPES = (
    ("mxfp8", "mx"),
    ("tensorwise", "cs|current"),
    ("blockwise", "sc$|subchannel|block"),
    ("delayed", "ds$|delayed"),
)


def layout_fits_gpus(config: Any, case: Any) -> Findings:
    """The parallel layout divides the name's GPU count, and the model divides by the layout."""
    gpus = gpus_in_name(case)
    layout = layout_of(config, gpus)
    tp, cp, ep = layout.tp, layout.cp, layout.ep
    if layout.gpus != gpus:
        yield _TP, f"{gpus} GPUs do not divide by TP x PP x CP = {tp} x {layout.pp} x {cp}"
    if experts := optional(config, "model.num_moe_experts"):
        etp = optional(config, "model.expert_tensor_parallel_size", tp)
        if gpus % (etp * ep * layout.pp):
            yield _EP, f"{gpus} GPUs do not divide by ETP x EP x PP = {etp} x {ep} x {layout.pp}"
        if experts % ep:
            yield _EP, f"{experts} experts do not divide by EP = {ep}"
    elif ep > 1:
        yield _EP, f"EP = {ep}, but the model has no experts"
    if (heads := optional(config, "model.num_attention_heads", 0)) % tp:
        yield _TP, f"{heads} attention heads do not divide by TP = {tp}"
    if (groups := optional(config, "model.num_query_groups", 0)) % tp and tp % groups:
        yield _TP, f"{groups} KV groups are neither a multiple nor a divisor of TP = {tp}"
    if cp > 1 and (length := optional(config, "model.seq_length", 0)) % (2 * cp):
        yield _CP, f"a sequence of {length} does not divide by 2 x CP = {2 * cp}"
    yield from _stages_fit(config, layout)


def _stages_fit(config: Any, layout: Layout) -> Findings:
    if layout.vpp > 1 and layout.pp == 1:
        yield _VPP, f"VPP = {layout.vpp} needs PP above 1"
        return
    is_uneven = any(optional(config, f"model.{field}") is not None for field in _UNEVEN_STAGES)
    if is_uneven or "|" in optional(config, "model.hybrid_layer_pattern", ""):
        return
    ends = ("embedding", "loss")
    layers = optional(config, "model.num_layers", 0)
    layers += sum(
        bool(optional(config, f"model.account_for_{end}_in_pipeline_split"))
        for end in ends
        if layers
    )
    if layers % layout.pp:
        yield _PP, f"{layers} layers do not divide by PP = {layout.pp}, and no uneven layout is set"
    elif layers % (layout.pp * layout.vpp):
        yield _VPP, f"{layers} layers do not divide by PP x VPP = {layout.pp} x {layout.vpp}"


def batch_divides(config: Any, case: Any) -> Findings:
    """The global batch divides by the micro-batch times the data-parallel size."""
    batch, micro_batch = (
        required(config, "train.global_batch_size"),
        required(config, "train.micro_batch_size"),
    )
    micro_batch = 1 if micro_batch is None else micro_batch
    replicas = layout_of(config, gpus_in_name(case)).dp
    if micro_batch < 1:
        yield "train.micro_batch_size", f"a micro-batch of {micro_batch} holds no row"
    elif batch is not None and (batch < 1 or batch % (micro_batch * replicas)):
        yield (
            "train.global_batch_size",
            f"{batch} does not divide by micro-batch x DP = {micro_batch} x {replicas}",
        )


def precision_matches_name(config: Any, case: Any) -> Findings:
    """`mixed_precision` is what the name's {precision} says, down to the FP8 scaling recipe."""
    name = str(from_name(case, "precision"))
    wanted, wanted_recipe = _precision_in(name)
    if wanted is None:
        raise UserError(
            f"the name's precision {name!r} is none of bf16, fp16, fp32, fp8... and ...fp4"
        )
    actual, recipe = _precision_of(config)
    if actual != wanted or (wanted_recipe and recipe != wanted_recipe):
        runs = f"{actual} ({recipe} scaling)" if recipe else actual
        yield "mixed_precision", f"the name says {name}, but the recipe runs {runs}"


def _precision_in(text: str) -> tuple[str | None, str | None]:
    """The narrowest format that a name such as `fp8cs` or `bf16_with_mxfp8_mixed` mentions, and its FP8 recipe."""
    text = text.lower()
    kind = next((kind for kind in ("fp4", "fp8", "bf16", "fp16", "fp32") if kind in text), None)
    recipes = (
        recipe for recipe, spelling in _FP8_RECIPES if kind == "fp8" and re.search(spelling, text)
    )
    return kind, next(recipes, None)


def _precision_of(config: Any) -> tuple[str | None, str | None]:
    setting = required(config, "mixed_precision")
    if isinstance(setting, str):
        kind, recipe = _precision_in(setting)
        return kind, recipe or ("tensorwise" if kind == "fp8" else None)
    setting = config if setting is None else setting
    prefix = "model." if setting is config else ""
    kind = next(
        (kind for kind in ("fp4", "fp8", "bf16", "fp16") if optional(setting, prefix + kind)),
        "fp32",
    )
    scaling = optional(setting, prefix + "fp8_recipe") if kind == "fp8" else None
    return kind, getattr(scaling, "value", scaling)


def min_lr_not_above_lr(config: Any, case: Any = None) -> Findings:
    """Else the schedule decays upwards."""
    lr, min_lr = required(config, "optimizer.lr"), required(config, "optimizer.min_lr")
    if lr is not None and min_lr is not None and min_lr > lr:
        yield "optimizer.min_lr", f"min_lr = {min_lr} is above lr = {lr}"


def overlap_agrees(config: Any, case: Any = None) -> Findings:
    """What `comm_overlap` sets, `ddp` has too. At start-up `comm_overlap` silently wins."""
    required(config, "ddp")
    for field in _OVERLAP_FIELDS:
        wins, loses = optional(config, f"comm_overlap.{field}"), optional(config, f"ddp.{field}")
        if wins is not None and loses is not None and wins != loses:
            yield f"ddp.{field}", f"is {loses}, but comm_overlap.{field} is {wins} and wins"
