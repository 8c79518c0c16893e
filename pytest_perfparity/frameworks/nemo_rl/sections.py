"""Which parts of a recipe are in use: its algorithm, and the backend of each of its models."""

from dataclasses import dataclass
from enum import Enum

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.training.job import Job, Unknown

#: A recipe has a section that is named after its algorithm.
_ALGORITHMS = ("distillation", "dpo", "sft", "grpo", "ppo", "rm")


class Backend(Enum):
    """The value is the key of the backend's block."""

    MEGATRON = "megatron_cfg"
    DTENSOR = "dtensor_cfg"


@dataclass(frozen=True)
class Role:
    """A model on the training GPUs: the policy, a value model, or a teacher."""

    #: The config path of its section.
    name: str
    section: Config
    job: Job

    @property
    def trains(self) -> bool:
        return self.name in ("policy", "value")


def algorithm_of(config: Config) -> str | None:
    for algorithm in _ALGORITHMS:
        if config.has(algorithm):
            return algorithm
    return None


def trains_on_pairs(config: Config) -> bool:
    """Each row of such a batch is two sequences, the chosen and the rejected one."""
    return algorithm_of(config) in ("dpo", "rm")


def generates(config: Config) -> bool:
    """Return whether the job makes rollouts. Distillation from a list of `teachers` does not."""
    is_online = algorithm_of(config) in ("grpo", "ppo", "distillation")
    return is_online and not config.has("teachers") and config.has("policy.generation.backend")


def enabled_backends(section: Config) -> list[Backend]:
    switches = [f"{backend.value}.enabled" for backend in Backend]
    if not any(section.has(switch) for switch in switches):
        raise Unknown(f"the config has no {' or '.join(map(section.path_of, switches))}")
    return [backend for backend in Backend if section.flag(f"{backend.value}.enabled")]


def backend_of(section: Config) -> Backend:
    """Return the backend that is live, or raise Unknown. The other one's block is dead."""
    backends = enabled_backends(section)
    if len(backends) != 1:
        switches = [section.path_of(f"{backend.value}.enabled") for backend in Backend]
        raise Unknown(f"exactly one of {' and '.join(switches)} must be true")
    return backends[0]


def batches_by_tokens(section: Config) -> str | None:
    """Return the block that fills micro-batches up to a number of tokens, if one is on."""
    for block in ("dynamic_batching", "sequence_packing"):
        if section.flag(f"{block}.enabled"):
            return block
    return None


def size_at(config: Config, path: str, default: int | None = None) -> int:
    """Return a whole number of at least 1, or raise Unknown."""
    size: int | None = config.integer(path, default)
    if size is None:
        raise Unknown(f"the config has no {config.path_of(path)}")
    if size < 1:
        raise Unknown(f"{config.path_of(path)} is {size}, and must be at least 1")
    return size


def mapping_at(config: Config, path: str) -> dict[object, object]:
    """Return a section's entries, or raise Unknown. A missing section has none."""
    entries = config.get(path, {})
    if not isinstance(entries, dict):
        raise config.not_a(path, "mapping")
    return entries
