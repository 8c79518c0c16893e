"""What a flops hook is given, and what it must give back."""

import copy
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from pytest_perfparity.errors import UserError
from pytest_perfparity.files.table import is_number
from pytest_perfparity.names import Fields
from pytest_perfparity.words import shortened, suggestion
from pytest_perfparity.workload.spec import WORKLOAD_KEYS, Workload

Outputs = dict[str, Any]


class FlopCase:
    """A workload as one call of a hook sees it: a private copy, which notes what the hook reads."""

    def __init__(self, name: str, fields: Fields, workload: Workload | None, build: Callable[[], Any] | None) -> None:
        self.name = name
        self.fields = dict(fields)
        self._workload = workload
        self._build = build

    def __getattr__(self, key: str) -> Any:
        vars(self)[key] = self._config() if key == "config" else self._from_workload(key)
        return vars(self)[key]

    def _config(self) -> Any:
        if self._build is None:
            raise UserError("case.config exists only in a suite with `from_recipes`")
        return self._build()

    def _from_workload(self, key: str) -> Any:
        if key not in ("model", *WORKLOAD_KEYS):
            known = ("name", "fields", "config", "model", *WORKLOAD_KEYS)
            raise AttributeError(f"a flops case has no {key!r}; {suggestion(key, known)}")
        if self._workload is None:
            raise UserError(f"case.{key} is known only once a `describe` hook has returned it; read case.config")
        return copy.deepcopy(getattr(self._workload, key))

    def __repr__(self) -> str:
        return f"FlopCase({self.name!r})"

    def was_read(self, key: str) -> bool:
        return key in vars(self)


def read_outputs(returned: object, hook: str) -> Outputs:
    given = returned if isinstance(returned, Mapping) else {"flops": returned}
    outputs = {key: _plain_number(value) for key, value in given.items()}
    flops = outputs.get("flops")
    if not is_number(flops) or flops <= 0:  # type: ignore[operator]
        shown = shortened(repr(flops), 60) if "flops" in outputs else "a mapping without `flops`"
        raise UserError(f"{hook} returned {shown}; it must return the FLOPs of one global batch, finite and above 0")
    return outputs


def _plain_number(value: Any) -> Any:
    """A calculator may answer with a numpy scalar, a tensor of no dimensions or a Fraction."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)
