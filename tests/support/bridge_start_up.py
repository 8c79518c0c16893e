"""Builds Megatron-Bridge's real recipes, changes them at random, and starts them on a CPU.

Only tests/real can use this, inside the framework's `set_up`.
"""

import importlib
import inspect
import pkgutil
import re
from contextlib import suppress
from functools import reduce
from types import SimpleNamespace
from unittest import mock

from megatron_start_up import Accepted, Group, stop

#: Values that a random change can give to a field. They cover what Bridge itself checks or copies.
CHANGES = {
    "model.tensor_model_parallel_size": (1, 2, 3, 4),
    "model.pipeline_model_parallel_size": (1, 2, 4),
    "model.virtual_pipeline_model_parallel_size": (None, 2),
    "model.context_parallel_size": (1, 2),
    "model.expert_model_parallel_size": (1, 8),
    "model.expert_tensor_parallel_size": (None, 2),
    "model.sequence_parallel": (False, True),
    "model.tp_comm_overlap": (True,),
    "model.overlap_moe_expert_parallel_comm": (True,),
    "model.cuda_graph_impl": ("none", "local", "transformer_engine", "full_iteration"),
    "model.use_te_rng_tracker": (False,),
    "model.gradient_accumulation_fusion": (False, True),
    "model.calculate_per_token_loss": (False,),
    "model.seq_length": (4096, 8192),
    "mixed_precision": (
        None,
        "bf16_mixed",
        "fp16-mixed",
        "bf16_with_mxfp8_mixed",
        "bf16_with_fp8_delayed_scaling_mixed",
        "bf16_with_nvfp4_mixed",
    ),
    "mixed_precision.fp8": (None, "hybrid"),
    "mixed_precision.fp8_recipe": ("delayed", "mxfp8"),
    "mixed_precision.fp8_param_gather": (False, True),
    "mixed_precision.reuse_grad_buf_for_mxfp8_param_ag": (False, True),
    "comm_overlap": (None,),
    "comm_overlap.tp_comm_overlap": (False, True),
    "comm_overlap.overlap_moe_expert_parallel_comm": (None, True),
    "comm_overlap.delay_wgrad_compute": (None, True),
    "comm_overlap.defer_embedding_wgrad_compute": (True,),
    "comm_overlap.overlap_param_gather_with_optimizer_step": (True,),
    "ddp.use_distributed_optimizer": (False, True),
    "ddp.use_megatron_fsdp": (False, True),
    "ddp.average_in_collective": (True,),
    "ddp.fsdp_manual_registration": (True,),
    "optimizer.use_distributed_optimizer": (False,),
    "optimizer.use_precision_aware_optimizer": (True,),
    "dist.use_megatron_fsdp": (True,),
    "dist.use_torch_fsdp2": (True,),
    "dist.use_tp_pp_dp_mapping": (True,),
    "dist.use_decentralized_pg": (True,),
    "dist.eval_context_parallel_size": (2, 3),
    "train.global_batch_size": (24, 100, 4096),
    "train.micro_batch_size": (1, 2),
    "train.decrease_batch_size_if_needed": (True,),
    "validation.eval_global_batch_size": (24, 4096),
    "validation.eval_micro_batch_size": (1, 3),
    "checkpoint.save": (None, "/checkpoints"),
    "checkpoint.ckpt_format": ("torch_dist", "fsdp_dtensor", "torch"),
    "checkpoint.async_save": (True,),
    "scheduler.lr_warmup_fraction": (0.1,),
    "scheduler.lr_warmup_samples": (100,),
    "rerun_state_machine.check_for_nan_in_loss": (True,),
    "rng.te_rng_tracker": (False,),
    "dataset.enable_offline_packing": (False, True),
    "dataset.enable_in_batch_packing": (True,),
    "dataset.pad_to_max_length": (False,),
}


def buildable_recipes():
    """Return the builders of the performance recipes that build here, by name."""
    package = importlib.import_module("megatron.bridge.perf_recipes")
    builders = {}
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__.startswith(package.__name__) and gpus_of(name):
                builders[name] = function
    for name in list(builders):
        try:
            builders[name]()
        except (OSError, ValueError):  # The example skips these ten too.
            del builders[name]
    return builders


def gpus_of(name):
    match = re.fullmatch(r"[^_]\w*_(\d+)gpu_\w+_config", name)
    return match and int(match[1])


def change_at_random(config, rng):
    """Change one to three fields that the config has, and return them with their values."""
    changed = {}
    for path in rng.sample(sorted(CHANGES), rng.randint(1, 3)):
        *sections, field = path.split(".")
        section = reduce(getattr, sections, config)
        if hasattr(section, field):
            changed[path] = rng.choice(CHANGES[path])
            setattr(section, field, changed[path])
    return changed


def start(megatron, config, gpus):
    """Run the checks that follow `runtime_config_update`. They raise where a real job would."""
    from megatron.core.num_microbatches_calculator import ConstantNumMicroBatchesCalculator

    train = config.train
    ConstantNumMicroBatchesCalculator(
        train.global_batch_size,
        train.micro_batch_size,
        config.data_parallel_size,
        train.decrease_batch_size_if_needed,
        rank=1,
    )
    model = config.model
    model.use_cpu_initialization = True
    pattern = getattr(model, "hybrid_layer_pattern", None)
    with megatron.without_a_cluster():
        megatron.form_groups(model, gpus)
        _provide(model)
        # Megatron does not notice this itself, and trains another model than the one configured.
        assert sum(megatron.allocate_layers(model, pattern)) == model.num_layers
        megatron.build_blocks(model, pattern)
        megatron.split_sequence(model)
        if model.num_moe_experts:
            tensor_group = Group(model.tensor_model_parallel_size)
            layer = SimpleNamespace(training=True, config=model, attn_tp_group=tensor_group)
            with suppress(AttributeError):  # The check comes before the layer's parts are used.
                megatron.moe.MoELayer.forward(layer, None)


def _provide(model):
    """Run the checks of `provide`, up to where it would build the model."""
    name = type(model).__name__
    if name in ("GPTModelProvider", "MLAModelProvider"):
        with mock.patch.object(model, "transformer_layer_spec", stop), suppress(Accepted):
            model.provide()
    elif name == "HybridModelProvider":
        model.vocab_size = model.vocab_size or 128  # The tokenizer sets this.
        target = "megatron.bridge.models.hybrid.hybrid_provider.MCoreHybridModel"
        with mock.patch(target, stop), suppress(Accepted):
            model.provide(pre_process=True, post_process=True)
