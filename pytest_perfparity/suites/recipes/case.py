"""What a recipes hook is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.core.case_names import Fields


@dataclass(frozen=True)
class RecipeCase:
    name: str
    #: Parsed from the name. An absent optional one is None.
    fields: Fields
    #: Calls the builder.
    build: Callable[..., Any] = field(repr=False)
