"""The families of models that the reference can count.

To add one, write its function in `family_layers` and its table in `family_defaults`, and list both
in FAMILIES.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from pytest_perfparity.training import family_defaults, family_layers
from pytest_perfparity.training.blocks import Layer
from pytest_perfparity.training.hf_config import HfConfig, text_model


@dataclass(frozen=True)
class Family:
    """How to read the Hugging Face configs of one `model_type`."""

    build_layers: Callable[[HfConfig], list[Layer]]
    defaults: Mapping[str, Any]
    #: Builds one multi-token prediction layer. If None, that layer is a copy of the last layer.
    build_mtp_layer: Callable[[HfConfig], Layer] | None = None


#: The keys are values of `model_type`.
FAMILIES: Mapping[str, Family] = MappingProxyType(
    {
        "llama": Family(family_layers.llama, family_defaults.LLAMA),
        "mistral": Family(family_layers.mistral, family_defaults.MISTRAL),
        "mixtral": Family(family_layers.mixtral, family_defaults.MIXTRAL),
        "gpt2": Family(family_layers.gpt2, family_defaults.GPT2),
        "gpt_oss": Family(family_layers.gpt_oss, family_defaults.GPT_OSS),
        "gemma2": Family(family_layers.gemma, family_defaults.GEMMA2),
        "gemma3": Family(family_layers.gemma, family_defaults.GEMMA3),
        "gemma3_text": Family(family_layers.gemma, family_defaults.GEMMA3),
        "qwen2": Family(family_layers.qwen, family_defaults.QWEN2),
        "qwen3": Family(family_layers.qwen, family_defaults.QWEN3),
        "qwen3_moe": Family(family_layers.qwen3_moe, family_defaults.QWEN3_MOE),
        "qwen3_next": Family(family_layers.qwen3_next, family_defaults.QWEN3_NEXT),
        "deepseek_v2": Family(family_layers.deepseek, family_defaults.DEEPSEEK_V2),
        "deepseek_v3": Family(family_layers.deepseek, family_defaults.DEEPSEEK_V3),
        "kimi_k2": Family(family_layers.deepseek, family_defaults.DEEPSEEK_V3),
        "nemotron_h": Family(
            family_layers.nemotron_h,
            family_defaults.NEMOTRON_H,
            build_mtp_layer=family_layers.nemotron_h_mtp_layer,
        ),
    }
)


def family_of(model: Mapping[str, Any]) -> Family | None:
    model_type = text_model(model).get("model_type")
    return FAMILIES.get(str(model_type))


def read_hf_config(model: Mapping[str, Any]) -> HfConfig:
    """Return a reader for the config, with its family's defaults if the family is known."""
    family = family_of(model)
    if family is None:
        return HfConfig(model)
    return HfConfig(model, family.defaults)
