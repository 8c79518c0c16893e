"""Reads the sizes in a config, which must be usable before anything is divided by them."""

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.training.job import Unknown

#: No model comes near this. It keeps a slip such as `t*999999999` from using up the memory.
MAX_LAYERS = 10_000


def size_of(model: Config, key: str, default: int | None = None) -> int:
    """Return a size of at least 1, or raise Unknown."""
    size: int | None = model.integer(key, default)
    if size is None:
        raise Unknown(f"the config has no {model.path_of(key)}")
    if size < 1:
        raise Unknown(f"{model.path_of(key)} is {size}, and must be at least 1")
    return size


def count_of(model: Config, key: str) -> int:
    """Return a size for which 0 and a missing value both mean "none", or raise Unknown."""
    count: int = model.integer(key, 0)
    if count < 0:
        raise Unknown(f"{model.path_of(key)} is {count}, and cannot be negative")
    return count


def limited(layers: int, path: str) -> int:
    """Return a number of layers that is small enough to list them all, or raise Unknown."""
    if layers > MAX_LAYERS:
        raise Unknown(f"{path} gives more than {MAX_LAYERS:,} layers")
    return layers
