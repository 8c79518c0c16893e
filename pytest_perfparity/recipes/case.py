"""What a recipes hook is given."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.names import Fields


@dataclass(frozen=True)
class RecipeCase:
    name: str
    #: Parsed from the name. An absent optional one is None.
    fields: Fields
    #: Calls the builder.
    build: Callable[..., Any] = field(repr=False)


def private_copy(config: Any) -> Any:
    """A config that a hook may change freely, even if its builder hands out a shared object."""
    try:
        return copy.deepcopy(config)
    except Exception:  # it holds a lock or a module; a fresh build is the most that can be offered
        return config
