"""The devices that a recipe names, which it does only for compiling ahead of time."""

import math
import re
from typing import NamedTuple

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.training.job import Unknown

TOPOLOGY = "compile_topology"
TOPOLOGY_SLICES = "compile_topology_num_slices"


class _Generation(NamedTuple):
    device: str
    #: A topology's number counts cores, and JAX shows the two cores of some chips as one device.
    cores_per_device: int


# After MaxText's utils/accelerator_to_spec_map.py.
_GENERATIONS = {
    "v4": _Generation("tpuv4", cores_per_device=2),
    "v5p": _Generation("tpuv5p", cores_per_device=2),
    "v5e": _Generation("tpuv5e", cores_per_device=1),
    "v6e": _Generation("tpuv6e", cores_per_device=1),
    "tpu7x": _Generation("tpuv7", cores_per_device=1),
}


class Slice(NamedTuple):
    device: str
    size: int


def slice_of(config: Config) -> Slice:
    topology = config.text(TOPOLOGY)
    if not topology:
        raise Unknown(f"the config has no {TOPOLOGY}; give `gpu` in the suite's `job` table")
    if topology == "a3":
        return Slice("h100", size=8)
    match = re.fullmatch(r"(\w+)-([1-9]\d*)", topology)
    if match is None or match[1] not in _GENERATIONS:
        raise Unknown(f"{TOPOLOGY} is not a known one; give `gpus` and `gpu` in the `job` table")
    generation = _GENERATIONS[match[1]]
    return Slice(generation.device, int(match[2]) // generation.cores_per_device)


def stated_devices(config: Config) -> tuple[int, str] | None:
    """Return the number of devices and the key that gives it, if one does."""
    if config.flag("internal_compile"):
        key = "internal_compile_num_devices"
        return config.integer(key, -1), key
    if config.text(TOPOLOGY):
        slices = config.integer(TOPOLOGY_SLICES, -1)
        if slices < 1:
            raise Unknown(f"{TOPOLOGY} gives one slice, but {TOPOLOGY_SLICES} is not set; set it")
        return slice_of(config).size * slices, TOPOLOGY

    shape = str(config.get("subslice_shape", ""))
    if config.flag("enable_single_controller") and re.fullmatch(r"\d+(\s*,\s*\d+)*", shape):
        return math.prod(map(int, shape.split(","))), "subslice_shape"
    return None


def stated_slices(config: Config) -> int | None:
    for key in ("num_slices", TOPOLOGY_SLICES):
        slices: int = config.integer(key, -1)
        if slices > 0:
            return slices
    return None
