"""Megatron-Bridge's own FLOP accounting, called the way its training loop calls it."""

from types import SimpleNamespace

import pytest
import torch
from megatron.bridge.training.utils import flop_utils


def bridge_flops(case):
    """Count the tokens of one step, then apply Bridge's formula to them.

    The formula alone ignores the layout. It is the token counting that has broken twice.
    """
    config = case.config
    config.model.tensor_model_parallel_size = case.layout.tp
    fill_in_derived_sizes(config)
    totals = count_tokens(case)
    return flop_utils.num_floating_point_operations(config, case.batch, *totals)


def fill_in_derived_sizes(config):
    """Set the three values that the formula reads, and that Bridge sets only when it finalises."""
    model = config.model

    pattern = getattr(model, "hybrid_layer_pattern", None)
    if pattern and "/" not in pattern:
        # Each multi-token prediction layer follows the main layers, after a slash.
        mtp_pattern = model.mtp_hybrid_override_pattern or "*E"
        mtp_layers = model.mtp_num_layers or 0
        model.hybrid_layer_pattern = pattern + f"/{mtp_pattern}" * mtp_layers

    if not model.ffn_hidden_size:
        model.ffn_hidden_size = 4 * model.hidden_size

    if not model.vocab_size:
        if not config.tokenizer.vocab_size:
            pytest.skip("the tokenizer sets the vocabulary")
        model.vocab_size = config.tokenizer.vocab_size


def count_tokens(case):
    """Act as one data-parallel rank, which sees each micro-batch once for each virtual chunk."""
    layout = case.layout
    micro_batches = case.batch // layout.dp // case.micro_batch
    tokens = torch.empty(case.micro_batch, case.seq_len // layout.cp, device="meta")

    state = SimpleNamespace()
    for _ in range(micro_batches):
        for chunk in range(layout.vpp):
            flop_utils.accumulate_flops_metadata(
                state, tokens, vp_stage=chunk, config_seq_len=case.seq_len
            )
    return flop_utils.resolve_global_flops_runtime_stats(
        state, data_parallel_size=layout.dp, vp_size=layout.vpp
    )
