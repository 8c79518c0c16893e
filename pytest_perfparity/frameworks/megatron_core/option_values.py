"""A config's options as Megatron Core sees them: with defaults, and with older names replaced."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from pytest_perfparity.frameworks.config import Config, is_left_open
from pytest_perfparity.frameworks.megatron_core.stages import sets_vpp
from pytest_perfparity.training.job import Job, Unknown

#: Every other option is off by default.
_DEFAULTS: Mapping[str, Any] = MappingProxyType(
    {
        "add_bias_linear": True,
        "attention_dropout": 0.1,
        "batch_p2p_comm": True,
        "fp4_recipe": "nvfp4",
        "fp8_recipe": "delayed",
        "hidden_dropout": 0.1,
        "moe_flex_dispatcher_backend": "deepep",
        "moe_layer_freq": 1,
        "moe_router_load_balancing_type": "aux_loss",
        "moe_router_score_function": "softmax",
        "moe_router_topk": 2,
        "moe_token_dispatcher_type": "allgather",
        "normalization": "LayerNorm",
        "num_layers_at_end_in_bf16": 1,
        "num_layers_at_start_in_bf16": 1,
    }
)
#: Where a recipe only names its model, the model sets these. Their defaults then say nothing.
_SET_BY_THE_MODEL = frozenset(
    {
        "add_bias_linear",
        "attention_dropout",
        "experimental_attention_variant",
        "hidden_dropout",
        "moe_grouped_gemm",
        "moe_layer_freq",
        "moe_router_num_groups",
        "moe_router_pre_softmax",
        "moe_router_score_function",
        "moe_shared_expert_intermediate_size",
        "moe_token_dispatcher_type",
        "multi_latent_attention",
        "normalization",
    }
)
#: The values that come from the job, and what a message calls them.
_FROM_THE_JOB = {
    "tp": "TP",
    "pp": "PP",
    "vpp": "VPP",
    "cp": "CP",
    "ep": "EP",
    "etp": "ETP",
    "layers": "layers",
    "experts": "experts",
    "mtp": "MTP layers",
    "precision": "precision",
    "recompute": "recomputation",
    "sequence_parallel": "sequence parallelism",
}
_OLDER_NAMES = {
    "cuda_graph_impl": ("enable_cuda_graph", "external_cuda_graph"),
    "cuda_graph_modules": ("cuda_graph_scope",),
    "moe_router_padding_for_quantization": ("moe_router_padding_for_fp8",),
}
_WHOLE_SCOPES = ("full", "full_iteration", "full_iteration_inference")


class OptionValues:
    """Gives an option by its field's name, or a size by its name in `Job`. May raise Unknown."""

    def __init__(self, model: Config, job: Job) -> None:
        self._model = model
        self._job = job
        self._cache: dict[str, Any] = {}
        self._derived: dict[str, Callable[[], Any]] = {
            "vpp": lambda: sets_vpp(model, job),
            "fp8": lambda: self.written("fp8") or self._is_only_in_the_job("fp8"),
            "fp4": lambda: self.written("fp4") or self._is_only_in_the_job("fp4"),
            "fp8_recipe": self._fp8_recipe,
            "recompute_modules": self._recompute_modules,
            "moe_router_padding_for_quantization": self._pads_for_quantization,
            "cuda_graph_impl": self._cuda_graph_impl,
            "cuda_graph_modules": self._cuda_graph_modules,
        }

    def __getitem__(self, key: str) -> Any:
        if key not in self._cache:
            self._cache[key] = self._read(key)
        return self._cache[key]

    def name_of(self, key: str) -> str:
        """Return what a message calls the option: its path, without the model's section."""
        if key in _FROM_THE_JOB:
            return _FROM_THE_JOB[key]
        path = self.path_of(key)
        return key if path.endswith(f".{key}") else path

    def path_of(self, key: str) -> str:
        """Return the option's path, under the name that the recipe uses for it."""
        if key in _FROM_THE_JOB:
            return self._job.path_of(key)
        for older_name in _OLDER_NAMES.get(key, ()):
            if self._model.get(older_name):
                return self._model.path_of(older_name)
        return self._model.path_of(key)

    def written(self, key: str) -> Any:
        """Return the option as the config has it, or its default."""
        value = self._model.get(key)
        if isinstance(value, str) and is_left_open(value):
            raise self._model.not_a(key, "fixed value")
        if value is not None:
            return value
        if key in _SET_BY_THE_MODEL and not self._model.has("hidden_size"):
            raise Unknown("the recipe leaves some of Megatron Core's options to the model")
        return _DEFAULTS.get(key)

    def names_in(self, key: str) -> list[str]:
        """Return the names in a list, or in a text with commas."""
        value = self.written(key) or []
        if isinstance(value, str):
            return value.split(",")
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise self._model.not_a(key, "list of names")
        return value

    def _read(self, key: str) -> Any:
        if key in self._derived:
            return self._derived[key]()
        if key in _FROM_THE_JOB:
            return self._job.need(key)
        return self.written(key)

    def _is_only_in_the_job(self, number_format: str) -> bool:
        """A framework may keep the precision elsewhere, and copy it here only at start-up."""
        is_written = self.written("fp8") or self.written("fp4")
        return self._job.precision == number_format and not is_written

    def _fp8_recipe(self) -> Any:
        if self._is_only_in_the_job("fp8"):
            raise Unknown("the FP8 recipe is set only at start-up")
        return self.written("fp8_recipe")

    def _recompute_modules(self) -> list[str]:
        modules = ["core_attn"]
        if self.written("recompute_modules") is not None:
            modules = self.names_in("recompute_modules")
        if self.written("moe_layer_recompute"):
            return [*modules, "moe"]
        return modules

    def _pads_for_quantization(self) -> Any:
        older = self.written("moe_router_padding_for_fp8")
        return older or self.written("moe_router_padding_for_quantization")

    def _cuda_graph_scopes(self) -> list[str]:
        return self.names_in("cuda_graph_scope") or self.names_in("cuda_graph_modules")

    def _cuda_graph_impl(self) -> Any:
        """Return None if there are no CUDA graphs."""
        impl = self.written("cuda_graph_impl")
        if self.written("enable_cuda_graph"):
            impl = "local"
        elif self.written("external_cuda_graph"):
            impl = "transformer_engine"
        if impl == "local" and "full_iteration" in self._cuda_graph_scopes():
            return "full_iteration"
        return None if impl == "none" else impl

    def _cuda_graph_modules(self) -> list[str]:
        """Return the captured parts of a layer. None are listed if it is captured whole."""
        impl = self["cuda_graph_impl"]
        if impl is None:
            return []
        modules = [name for name in self._cuda_graph_scopes() if name not in _WHOLE_SCOPES]
        if impl == "local" and ("moe_router" in modules or "moe_preprocess" in modules):
            return [*modules, "moe_router", "moe_preprocess"]
        return modules
