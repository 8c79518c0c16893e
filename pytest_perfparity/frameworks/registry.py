"""The frameworks that the settings can name. To add one, list it here."""

from collections.abc import Mapping
from types import MappingProxyType

_PACKAGE = "pytest_perfparity.frameworks"

#: They are written as a user's own framework is, and each is imported only if a suite names it.
FRAMEWORKS: Mapping[str, str] = MappingProxyType(
    {
        "megatron-bridge": f"{_PACKAGE}.megatron_bridge.framework:MegatronBridge",
        "megatron-lm": f"{_PACKAGE}.megatron_lm.framework:MegatronLm",
        "nemo-rl": f"{_PACKAGE}.nemo_rl.framework:NemoRl",
        "torchtitan": f"{_PACKAGE}.torchtitan.framework:Torchtitan",
        "maxtext": f"{_PACKAGE}.maxtext.framework:MaxText",
        "hydra": f"{_PACKAGE}.hydra.framework:Hydra",
        "inferencex": f"{_PACKAGE}.inferencex.framework:InferenceX",
    }
)
