"""Reading a `ConfigContainer`, or a mapping dumped from one."""

from collections.abc import Mapping
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.training.workload import Layout

FIELD_OF = {
    "tp": "tensor_model_parallel_size",
    "pp": "pipeline_model_parallel_size",
    "vpp": "virtual_pipeline_model_parallel_size",
    "cp": "context_parallel_size",
    "ep": "expert_model_parallel_size",
}
_MISSING = object()


def optional(config: Any, path: str, default: Any = None) -> Any:
    """The value at a dotted path. Megatron leaves many at None until it finalises, which gives the default too."""
    for name in path.split("."):
        config = (
            config.get(name, default)
            if isinstance(config, Mapping)
            else getattr(config, name, default)
        )
        if config is None or config is default:
            return default
    return config


def required(config: Any, path: str) -> Any:
    """A value without which the rule would check nothing. It may be None."""
    section, _, name = path.rpartition(".")
    holder = optional(config, section) if section else config
    value = (
        holder.get(name, _MISSING)
        if isinstance(holder, Mapping)
        else getattr(holder, name, _MISSING)
    )
    if value is _MISSING:
        raise UserError(
            f"the config has no {path}; pytest_perfparity.megatron reads Megatron-Bridge's ConfigContainer"
        )
    return value


def from_name(case: Any, field: str) -> Any:
    if case.fields.get(field) is None:
        raise UserError(
            f"this needs the name's {{{field}}}; add that field to the suite's `name_pattern`"
        )
    return case.fields[field]


def gpus_in_name(case: Any) -> int:
    text = str(from_name(case, "gpus"))
    if not text.isdecimal() or int(text) == 0:
        raise UserError(
            f'the name\'s {{gpus}} is {text!r}, which is no count; set fields.gpus = "int"'
        )
    return int(text)


def layout_of(config: Any, gpus: int) -> Layout:
    """Data parallelism takes the GPUs that are left. Where the rest does not divide them, `.gpus` differs."""
    required(config, f"model.{FIELD_OF['tp']}")
    sizes = {name: optional(config, f"model.{field}", 1) for name, field in FIELD_OF.items()}
    for name, size in sizes.items():
        if size < 1:
            raise UserError(f"model.{FIELD_OF[name]} is {size}; a parallel size must be at least 1")
    return Layout(**sizes, dp=max(gpus // (sizes["tp"] * sizes["pp"] * sizes["cp"]), 1))
