"""Reads a Megatron-Bridge `ConfigContainer`, or a mapping that was dumped from one."""

from collections.abc import Mapping
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.training.workload import Layout

TP_PATH = "model.tensor_model_parallel_size"
PP_PATH = "model.pipeline_model_parallel_size"
VPP_PATH = "model.virtual_pipeline_model_parallel_size"
CP_PATH = "model.context_parallel_size"
EP_PATH = "model.expert_model_parallel_size"

_MISSING = object()


class ConfigReader:
    """Reads fields by dotted path from a container, or from one section of it."""

    def __init__(self, config: Any) -> None:
        self._config = config

    def get(self, path: str, default: Any = None) -> Any:
        """Return the field's value, or the default if the field is missing or None.

        Megatron leaves many fields at None until it finalizes the config.
        """
        value = self._config
        for name in path.split("."):
            value = _child(value, name)
            if value is None or value is _MISSING:
                return default
        return value

    def require(self, path: str) -> Any:
        """Return the value of a field that must exist, although it may be None.

        A rule that only used `get` would pass any object that is not a container.
        """
        section_path, _, name = path.rpartition(".")
        section = self._config
        if section_path:
            section = self.get(section_path)
        value = _child(section, name)
        if value is _MISSING:
            raise UserError(
                f"the config has no {path}; "
                "pytest_perfparity.megatron reads Megatron-Bridge's ConfigContainer"
            )
        return value


def layout_of(container: ConfigReader, gpus: int) -> Layout:
    """Return the container's layout on this many GPUs. Data parallelism takes the GPUs left over.

    If `gpus` is not divisible by TP x PP x CP, the layout's own `gpus` differs from it.
    """
    container.require(TP_PATH)
    tp = _parallel_size(container, TP_PATH)
    pp = _parallel_size(container, PP_PATH)
    vpp = _parallel_size(container, VPP_PATH)
    cp = _parallel_size(container, CP_PATH)
    ep = _parallel_size(container, EP_PATH)
    dp = max(gpus // (tp * pp * cp), 1)
    return Layout(tp=tp, pp=pp, vpp=vpp, cp=cp, dp=dp, ep=ep)


def field_in_name(case: Any, field: str) -> Any:
    """Return a field of the recipe's name that the caller cannot do without."""
    value = case.fields.get(field)
    if value is None:
        raise UserError(
            f"this needs the name's {{{field}}}; add that field to the suite's `name_pattern`"
        )
    return value


def gpus_in_name(case: Any) -> int:
    text = str(field_in_name(case, "gpus"))
    if not text.isdecimal() or int(text) == 0:
        raise UserError(
            f"the name's {{gpus}} is {text!r}, which is not a positive whole number; "
            'set fields.gpus = "int"'
        )
    return int(text)


def _parallel_size(container: ConfigReader, path: str) -> int:
    size: int = container.get(path, 1)
    if size < 1:
        raise UserError(f"{path} is {size}; a parallel size must be at least 1")
    return size


def _child(parent: Any, name: str) -> Any:
    if isinstance(parent, Mapping):
        return parent.get(name, _MISSING)
    return getattr(parent, name, _MISSING)
