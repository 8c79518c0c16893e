"""The few sizes of a model that the layout rules need, also if its family is unknown."""

from collections.abc import Mapping
from typing import Any

from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.training.families import family_of
from pytest_perfparity.training.hf_config import text_model

_SPELLINGS = {
    "layers": ("num_hidden_layers", "n_layer"),
    "heads": ("num_attention_heads", "n_head"),
    "kv_heads": ("num_key_value_heads",),
    "experts": ("num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"),
}


def sizes_of_hf_config(hf_config: Mapping[str, Any]) -> dict[str, int]:
    """Return those of `layers`, `heads`, `kv_heads` and `experts` that the config decides."""
    family = family_of(hf_config)
    defaults = family.defaults if family else {}
    sizes = {}
    for name, spellings in _SPELLINGS.items():
        for values in (text_model(hf_config), defaults):
            given = [values[key] for key in spellings if is_count(values.get(key))]
            if given:
                sizes[name] = given[0]
                break
    if family:
        sizes.setdefault("experts", 0)
        if "heads" in sizes:
            sizes.setdefault("kv_heads", sizes["heads"])
    return sizes
