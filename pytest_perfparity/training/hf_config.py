"""Reads a Hugging Face config as published: with extra keys, aliases, and defaults left out."""

from collections.abc import Mapping
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_integer

#: A guard against typos. Real models have about 100 layers.
_MAX_LAYERS = 10_000

# The name under which Transformers writes a key depends on its version and on the model.
_ALIASES = (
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
    """The reference count does not know this model, and will not guess."""


def text_model(model: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the language model's keys, which a multimodal config keeps under `text_config`."""
    text_config = model.get("text_config")
    if not isinstance(text_config, Mapping):
        return model
    inherited = {}
    for key in ("model_type", "make_vocab_size_divisible_by"):
        if key in model:
            inherited[key] = model[key]
    return {**inherited, **text_config}


def with_size(model: Mapping[str, Any], key: str, size: int) -> dict[str, Any]:
    """Return a copy of the config with one size of its language model changed."""
    text_config = model.get("text_config")
    if isinstance(text_config, Mapping):
        return {**model, "text_config": _resize(text_config, key, size)}
    return _resize(model, key, size)


def _resize(model: Mapping[str, Any], key: str, size: int) -> dict[str, Any]:
    resized = {**model, key: size}
    layer_types = model.get("layer_types")
    if layer_types and key in ("num_hidden_layers", "n_layer"):
        # The list must keep one entry for each layer, so repeat it or cut it short.
        resized["layer_types"] = [layer_types[layer % len(layer_types)] for layer in range(size)]
    return resized


class HfConfig:
    """Looks up the keys of a language model under any of their aliases, and then in `defaults`."""

    def __init__(self, model: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> None:
        self._given = text_model(model)
        self._defaults = defaults or {}
        # Each layer asks for the same sizes again.
        self._sizes: dict[str, int | None] = {}

    def spelling(self, key: str) -> str:
        """Return the alias that this config uses for the key, or otherwise the key itself."""
        if key in self._given:
            return key
        for aliases in _ALIASES:
            if key not in aliases:
                continue
            for alias in aliases:
                if alias in self._given:
                    return alias
        return key

    def get(self, key: str) -> Any:
        """Return the key's value without validating it, or None if it has none."""
        name = self.spelling(key)
        if name in self._given:
            return self._given[name]
        return self._defaults.get(key)

    def optional_size(self, key: str) -> int | None:
        """Return a size, or None if it is missing, null or 0."""
        if key not in self._sizes:
            self._sizes[key] = self._read_size(key)
        return self._sizes[key]

    def _read_size(self, key: str) -> int | None:
        value = self.get(key)
        if value is None:
            return None
        if not is_integer(value) or value < 0:
            raise UserError(f"model: {self.spelling(key)} must be a whole number, not {value!r}")
        return value or None

    def size(self, key: str) -> int:
        """Return a size that must be above 0."""
        size = self.optional_size(key)
        if size is None:
            raise UserError(
                f"model: {self.spelling(key)} must be a whole number above 0, not {self.get(key)!r}"
            )
        return size

    def layer_indices(self) -> range:
        layer_count = self.size("num_hidden_layers")
        if layer_count > _MAX_LAYERS:
            raise UserError(f"model: num_hidden_layers is above the limit of {_MAX_LAYERS:,}")
        return range(layer_count)

    def layers_of_type(self, wanted: str) -> list[bool] | None:
        """Return, for each layer, whether `layer_types` gives it the wanted type.

        All other layers must be full attention. Return None if the config has no `layer_types`.
        """
        layer_types = self.get("layer_types")
        if layer_types is None:
            return None
        layer_count = len(self.layer_indices())
        if not isinstance(layer_types, list | tuple) or len(layer_types) != layer_count:
            raise UserError(
                f"model: layer_types must list one type for each of the {layer_count} layers"
            )
        for layer_type in layer_types:
            if layer_type not in (wanted, "full_attention"):
                raise Uncountable(
                    f"the reference cannot count a layer of type {layer_type!r} "
                    "in this architecture"
                )
        return [layer_type == wanted for layer_type in layer_types]
