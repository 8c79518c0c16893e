"""Megatron-Bridge's own FLOP accounting, driven as its training loop drives it."""

from types import SimpleNamespace

import pytest
import torch
from megatron.bridge.training.utils import flop_utils


def bridge_flops(case):
    """The formula alone ignores the layout. What broke twice was the counting of tokens that feeds it."""
    config, layout = case.config, case.layout
    model = config.model
    model.tensor_model_parallel_size = layout.tp
    # The calculator reads three things that a recipe leaves for finalising to fill in.
    if getattr(model, "hybrid_layer_pattern", None) and "/" not in model.hybrid_layer_pattern:
        model.hybrid_layer_pattern += f"/{model.mtp_hybrid_override_pattern or '*E'}" * (
            model.mtp_num_layers or 0
        )
    model.ffn_hidden_size = model.ffn_hidden_size or 4 * model.hidden_size
    model.vocab_size = (
        model.vocab_size
        or config.tokenizer.vocab_size
        or pytest.skip("the tokenizer sets the vocabulary")
    )

    # One data-parallel rank: it sees its slice of each micro-batch once for each virtual chunk.
    state = SimpleNamespace()
    tokens = torch.empty(case.micro_batch, case.seq_len // layout.cp, device="meta")
    for _ in range(case.batch // layout.dp // case.micro_batch):
        for chunk in range(layout.vpp):
            flop_utils.accumulate_flops_metadata(
                state, tokens, vp_stage=chunk, config_seq_len=case.seq_len
            )
    totals = flop_utils.resolve_global_flops_runtime_stats(
        state, data_parallel_size=layout.dp, vp_size=layout.vpp
    )
    return flop_utils.num_floating_point_operations(config, case.batch, *totals)
