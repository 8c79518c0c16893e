"""Runs Megatron's own start-up checks on a CPU. Only tests/real can use this.

Megatron's code runs unchanged, as one rank of process groups that only know their size.
"""

import copy
from collections import Counter
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from unittest import mock

#: How Megatron refuses a config. Any other exception is a fault of this test.
REFUSALS = (AssertionError, ValueError, RuntimeError)


class Accepted(Exception):
    """Megatron's code has passed its checks, and now needs a real device or process group."""


def stop(*_, **__):
    raise Accepted


class Group:
    def __init__(self, size, rank=0):
        self.size = lambda: size
        self.rank = lambda: rank


class Megatron:
    """Each method raises one of `REFUSALS` where a real job would."""

    def __init__(self):
        import torch
        from megatron.bridge.models.gpt_provider import GPTModelProvider
        from megatron.bridge.models.hybrid.hybrid_provider import HybridModelProvider
        from megatron.core import parallel_state, utils
        from megatron.core.models.gpt import experimental_attention_variant_module_specs as specs
        from megatron.core.models.hybrid import hybrid_layer_allocation
        from megatron.core.ssm import mamba_context_parallel, mamba_mixer
        from megatron.core.tensor_parallel import layers, mappings
        from megatron.core.transformer import transformer_block, transformer_config
        from megatron.core.transformer.moe import moe_layer

        self.torch = torch
        self.gpt_provider = GPTModelProvider
        self.hybrid_provider = HybridModelProvider
        self.parallel_state = parallel_state
        self.utils = utils
        self.specs = specs
        self.allocation = hybrid_layer_allocation
        self.mamba_cp = mamba_context_parallel
        self.mamba = mamba_mixer
        self.linear_layers = layers
        self.mappings = mappings
        self.block = transformer_block
        self.config = transformer_config
        self.moe = moe_layer

    @contextmanager
    def without_a_cluster(self):
        with (
            mock.patch.multiple(
                self.torch.distributed,
                is_initialized=lambda: True,
                get_rank=lambda group=None: group.rank() if group else 0,
                get_world_size=lambda group: group.size(),
            ),
            mock.patch.multiple(self.parallel_state, create_group=stop, get_nccl_options=stop),
            mock.patch.multiple(self.mamba, build_module=stop, HAVE_MAMBA_SSM=True),
            mock.patch.object(self.allocation, "log_on_each_pipeline_stage", lambda *_, **__: None),
            mock.patch.object(self.config, "is_te_min_version", lambda _: True),
        ):
            yield

    def finalize(self, fields):
        is_hybrid = "hybrid_layer_pattern" in fields or "hybrid_override_pattern" in fields
        provider = self.hybrid_provider if is_hybrid else self.gpt_provider
        model = provider(**copy.deepcopy(fields), apply_rope_fusion=False)
        model.use_cpu_initialization = True
        model.perform_initialization = False
        model.finalize()
        return model

    def start(self, fields, gpus):
        """Return the number of layers that each stage builds."""
        model = self.finalize(fields)
        pattern = getattr(model, "hybrid_layer_pattern", None)
        if pattern and model.virtual_pipeline_model_parallel_size is None:
            # Megatron-LM derives this while it reads its arguments.
            segments = self.allocation.get_hybrid_total_pipeline_segment_count(pattern)
            vpp = segments // model.pipeline_model_parallel_size
            model.virtual_pipeline_model_parallel_size = vpp if vpp > 1 else None

        self.form_groups(model, gpus)
        stages = self.allocate_layers(model, pattern)
        # Megatron does not notice this itself, and trains another model than the one configured.
        assert sum(stages) == model.num_layers
        self.build_blocks(model, pattern)
        self.split_sequence(model)
        return stages

    def form_groups(self, model, gpus):
        self.parallel_state.set_virtual_pipeline_model_parallel_world_size(None)
        with suppress(Accepted):
            self.parallel_state.initialize_model_parallel(
                tensor_model_parallel_size=model.tensor_model_parallel_size,
                pipeline_model_parallel_size=model.pipeline_model_parallel_size,
                virtual_pipeline_model_parallel_size=model.virtual_pipeline_model_parallel_size,
                context_parallel_size=model.context_parallel_size,
                expert_model_parallel_size=model.expert_model_parallel_size,
                expert_tensor_parallel_size=model.expert_tensor_parallel_size,
                gtp_remat_size=model.gtp_weight_remat_size,
                expert_gtp_remat_size=model.expert_gtp_weight_remat_size,
                local_world_size=gpus,
            )

    def allocate_layers(self, model, pattern):
        pp = model.pipeline_model_parallel_size
        vpp = model.virtual_pipeline_model_parallel_size
        stages = []
        for virtual_stage in range(vpp) if vpp else [None]:
            for rank in range(pp):
                self.parallel_state.set_pipeline_model_parallel_rank(rank)
                if not pattern:
                    stages.append(self.block.get_num_layers_to_build(model, virtual_stage, rank))
                    continue
                symbols, _ = self.allocation.select_pipeline_segment(
                    self.allocation.parse_hybrid_pattern(pattern).main_pattern,
                    Group(pp, rank),
                    virtual_stage,
                    first_stage_layers=model.num_layers_in_first_pipeline_stage,
                    last_stage_layers=model.num_layers_in_last_pipeline_stage,
                )
                stages.append(len(symbols))
        return stages

    def build_blocks(self, model, pattern):
        groups = SimpleNamespace(
            tp=Group(model.tensor_model_parallel_size),
            ep=Group(model.expert_model_parallel_size),
        )
        if pattern:
            counts = self.allocation.get_hybrid_layer_counts(pattern)
        elif model.num_moe_experts:
            has_experts = self.specs.get_moe_layer_pattern(model)
            counts = Counter({"E": has_experts.count(1), "-": has_experts.count(0)})
        else:
            counts = Counter("-")

        if counts["-"]:
            self.build_projection(model, model.ffn_hidden_size, groups.tp)
        if counts["E"]:
            layer = self.moe.MoELayer.__new__(self.moe.MoELayer)
            self.moe.BaseMoELayer.__init__(layer, model, pg_collection=groups)
            expert_group = Group(model.expert_tensor_parallel_size)
            self.build_projection(model, model.moe_ffn_hidden_size, expert_group)
            if layer.use_shared_expert:
                self.build_projection(model, model.moe_shared_expert_intermediate_size, groups.tp)
        if counts["M"]:
            self.build_mamba(model, groups)

    def build_projection(self, model, size, group):
        """Build the last projection of an MLP, as far as its weight."""
        with mock.patch.object(self.linear_layers, "Parameter", stop), suppress(Accepted):
            self.linear_layers.RowParallelLinear(
                size,
                model.hidden_size,
                config=model,
                init_method=None,
                bias=False,
                input_is_parallel=True,
                skip_bias_add=True,
                tp_group=group,
            )

    def build_mamba(self, model, groups):
        mixer = self.mamba.MambaMixer.__new__(self.mamba.MambaMixer)
        with suppress(Accepted):
            submodules = self.mamba.MambaMixerSubmodules()
            mixer.__init__(model, submodules, model.hidden_size, pg_collection=groups)
        self.mamba_cp.MambaContextParallel(
            cp_group=Group(model.context_parallel_size),
            d_inner_local_tp=mixer.d_inner_local_tp,
            nheads_local_tp=mixer.nheads_local_tp,
            ngroups_local_tp=mixer.ngroups_local_tp,
            d_state=mixer.d_state,
            conv1d_weight_cp1=None,
            conv1d_bias_cp1=None,
            conv1d_padding=0,
            dt_bias_cp1=None,
            A_log_cp1=None,
            D_cp1=None,
            D_has_hdim=False,
        )

    def split_sequence(self, model):
        batch = {"tokens": self.torch.zeros(1, model.seq_length)}
        context_group = Group(model.context_parallel_size)
        batch = self.utils.get_batch_on_this_cp_rank(batch, False, context_group)
        if model.sequence_parallel:
            tensor_group = Group(model.tensor_model_parallel_size)
            self.mappings._split_along_first_dim(batch["tokens"].T, tensor_group)

    def accept_options(self, fields):
        model = self.finalize(fields)
        if model.num_moe_experts:
            tensor_group = Group(model.tensor_model_parallel_size)
            layer = SimpleNamespace(training=True, config=model, attn_tp_group=tensor_group)
            with suppress(AttributeError):  # The check comes before the layer's parts are used.
                self.moe.MoELayer.forward(layer, None)
