"""The `accounting` check: throughput figures must follow from the layout, the step time and the device."""

from collections.abc import Iterator

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.results import Difference, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.suite import Verdict, verdict_from
from pytest_perfparity.snapshot.diff import Tolerances, is_close
from pytest_perfparity.suites.flops.calculator import FlopContext, Outputs
from pytest_perfparity.training.pools import Pool, miscounted_gpus
from pytest_perfparity.training.workload import Layout

OUTPUTS = ("gpus", "tokens_per_s_per_gpu", "tflops_per_s_per_gpu", "mfu")
# Wide enough for a figure that was rounded for a log line.
_ROUNDING = 1e-3


def check_accounting(trial: FlopContext) -> Verdict:
    workload = trial.workload
    assert workload.step_time is not None
    outputs = trial.calculator.outputs(workload)
    peaks = trial.devices.peaks(workload.gpu, workload.precision) if workload.gpu else []
    if "mfu" in outputs and not peaks:
        raise UserError(
            "the hook gives `mfu`, but the workload names no device; add `gpu` and `precision`"
        )
    if not peaks and not outputs.keys() & OUTPUTS:
        return Verdict(
            Status.SKIPPED,
            f"the workload names no `gpu`, and the hook gives none of {comma_list(OUTPUTS)}",
        )

    gpu_seconds = workload.layout.gpus * workload.step_time
    tflops = outputs["flops"] / gpu_seconds / 1e12
    expected: dict[str, list[float]] = {
        "gpus": [workload.layout.gpus],
        "tokens_per_s_per_gpu": [workload.tokens / gpu_seconds],
        "tflops_per_s_per_gpu": [tflops],
        "mfu": [tflops / peak for peak in peaks],
    }
    found = list(
        _wrong_outputs(
            outputs, expected, workload.layout, Tolerances(trial.settings.common.tolerance)
        )
    )
    if peaks and tflops > max(peaks):
        cause = (
            f"{tflops:,.0f} TFLOP/s per GPU is above the peak of {max(peaks):,g} for {workload.gpu}"
        )
        found.append(
            Difference(
                "implied_mfu", message=f"the MFU would be {tflops / max(peaks):.2f}: {cause}"
            )
        )
    return verdict_from(
        found, "; ".join(f"{wrong.path}: {wrong.message}" for wrong in found if wrong.message)
    )


def _wrong_outputs(
    outputs: Outputs, expected: dict[str, list[float]], layout: Layout, tolerances: Tolerances
) -> Iterator[Difference]:
    for name in OUTPUTS:
        if name not in outputs:
            continue
        actual, right = outputs[name], expected[name][0]
        if not is_number(actual) or actual <= 0:
            yield Difference(name, message=f"must be a number above 0, not {actual!r}")
            continue
        tolerance = 0 if name == "gpus" else max(tolerances.at((name,)) or 0, _ROUNDING)
        if any(is_close(figure, actual, tolerance) for figure in expected[name]):
            continue
        implied_gpus = actual if name == "gpus" else layout.gpus * right / actual
        in_percent = name == "mfu" and is_close(100 * right, actual, tolerance)
        slip = (
            "a percentage, where a fraction is wanted"
            if in_percent
            else miscounted_gpus([Pool(layout)], implied_gpus, tolerance)
        )
        yield Difference(name, right, actual, slip or "")
