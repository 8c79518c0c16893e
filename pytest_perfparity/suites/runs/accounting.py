"""The `accounting` check: per-GPU figures times the GPUs give the totals, and MFU is at most 1."""

from collections.abc import Iterator, Sequence
from statistics import median

from pytest_perfparity.core.results import Status
from pytest_perfparity.core.wording import percent_change
from pytest_perfparity.engine.suite import Verdict
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.suites.runs.description import RunDescription
from pytest_perfparity.suites.runs.metrics import RunMetrics
from pytest_perfparity.suites.runs.settings import RunSettings
from pytest_perfparity.suites.runs.statistics import steady
from pytest_perfparity.training.devices import Devices
from pytest_perfparity.training.explain import explain
from pytest_perfparity.training.flop_count import count_flops
from pytest_perfparity.training.hf_config import Uncountable
from pytest_perfparity.training.pools import Pool, miscounted_gpus

_TOKENS, _TFLOPS = "tokens_per_s_per_gpu", "tflops_per_s_per_gpu"
# torchtitan prints the MFU to a hundredth of a percent.
_MFU_ROUNDING = 0.0001

#: One for each relation that was checked: what is wrong with it, or nothing.
Findings = Iterator[str]


def check_accounting(
    now: RunMetrics, described: RunDescription, settings: RunSettings, devices: Devices
) -> Verdict:
    books = _Books(now, described, settings)
    findings = [*books.serving(), *books.tokens(), *books.utilisation(devices)]
    unchecked = ""
    try:
        findings += books.flops() if _TFLOPS in now.series else books.implied_utilisation(devices)
    except Uncountable as reason:
        unchecked = f"TFLOP/s is not held against the reference: {reason}"
    if wrong := list(filter(None, findings)):
        return Verdict(Status.MISMATCHED, "; ".join(wrong))
    if not findings:
        return Verdict(
            Status.SKIPPED,
            unchecked or "the file and `describe` give no two figures that must agree",
        )
    return Verdict(Status.PASSED, unchecked)


class _Books:
    def __init__(self, now: RunMetrics, described: RunDescription, settings: RunSettings) -> None:
        self._now = now
        self._described = described
        self._convention = settings.convention
        self._limit = settings.limits["accounting"]
        self._gpus = sum(pool.gpus for pool in described.pools)

    def serving(self) -> Findings:
        figures, pools = self._now.figures, self._described.pools
        total, output = figures.get("total_token_throughput"), figures.get("output_throughput")
        for name, whole, owners in (
            ("tput_per_gpu", total, pools),
            ("input_tput_per_gpu", total and output and total - output, pools[:1]),
            ("output_tput_per_gpu", output, pools[-1:]),
        ):
            if whole and figures.get(name):
                yield self._per_gpu(
                    name, figures[name], whole / sum(pool.gpus for pool in owners), owners
                )

    def tokens(self) -> Findings:
        if (workload := self._described.workload) and (per_step := self._times_step_time(_TOKENS)):
            rate = self._typical(_TOKENS)
            yield self._per_gpu(
                _TOKENS, rate, rate * workload.tokens / self._gpus / per_step, self._described.pools
            )

    def flops(self) -> Findings:
        workload, convention = self._described.workload, self._convention
        if convention is None:
            return
        if not self._now.flops_span_the_step:
            raise Uncountable("it covers only the training phase of a step")
        if workload is None:
            raise Uncountable("`describe` gives no batch")
        rate = self._typical(_TFLOPS)
        if per_step := self._times_step_time(_TFLOPS):
            billed = per_step * 1e12 * self._gpus
        elif _TOKENS in self._now.series:
            billed = rate * 1e12 / self._typical(_TOKENS) * workload.tokens
        else:
            raise Uncountable("the run gives neither step times nor tokens/s")
        right = rate * count_flops(workload, convention) / billed
        wrong = self._per_gpu(_TFLOPS, rate, right, self._described.pools)
        # A log's figures are rounded, so an assumption can be asked to fit only roughly.
        guess = (
            wrong
            and "as if" not in wrong
            and explain(billed, workload, convention, CONVENTIONS, rounding=1e-3)
        )
        yield f"{wrong}: {guess}" if guess else wrong

    def utilisation(self, devices: Devices) -> Findings:
        series, device = self._now.series, self._described.gpu
        if "mfu" in series:
            yield (
                f"the MFU is {self._typical('mfu'):.3g}, above 1"
                if self._typical("mfu") > 1
                else ""
            )
        if device and _TFLOPS in series:
            yield from self._against_peak(self._typical(_TFLOPS), device, devices)
        elif device and "mfu" in series:
            devices.peaks(device, self._described.precision)  # an unknown one is an error

    def implied_utilisation(self, devices: Devices) -> Findings:
        """For a file without TFLOP/s: the reference count tells what its speed amounts to."""
        workload, device, series = self._described.workload, self._described.gpu, self._now.series
        if not (
            self._convention
            and workload
            and workload.precision
            and device
            and self._now.flops_span_the_step
        ):
            return
        flops = count_flops(workload, self._convention) / 1e12
        if "step_time" in series:
            yield from self._against_peak(
                flops / self._gpus / self._typical("step_time"), device, devices
            )
        elif _TOKENS in series:
            yield from self._against_peak(
                flops / workload.tokens * self._typical(_TOKENS), device, devices
            )

    def _against_peak(self, rate: float, device: str, devices: Devices) -> Findings:
        peaks = devices.peaks(device, self._described.precision)
        too_fast = f"{rate:.5g} TFLOP/s per GPU is above the peak of {max(peaks):g}: an MFU over 1"
        yield too_fast if rate > max(peaks) else ""
        if "mfu" in self._now.series:
            # Frameworks such as torchtitan divide by the BF16 peak whatever the precision.
            rights = [rate / peak for peak in (*peaks, *devices.known_peaks(device, "bf16"))]
            mfu = self._typical("mfu")
            fits = any(abs(mfu - right) <= self._limit * right + _MFU_ROUNDING for right in rights)
            yield (
                ""
                if fits
                else f"the MFU is {mfu:.3g}, but {rate:.5g} TFLOP/s on {device} is {rights[0]:.3g}"
            )

    def _typical(self, metric: str) -> float:
        return median(steady(list(self._now.series[metric].values())))

    def _times_step_time(self, metric: str) -> float | None:
        """The rate times the step time, taken step by step, where noise cancels."""
        rates, times = self._now.series.get(metric, {}), self._now.series.get("step_time", {})
        if products := [rate * times[step] for step, rate in rates.items() if step in times]:
            return median(products)
        stated = self._described.step_time
        return self._typical(metric) * stated if rates and stated else None

    def _per_gpu(self, name: str, given: float, right: float, owners: Sequence[Pool]) -> str:
        if abs(given - right) <= (self._limit + 1e-9) * abs(right):
            return ""
        gpus = sum(pool.gpus for pool in owners)
        slip = miscounted_gpus(owners, gpus * right / given, self._limit, self._described.pools)
        facts = f"{name} is {given:.5g}, but {gpus} GPUs make it {right:.5g} ({percent_change(right, given)})"
        return f"{facts}, {slip}" if slip else facts
