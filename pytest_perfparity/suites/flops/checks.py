"""The checks of a flops suite that need no golden. To add one, list it here."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from pytest_perfparity.engine.suite import Verdict
from pytest_perfparity.suites.flops import laws
from pytest_perfparity.suites.flops.accounting import check_accounting
from pytest_perfparity.suites.flops.calculator import FlopContext
from pytest_perfparity.suites.flops.reference import check_reference
from pytest_perfparity.training.workload import Workload


class Check(NamedTuple):
    run: Callable[[FlopContext], Verdict]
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
