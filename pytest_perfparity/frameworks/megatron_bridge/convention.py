"""What the FLOP formula of Megatron-Bridge counts."""

from pytest_perfparity.training.conventions import Convention

MEGATRON_BRIDGE_CONVENTION = Convention(
    causal=True, window="discrete", norms=True, vocab_padding=True
)
