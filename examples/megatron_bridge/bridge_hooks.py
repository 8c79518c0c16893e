"""Megatron-Bridge's own FLOP calculator, as the gate calls it."""

import pytest
from megatron.bridge.training.utils.flop_utils import num_floating_point_operations


def bridge_flops(case):
    config = case.config
    model = config.model
    # The calculator reads two sizes that a recipe may leave for finalising to fill in.
    model.ffn_hidden_size = model.ffn_hidden_size or 4 * model.hidden_size
    model.vocab_size = (
        model.vocab_size or config.tokenizer.vocab_size or pytest.skip("the tokenizer sets the vocabulary")
    )
    return num_floating_point_operations(config, config.train.global_batch_size)
