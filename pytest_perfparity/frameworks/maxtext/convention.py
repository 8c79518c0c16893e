"""What the FLOP formula of MaxText counts."""

from pytest_perfparity.training.conventions import Convention

MAXTEXT_CONVENTION = Convention(causal=True, window="continuous", router=True, mtp_head=False)
