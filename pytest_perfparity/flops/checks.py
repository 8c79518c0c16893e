"""The checks of a flops suite that need no golden. To add one, list it here."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from pytest_perfparity.flops import laws
from pytest_perfparity.flops.accounting import check_accounting
from pytest_perfparity.flops.calculator import Trial
from pytest_perfparity.flops.reference import check_reference
from pytest_perfparity.gate.suite import Verdict
from pytest_perfparity.workload.spec import Workload


class Check(NamedTuple):
    run: Callable[[Trial], Verdict]
    applies: Callable[[Workload], object] = lambda _: True
    #: Runs only where the settings ask for it.
    opt_in: bool = True


CHECKS: Mapping[str, Check] = MappingProxyType(
    {
        "reference": Check(check_reference),
        "accounting": Check(check_accounting, lambda workload: workload.step_time, opt_in=False),
        "layout": Check(laws.check_layout),
        "packing": Check(laws.check_packing, lambda workload: workload.packs),
        "sensitivity": Check(laws.check_sensitivity),
        "lora": Check(laws.check_lora, lambda workload: workload.lora),
    }
)
