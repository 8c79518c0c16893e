"""Rules for a `ConfigContainer`.

They catch configs that Megatron would reject on the cluster, and configs that it would silently run
differently from what the recipe says.
"""

from collections.abc import Iterator
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.megatron_bridge.container import (
    CP_PATH,
    EP_PATH,
    PP_PATH,
    TP_PATH,
    VPP_PATH,
    ConfigReader,
    field_in_name,
    gpus_in_name,
    layout_of,
)
from pytest_perfparity.frameworks.megatron_bridge.precision import parse_precision, precision_of
from pytest_perfparity.training.workload import Layout

#: The path of the field at fault, and a message. Users' waivers match the path.
Finding = tuple[str, str]

_UNEVEN_STAGE_PATHS = (
    "model.pipeline_model_parallel_layout",
    "model.num_layers_in_first_pipeline_stage",
    "model.num_layers_in_last_pipeline_stage",
)
_OVERLAP_FIELDS = (
    "overlap_grad_reduce",
    "overlap_param_gather",
    "align_param_gather",
    "bucket_size",
)


def layout_fits_gpus(config: Any, case: Any) -> Iterator[Finding]:
    """Check that the layout fits the GPU count in the name, and that the model fits the layout."""
    container = ConfigReader(config)
    gpus = gpus_in_name(case)
    layout = layout_of(container, gpus)
    if layout.gpus != gpus:
        sizes = f"{layout.tp} x {layout.pp} x {layout.cp}"
        yield TP_PATH, f"{gpus} GPUs are not divisible by TP x PP x CP = {sizes}"
    yield from _check_experts(container, layout, gpus)
    yield from _check_heads(container, layout)
    yield from _check_sequence(container, layout)
    yield from _check_stages(container, layout)


def batch_divides(config: Any, case: Any) -> Iterator[Finding]:
    """Check that the global batch is divisible by the micro-batch times the data-parallel size."""
    container = ConfigReader(config)
    batch = container.require("train.global_batch_size")
    micro_batch = container.require("train.micro_batch_size")
    if micro_batch is None:
        micro_batch = 1
    dp = layout_of(container, gpus_in_name(case)).dp

    if micro_batch < 1:
        yield "train.micro_batch_size", f"a micro-batch of {micro_batch} has no rows"
        return
    if batch is None:
        return
    if batch < 1 or batch % (micro_batch * dp) != 0:
        message = f"{batch} is not divisible by micro-batch x DP = {micro_batch} x {dp}"
        yield "train.global_batch_size", message


def precision_matches_name(config: Any, case: Any) -> Iterator[Finding]:
    """Check `mixed_precision` against the {precision} in the name, including FP8's scaling."""
    name = str(field_in_name(case, "precision"))
    expected = parse_precision(name)
    if expected.number_format is None:
        raise UserError(
            f"the name's precision {name!r} does not contain bf16, fp16, fp32, fp8 or fp4"
        )
    actual = precision_of(ConfigReader(config))
    wrong_format = actual.number_format != expected.number_format
    wrong_scaling = expected.scaling is not None and actual.scaling != expected.scaling
    if wrong_format or wrong_scaling:
        yield "mixed_precision", f"the name says {name}, but the recipe runs {actual}"


def min_lr_not_above_lr(config: Any, case: Any = None) -> Iterator[Finding]:
    """Check that `min_lr` is at most `lr`. Otherwise the learning rate rises as it "decays"."""
    container = ConfigReader(config)
    lr = container.require("optimizer.lr")
    min_lr = container.require("optimizer.min_lr")
    if lr is None or min_lr is None:
        return
    if min_lr > lr:
        yield "optimizer.min_lr", f"min_lr = {min_lr} is above lr = {lr}"


def overlap_agrees(config: Any, case: Any = None) -> Iterator[Finding]:
    """Check that `ddp` agrees with `comm_overlap`, which silently overrides it at start-up."""
    container = ConfigReader(config)
    container.require("ddp")
    for field in _OVERLAP_FIELDS:
        override = container.get(f"comm_overlap.{field}")
        ddp_value = container.get(f"ddp.{field}")
        if override is None or ddp_value is None:
            continue
        if override != ddp_value:
            message = f"is {ddp_value}, but comm_overlap.{field} is {override} and overrides it"
            yield f"ddp.{field}", message


def _check_experts(container: ConfigReader, layout: Layout, gpus: int) -> Iterator[Finding]:
    experts = container.get("model.num_moe_experts")
    if not experts:
        if layout.ep > 1:
            yield EP_PATH, f"EP = {layout.ep}, but the model has no experts"
        return

    etp = container.get("model.expert_tensor_parallel_size", layout.tp)
    if gpus % (etp * layout.ep * layout.pp) != 0:
        sizes = f"{etp} x {layout.ep} x {layout.pp}"
        yield EP_PATH, f"{gpus} GPUs are not divisible by ETP x EP x PP = {sizes}"
    if experts % layout.ep != 0:
        yield EP_PATH, f"{experts} experts are not divisible by EP = {layout.ep}"


def _check_heads(container: ConfigReader, layout: Layout) -> Iterator[Finding]:
    tp = layout.tp
    heads = container.get("model.num_attention_heads", 0)
    if heads % tp != 0:
        yield TP_PATH, f"{heads} attention heads are not divisible by TP = {tp}"
    groups = container.get("model.num_query_groups", 0)
    if groups % tp != 0 and tp % groups != 0:
        yield TP_PATH, f"{groups} KV groups are neither a multiple nor a divisor of TP = {tp}"


def _check_sequence(container: ConfigReader, layout: Layout) -> Iterator[Finding]:
    if layout.cp == 1:
        return
    # Each rank takes two chunks of the sequence, to balance the work under a causal mask.
    chunks = 2 * layout.cp
    length = container.get("model.seq_length", 0)
    if length % chunks != 0:
        yield CP_PATH, f"a sequence of {length} is not divisible by 2 x CP = {chunks}"


def _check_stages(container: ConfigReader, layout: Layout) -> Iterator[Finding]:
    pp = layout.pp
    vpp = layout.vpp
    if vpp > 1 and pp == 1:
        yield VPP_PATH, f"VPP = {vpp} needs PP above 1"
        return
    if _has_uneven_stages(container):
        return
    layers = _layers_to_split(container)
    if layers % pp != 0:
        message = f"{layers} layers are not divisible by PP = {pp}, and no uneven layout is set"
        yield PP_PATH, message
    elif layers % (pp * vpp) != 0:
        yield VPP_PATH, f"{layers} layers are not divisible by PP x VPP = {pp} x {vpp}"


def _has_uneven_stages(container: ConfigReader) -> bool:
    for path in _UNEVEN_STAGE_PATHS:
        if container.get(path) is not None:
            return True
    # A hybrid's pattern can mark the stage boundaries itself.
    return "|" in container.get("model.hybrid_layer_pattern", "")


def _layers_to_split(container: ConfigReader) -> int:
    """Return how many layers the stages share. The embedding and the loss can count as one each."""
    layers: int = container.get("model.num_layers", 0)
    if not layers:
        return 0
    if container.get("model.account_for_embedding_in_pipeline_split"):
        layers += 1
    if container.get("model.account_for_loss_in_pipeline_split"):
        layers += 1
    return layers
