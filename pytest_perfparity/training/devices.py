"""Dense peak TFLOP/s by device and precision, without the factor of two that vendors add for sparsity."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.wording import comma_list, did_you_mean

_NEMO_RL = "NVIDIA-NeMo/RL, nemo_rl/utils/flops_tracker.py at 7ea279ab"
_TORCHTITAN = "pytorch/torchtitan, torchtitan/tools/utils.py at b5bcd76c"
_HANDBOOK = "stas00/ml-engineering, compute/accelerator/README.md at b9e29720"
_LATER_HANDBOOK = "stas00/ml-engineering, compute/accelerator/README.md as of October 2026"


class Published(NamedTuple):
    devices: tuple[str, ...]
    peaks: Mapping[str, float]
    source: str


# Sources disagree on a few devices. Each figure stands, and a calculator may use any of them.
PUBLISHED = (
    Published(("a100", "a100pcie", "a100sxm"), {"bf16": 312, "tf32": 156, "fp32": 19.5}, _NEMO_RL),
    Published(("h100", "h100sxm", "h200"), {"bf16": 989.5, "tf32": 494.5, "fp32": 67}, _NEMO_RL),
    Published(("b200", "b300"), {"bf16": 2250, "tf32": 1100, "fp32": 80}, _NEMO_RL),
    Published(("gb200", "gb300"), {"bf16": 2450, "tf32": 1250, "fp32": 80}, _NEMO_RL),
    Published(("h100", "h100sxm", "h200"), {"bf16": 989}, _TORCHTITAN),
    Published(("h100pcie",), {"bf16": 756}, _TORCHTITAN),
    Published(("h100nvl",), {"bf16": 835}, _TORCHTITAN),
    Published(("h20",), {"bf16": 148}, _TORCHTITAN),
    Published(("l40s",), {"bf16": 362}, _TORCHTITAN),
    Published(("gb200", "gb300", "mi355x"), {"bf16": 2500}, _TORCHTITAN),
    Published(("mi300x", "mi325x"), {"bf16": 1300}, _TORCHTITAN),
    Published(("mi250x",), {"bf16": 191.5}, _TORCHTITAN + ", for one of its two dies"),
    Published(("tpuv4",), {"bf16": 275}, _TORCHTITAN),
    Published(("tpuv5e",), {"bf16": 197}, _TORCHTITAN),
    Published(("tpuv5p",), {"bf16": 459}, _TORCHTITAN),
    Published(("tpuv6e",), {"bf16": 918}, _TORCHTITAN),
    Published(("tpuv7",), {"bf16": 1153.5}, _TORCHTITAN + ", for one device, which is half a chip"),
    Published(("h100", "h100sxm", "h200"), {"fp8": 1979}, _HANDBOOK),
    Published(("gh200",), {"bf16": 989, "fp8": 1979, "tf32": 494.5, "fp32": 67}, _HANDBOOK),
    Published(("l40s",), {"fp8": 733}, _HANDBOOK),
    Published(("h100pcie",), {"fp8": 1513}, _HANDBOOK),
    Published(("b200",), {"fp8": 4500, "fp4": 9000, "tf32": 1125}, _HANDBOOK),
    Published(("gb200",), {"fp8": 5000, "fp4": 10000}, _HANDBOOK),
    Published(("mi300x", "mi325x"), {"fp8": 2600}, _HANDBOOK),
    Published(("mi355x",), {"bf16": 2300, "fp8": 4600, "fp4": 9200}, _HANDBOOK),
    Published(("b300",), {"fp8": 4500, "fp4": 13500}, _LATER_HANDBOOK),
    Published(("gb300",), {"fp8": 5000, "fp4": 15000}, _LATER_HANDBOOK),
    Published(("mi350x",), {"bf16": 2300, "fp8": 4600, "fp4": 9200}, _LATER_HANDBOOK),
    Published(("mi355x",), {"fp8": 5000, "fp4": 10100}, _LATER_HANDBOOK),
    Published(("h200nvl",), {"bf16": 835, "fp8": 1670}, _LATER_HANDBOOK),
)

_VENDORS_AND_MEMORY = re.compile(r"\b(nvidia|amd|instinct|google|dgx|hgx|\d+gb|hbm\w*)\b")
# FP16 runs on the same units as BF16, and every scaling recipe of FP8 or FP4 on the same units as the rest.
_PRECISIONS = (
    ("fp8", r"fp8|float8"),
    ("fp4", r"fp4"),
    ("bf16", r"^(bf16|fp16|b?float16)"),
    ("fp32", r"^float32$"),
)


class Devices:
    def __init__(self, own: Table) -> None:
        """`own` is the `peaks` table of the settings, whose figures replace the published ones."""
        self._peaks: dict[str, dict[str, list[float]]] = {}
        for row in PUBLISHED:
            for device in row.devices:
                for precision, peak in row.peaks.items():
                    self._peaks.setdefault(device, {}).setdefault(precision, []).append(peak)
        for device in own.content:
            own.get(
                device,
                lambda value: isinstance(value, dict),
                "TFLOP/s by precision, such as { bf16 = 989 }",
            )
            peaks = own.table(device)
            for precision in peaks.content:
                self._peaks.setdefault(_device_key(device), {})[_precision_key(precision)] = [
                    peaks.positive(precision, 0)
                ]

    def known_peaks(self, device: str, precision: str) -> list[float]:
        return self._peaks.get(_device_key(device), {}).get(_precision_key(precision), [])

    def peaks(self, device: str, precision: str | None) -> list[float]:
        """The figures that are in use for this device, the usual one first."""
        example = f'peaks = {{ "{device}" = {{ {precision or "bf16"} = TFLOPS }} }}'
        if (by_precision := self._peaks.get(_device_key(device))) is None:
            raise UserError(
                f"unknown device {device!r}; {did_you_mean(device, self._peaks)} Or add it: {example}"
            )
        if precision is None:
            raise UserError(
                f"the peak of {device} depends on the precision; add `precision`: {comma_list(by_precision)}"
            )
        if _precision_key(precision) not in by_precision:
            raise UserError(
                f"no peak is known for {device} in {precision}, only {comma_list(by_precision)}; add it: {example}"
            )
        return by_precision[_precision_key(precision)]


def _device_key(name: str) -> str:
    """`NVIDIA H100 80GB HBM3`, `H100` and `h100` are one device."""
    plain = _VENDORS_AND_MEMORY.sub("", name.lower().replace("_", " "))
    return re.sub(r"[\s-]|(?<=sxm)\d", "", plain) or name.lower()


def _precision_key(name: str) -> str:
    return next(
        (key for key, pattern in _PRECISIONS if re.search(pattern, name.lower())), name.lower()
    )
