"""The user's calculator, as the checks call it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.wording import shorten
from pytest_perfparity.engine.project import Project
from pytest_perfparity.suites.flops.case import FlopCase
from pytest_perfparity.suites.flops.settings import FlopSettings
from pytest_perfparity.training.devices import Devices
from pytest_perfparity.training.workload import Workload

Outputs = dict[str, Any]


class Calculator:
    def __init__(
        self, hook: str, project: Project, case_of: Callable[[Workload | None], FlopCase]
    ) -> None:
        self.hook = hook
        self.has_read_layout = False
        self._project = project
        self._case_of = case_of

    def outputs(self, workload: Workload | None) -> Outputs:
        case = self._case_of(workload)
        with self._project.isolated():
            returned = self._project.hook(self.hook)(case)
        self.has_read_layout |= case.was_read("layout")
        return _read_outputs(returned, self.hook)

    def flops(self, workload: Workload) -> float:
        flops: float = self.outputs(workload)["flops"]
        return flops


@dataclass(frozen=True)
class FlopContext:
    """All that a check of one case may use."""

    calculator: Calculator
    workload: Workload
    settings: FlopSettings
    devices: Devices


def _read_outputs(returned: object, hook: str) -> Outputs:
    given = returned if isinstance(returned, Mapping) else {"flops": returned}
    outputs = {key: _plain_number(value) for key, value in given.items()}
    flops: Any = outputs.get("flops")
    if not is_number(flops) or flops <= 0:
        shown = shorten(repr(flops), 60) if "flops" in outputs else "a mapping without `flops`"
        raise UserError(
            f"{hook} returned {shown}; it must return the FLOPs of one global batch, finite and above 0"
        )
    return outputs


def _plain_number(value: Any) -> Any:
    """A calculator may answer with a numpy scalar, a tensor of no dimensions or a Fraction."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)
