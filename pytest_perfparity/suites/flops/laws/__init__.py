"""Laws that every FLOP calculator must obey, whatever it chooses to count.

Each law calls the calculator on variants of a workload and compares the results. It tries the
simplest variants first, so that a failure shows a small example.
"""

from pytest_perfparity.suites.flops.laws.layout import check_layout
from pytest_perfparity.suites.flops.laws.lora import check_lora
from pytest_perfparity.suites.flops.laws.packing import check_packing
from pytest_perfparity.suites.flops.laws.sensitivity import check_sensitivity

__all__ = ["check_layout", "check_lora", "check_packing", "check_sensitivity"]
