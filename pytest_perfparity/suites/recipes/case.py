"""What the hooks of a recipes suite receive."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.core.case_names import Fields


@dataclass(frozen=True)
class RecipeCase:
    """One recipe, as `new`, `legacy` and rules receive it."""

    name: str
    #: The parts of the name, as `name_pattern` splits it. An absent optional part is None.
    fields: Fields
    #: Calls the builder with the given arguments, and returns a config that the hook may change.
    build: Callable[..., Any] = field(repr=False)
