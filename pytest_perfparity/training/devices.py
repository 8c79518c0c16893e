"""Looks up the peak TFLOP/s of a device, however its name and the precision are spelled."""

import re

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.wording import comma_list, did_you_mean
from pytest_perfparity.training.published_peaks import PUBLISHED

_VENDOR_OR_MEMORY = re.compile(r"\b(nvidia|amd|instinct|google|dgx|hgx|\d+gb|hbm\w*)\b")
_SEPARATOR_OR_SXM_VERSION = re.compile(r"[\s-]|(?<=sxm)\d")

# FP16 has the same peak as BF16. The scaling recipe of FP8 or FP4 does not affect the peak.
_PRECISION_PATTERNS = {
    "fp8": r"fp8|float8",
    "fp4": r"fp4",
    "bf16": r"^(bf16|fp16|b?float16)",
    "fp32": r"^float32$",
}


class Devices:
    """The published peaks, together with the project's own."""

    def __init__(self, own: Table) -> None:
        """`own` is the `peaks` table of the settings. Its values replace the published ones."""
        #: By device, and then by precision.
        self._peaks: dict[str, dict[str, list[float]]] = {}
        self._add_published_peaks()
        self._add_own_peaks(own)

    def known_peaks(self, device: str, precision: str) -> list[float]:
        """Like `peaks`, but return an empty list for an unknown device or precision."""
        by_precision = self._peaks.get(_device_key(device), {})
        return by_precision.get(_precision_key(precision), [])

    def peaks(self, device: str, precision: str | None) -> list[float]:
        """Return every peak that is in use for this device and precision, the usual one first."""
        example_precision = precision or "bf16"
        example = f'peaks = {{ "{device}" = {{ {example_precision} = TFLOPS }} }}'

        by_precision = self._peaks.get(_device_key(device))
        if by_precision is None:
            suggestion = did_you_mean(device, self._peaks)
            raise UserError(f"unknown device {device!r}; {suggestion} Or add it: {example}")
        if precision is None:
            raise UserError(
                f"the peak of {device} depends on the precision; "
                f"add `precision`: {comma_list(by_precision)}"
            )
        peaks = by_precision.get(_precision_key(precision))
        if peaks is None:
            raise UserError(
                f"no peak is known for {device} in {precision}, only {comma_list(by_precision)}; "
                f"add it: {example}"
            )
        return peaks

    def _add_published_peaks(self) -> None:
        for published in PUBLISHED:
            for device in published.devices:
                by_precision = self._peaks.setdefault(device, {})
                for precision, peak in published.peaks.items():
                    by_precision.setdefault(precision, []).append(peak)

    def _add_own_peaks(self, own: Table) -> None:
        wanted = "TFLOP/s by precision, such as { bf16 = 989 }"
        for device in own.content:
            # `own.table` would reject a plain number too, but this error shows an example.
            own.get(device, lambda value: isinstance(value, dict), wanted)
            device_table = own.table(device)
            for precision in device_table.content:
                peak = device_table.positive(precision, 0)
                by_precision = self._peaks.setdefault(_device_key(device), {})
                by_precision[_precision_key(precision)] = [peak]


def _device_key(name: str) -> str:
    """Normalize a device's name, so that `NVIDIA H100 80GB HBM3` and `H100` both give `h100`."""
    words = name.lower().replace("_", " ")
    words = _VENDOR_OR_MEMORY.sub("", words)
    key = _SEPARATOR_OR_SXM_VERSION.sub("", words)
    return key or name.lower()


def _precision_key(name: str) -> str:
    """Normalize a precision's name, so that `FP8cs` and `mxfp8` both give `fp8`."""
    name = name.lower()
    for key, pattern in _PRECISION_PATTERNS.items():
        if re.search(pattern, name):
            return key
    return name
