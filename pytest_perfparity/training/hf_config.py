"""A Hugging Face config as it is published: with extra keys, other spellings and defaults left out."""

from collections.abc import Mapping
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_integer

#: Real models have about 100.
MOST_LAYERS = 10_000

# Transformers writes some keys under either name, depending on its version.
_SPELLINGS = (
    ("num_experts", "num_local_experts", "n_routed_experts"),
    ("num_experts_per_tok", "experts_per_token"),
    ("hidden_size", "n_embd"),
    ("num_hidden_layers", "n_layer"),
    ("num_attention_heads", "n_head"),
    ("n_groups", "mamba_n_groups"),
    ("head_dim", "attention_head_dim"),
    ("sliding_window_pattern", "_sliding_window_pattern"),
    ("layer_types", "layers_block_type"),
)


class Uncountable(Exception):
    """The reference does not know this model, and will not guess."""


def text_model(model: Mapping[str, Any]) -> Mapping[str, Any]:
    """The language model's keys, which a multimodal config keeps under `text_config`."""
    inner = model.get("text_config")
    if not isinstance(inner, Mapping):
        return model
    shared = {
        key: model[key] for key in ("model_type", "make_vocab_size_divisible_by") if key in model
    }
    return {**shared, **inner}


class HfConfig:
    def __init__(self, model: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> None:
        self._given = text_model(model)
        self._defaults = defaults or {}

    def spelling(self, key: str) -> str:
        """The name under which this config gives the key."""
        names = next((names for names in _SPELLINGS if key in names), ())
        return next((name for name in (key, *names) if name in self._given), key)

    def get(self, key: str) -> Any:
        name = self.spelling(key)
        return self._given[name] if name in self._given else self._defaults.get(key)

    def optional(self, key: str) -> int | None:
        """A size that may be null or 0, which both mean "none"."""
        value = self.get(key)
        if value is not None and not (is_integer(value) and value >= 0):
            raise UserError(f"model: {self.spelling(key)} must be a whole number, not {value!r}")
        return value or None

    def __getitem__(self, key: str) -> int:
        if size := self.optional(key):
            return size
        raise UserError(
            f"model: {self.spelling(key)} must be a whole number above 0, not {self.get(key)!r}"
        )

    def layers(self) -> range:
        if self["num_hidden_layers"] > MOST_LAYERS:
            raise UserError(f"model: num_hidden_layers is above the limit of {MOST_LAYERS:,}")
        return range(self["num_hidden_layers"])

    def layers_of_type(self, wanted: str) -> list[bool] | None:
        """Which layers `layer_types` gives this type and not full attention. None if it is not given."""
        types = self.get("layer_types")
        if types is None:
            return None
        if not isinstance(types, list | tuple) or len(types) != len(self.layers()):
            raise UserError(
                f"model: layer_types must list one type for each of the {len(self.layers())} layers"
            )
        for other in types:
            if other not in (wanted, "full_attention"):
                raise Uncountable(
                    f"the reference cannot count a layer of type {other!r} in this architecture"
                )
        return [kind == wanted for kind in types]
