"""Reads the precision that a name promises, and the precision that a container trains in."""

import re
from typing import NamedTuple

from pytest_perfparity.frameworks.megatron_bridge.container import ConfigReader

# The narrowest format comes first: `bf16_with_fp8_current_scaling_mixed` counts as FP8.
_REDUCED_FORMATS = ("fp4", "fp8", "bf16", "fp16")

# The keys are values of `fp8_recipe`. The patterns match how recipe names and Megatron-Bridge's
# presets spell them.
_FP8_SCALING_PATTERNS = {
    "mxfp8": r"mx",
    "tensorwise": r"cs|current",
    "blockwise": r"sc$|subchannel|block",
    "delayed": r"ds$|delayed",
}


class Precision(NamedTuple):
    """A number format such as "fp8", and for FP8 its scaling recipe. None means not stated."""

    number_format: str | None
    scaling: str | None = None

    def __str__(self) -> str:
        if self.scaling:
            return f"{self.number_format} ({self.scaling} scaling)"
        return str(self.number_format)


def parse_precision(name: str) -> Precision:
    """Read a name such as `fp8cs` or `bf16_with_mxfp8_mixed`."""
    name = name.lower()
    number_format = _narrowest_format_in(name)
    if number_format == "fp8":
        for scaling, pattern in _FP8_SCALING_PATTERNS.items():
            if re.search(pattern, name):
                return Precision("fp8", scaling)
    return Precision(number_format)


def precision_of(container: ConfigReader) -> Precision:
    """Read `mixed_precision`: a preset's name, a config, or None to use the model's own flags."""
    setting = container.require("mixed_precision")
    if isinstance(setting, str):
        preset = parse_precision(setting)
        if preset.number_format == "fp8" and preset.scaling is None:
            return Precision("fp8", "tensorwise")
        return preset

    if setting is None:
        setting = container.get("model")
    flags = ConfigReader(setting)
    number_format = _narrowest_format_enabled(flags)
    if number_format != "fp8":
        return Precision(number_format)
    scaling = flags.get("fp8_recipe")
    # The recipe is either a string or a member of Megatron's enum.
    return Precision("fp8", getattr(scaling, "value", scaling))


def _narrowest_format_in(name: str) -> str | None:
    for number_format in (*_REDUCED_FORMATS, "fp32"):
        if number_format in name:
            return number_format
    return None


def _narrowest_format_enabled(flags: ConfigReader) -> str:
    for number_format in _REDUCED_FORMATS:
        if flags.get(number_format):
            return number_format
    return "fp32"
