"""What the FLOP formula of NeMo RL counts."""

from pytest_perfparity.training.conventions import Convention

NEMO_RL_CONVENTION = Convention(causal=True)
