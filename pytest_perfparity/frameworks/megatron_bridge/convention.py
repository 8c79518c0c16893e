"""What the FLOP formula of Megatron-Bridge counts."""

from pytest_perfparity.training.conventions import Convention, WindowConvention

MEGATRON_BRIDGE_CONVENTION = Convention(
    causal=True,
    window=WindowConvention.DISCRETE,
    norms=True,
    vocab_padding=True,
)
