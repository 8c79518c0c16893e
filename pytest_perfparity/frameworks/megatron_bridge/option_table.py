"""The options that Megatron-Bridge refuses, beyond those that Megatron Core refuses on the model.

The sources are `ConfigContainer.validate`, `CommOverlapConfig.setup`, the providers' `provide`, and
`__post_init__` of the optimizer's and `ddp`'s configs.
"""

from pytest_perfparity.frameworks.megatron_bridge.started_config import STEP_GATHER
from pytest_perfparity.frameworks.megatron_core.conditions import (
    Condition,
    above,
    equals,
    excludes,
    given,
    needs,
    on,
    unless,
)
from pytest_perfparity.frameworks.megatron_core.option_table import (
    DELAYS_WGRAD,
    EP_OVERLAP,
    ITERATION_GRAPH,
    SHARED_EXPERT,
    SHARED_OVERLAP,
    captures,
)


def off(key: str) -> Condition:
    """Unlike `unless(on(key))`, this does not hold for a key that the config lacks."""
    return Condition(key, lambda value: value is False, "{path} = False")


def other_than(key: str, *choices: str) -> Condition:
    """This does not hold for a key that the config lacks."""
    return Condition(key, lambda value: value not in (None, *choices), "{path} = {value}")


GATHERS_IN_STEP = on(f"optimizer.{STEP_GATHER}")
FUSED_ACCUMULATION = "gradient_accumulation_fusion"

CUDA_GRAPHS = (
    excludes(on("rerun_state_machine.check_for_nan_in_loss"), ITERATION_GRAPH),
    # The gather starts in the optimizer's step, outside the graph, so capturing the graph fails.
    excludes(GATHERS_IN_STEP, ITERATION_GRAPH),
    excludes(
        DELAYS_WGRAD,
        off(FUSED_ACCUMULATION),
        on("add_bias_linear"),
        on("add_qkv_bias"),
        when=(captures("attn"),),
    ),
    excludes(
        DELAYS_WGRAD,
        off(FUSED_ACCUMULATION),
        when=(captures("moe_router"), SHARED_EXPERT, unless(SHARED_OVERLAP)),
    ),
)

FSDP_SWITCHES = (on("dist.use_megatron_fsdp"), on("ddp.use_megatron_fsdp"))
NO_FSDP = tuple(unless(switch) for switch in FSDP_SWITCHES)
REUSES_BUFFER = on("ddp.reuse_grad_buf_for_mxfp8_param_ag")
PRECISION_AWARE = on("optimizer.use_precision_aware_optimizer")

OPTIMIZER = (
    needs(REUSES_BUFFER, on("ddp.fp8_param_gather")),
    needs(
        on("ddp.fp8_param_gather"), REUSES_BUFFER, when=(equals("fp8_recipe", "mxfp8"), *NO_FSDP)
    ),
    excludes(GATHERS_IN_STEP, on("optimizer.reuse_grad_buf_for_mxfp8_param_ag")),
    excludes(
        PRECISION_AWARE,
        other_than("optimizer.optimizer", "adam"),
        off("optimizer.use_distributed_optimizer"),
    ),
    excludes(on("optimizer.fp16"), on("optimizer.bf16"), when=(unless(on("fp16")),)),
    excludes(on("bf16"), off("optimizer.bf16"), when=(PRECISION_AWARE,)),
    excludes(on("fp16"), off("optimizer.fp16"), when=(PRECISION_AWARE,)),
)

FORMAT = "checkpoint.ckpt_format"

ONE_CONNECTION = Condition(
    "env_vars.CUDA_DEVICE_MAX_CONNECTIONS", lambda value: str(value) == "1", "{path} = 1"
)

#: These hold once either of `FSDP_SWITCHES` is on.
WITH_FSDP = (
    excludes(on("dist.use_tp_pp_dp_mapping"), *FSDP_SWITCHES),
    excludes(ONE_CONNECTION, *FSDP_SWITCHES),
    needs(on("ddp.fsdp_manual_registration"), on("ddp.nccl_ub")),
)

CHECKPOINTS = (
    excludes(on("dist.use_megatron_fsdp"), on("dist.use_torch_fsdp2")),
    needs(on("checkpoint.async_save"), given("checkpoint.save")),
    excludes(
        on("checkpoint.async_save"),
        other_than(FORMAT, "torch_dist", "fsdp_dtensor"),
        off("checkpoint.use_persistent_ckpt_worker"),
    ),
    needs(given("checkpoint.ckpt_step"), given("checkpoint.load")),
    excludes(on("checkpoint.load_main_params_from_ckpt"), on("checkpoint.load_optim")),
    excludes(on("dist.use_decentralized_pg"), on("dist.use_gloo_process_groups")),
)

PACKS_OFFLINE = on("dataset.enable_offline_packing")
PACKS_IN_BATCH = on("dataset.enable_in_batch_packing")

DATA = (
    excludes(PACKS_OFFLINE, PACKS_IN_BATCH, above("train.micro_batch_size", 1)),
    excludes(PACKS_IN_BATCH, equals("train.micro_batch_size", 1)),
    needs(PACKS_OFFLINE, given("dataset.offline_packing_specs")),
    needs(given("dataset.offline_packing_specs"), PACKS_OFFLINE),
)

BY_SAMPLES = given("train.train_samples")

SCHEDULE = (
    excludes(
        given("scheduler.lr_warmup_fraction"),
        on("scheduler.lr_warmup_iters"),
        on("scheduler.lr_warmup_samples"),
    ),
    excludes(
        BY_SAMPLES,
        given("scheduler.lr_decay_iters"),
        on("scheduler.lr_warmup_iters"),
        given("train.rampup_batch_size"),
    ),
    needs(given("scheduler.lr_decay_samples"), BY_SAMPLES),
    needs(on("scheduler.lr_warmup_samples"), BY_SAMPLES),
)

HAS_DEFERRAL_LIMIT = Condition(
    "wgrad_deferral_limit", lambda limit: (limit or 0) >= 0, "{path} of 0 or more"
)

OTHERS = (
    # A hybrid without an MTP pattern builds no MTP layers, but the check still reads their number.
    excludes(EP_OVERLAP, above("mtp_num_layers", 1), when=(unless(above("mtp", 1)),)),
    needs(on("defer_embedding_wgrad_compute"), HAS_DEFERRAL_LIMIT),
    excludes(on("deterministic_mode"), on("cross_entropy_loss_fusion")),
    excludes(on("restore_modelopt_state"), on(FUSED_ACCUMULATION)),
    excludes(on("profiling.use_pytorch_profiler"), on("profiling.use_nsys_profiler")),
)

OPTION_TABLE = (*CUDA_GRAPHS, *OPTIMIZER, *CHECKPOINTS, *DATA, *SCHEDULE, *OTHERS)
