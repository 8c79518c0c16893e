"""What the FLOP formula of Megatron-LM counts."""

from pytest_perfparity.training.conventions import Convention

MEGATRON_LM_CONVENTION = Convention(causal=True, norms=True, vocab_padding=True)
