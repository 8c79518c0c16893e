"""Rules and a `describe` hook for Megatron-Bridge's `ConfigContainer`.

Nothing here imports Megatron.
"""

from pytest_perfparity.frameworks.megatron_bridge.describe import describe
from pytest_perfparity.frameworks.megatron_bridge.hooks import (
    batch_divides,
    layout_fits_gpus,
    min_lr_not_above_lr,
    overlap_agrees,
    precision_matches_name,
)

__all__ = [
    "batch_divides",
    "describe",
    "layout_fits_gpus",
    "min_lr_not_above_lr",
    "overlap_agrees",
    "precision_matches_name",
]
