"""What makes a run unfit to judge by, or to be a baseline."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.logs.formats.serving import TOTALS
from pytest_perfparity.logs.run import Run
from pytest_perfparity.suites.runs.metrics import RunMetrics

_ON_PURPOSE = "if that is intended, delete the baseline and record it anew"
# No tuning makes the loss ten times lower at the same step. A leak of the labels does.
_COLLAPSE = 0.1


def find_health_faults(
    run: Run, now: RunMetrics, baseline: RunMetrics | None, planned: int | None
) -> list[str]:
    faults = [*run.faults, *_loss_faults(run), *_serving_faults(run)]
    if (times := run.columns.get("step_time", ())[-2:]) and not any(map(math.isfinite, times)):
        faults.append("the step time is not finite at the end of the run")
    elif endless := next(
        (step for step, time in run.points("step_time") if time == math.inf), None
    ):
        faults.append(f"the step time is infinite at step {endless}")
    losses = list(now.series.get("loss", {}).values())
    if losses[-3:] == [0, 0, 0] and losses[0] > 0 and min(losses) == 0:
        faults.append("the loss fell to exactly 0")
    if not now.metrics() and not faults:
        faults.append("the run gives no measure that is finite and above 0")
    if planned and run.steps and _stops_before(run.steps, planned - run.counts_from_zero):
        faults.append(f"the run stopped at step {run.steps[-1]} of {planned}")
    if baseline:
        faults += _lost_since(baseline, run, now)
    return faults


def _stops_before(steps: Sequence[int], step: int) -> bool:
    """A job that logs every tenth step may have run nine more than it shows. One gap is no interval yet."""
    gaps = [later - earlier for earlier, later in pairwise(steps[-4:])]
    return steps[-1] + (min(gaps) if len(gaps) > 1 else 1) <= step


def _loss_faults(run: Run) -> Iterator[str]:
    if broken := next((point for point in run.points("loss") if not math.isfinite(point[1])), None):
        yield f"the loss is {'NaN' if math.isnan(broken[1]) else 'infinite'} at step {broken[0]}"
    elif run.faults:
        return
    elif "loss" in run.columns:
        gap, longest_gap = 0, 1  # one step without a loss may be a cut line
        for value in run.column("loss"):
            gap, longest_gap = (
                (gap + 1, longest_gap) if value is None else (0, max(gap, longest_gap))
            )
        if gap > longest_gap:
            yield f"the loss vanished at step {run.steps[-gap]} and did not return"
    elif run.expects_loss:
        yield "no step has a loss: every one was skipped"


def _serving_faults(run: Run) -> Iterator[str]:
    figures = run.figures
    for name in (*TOTALS, "tput_per_gpu", "completed"):
        if name in figures and not 0 < figures[name] < math.inf:
            yield f"{name} is {figures[name]:g}"
    unanswered = figures.get("num_prompts", 0) - figures.get("completed", math.inf)
    if (failed := max(figures.get("failed", 0), unanswered)) > 0:
        yield f"{failed:g} requests failed"


def _lost_since(baseline: RunMetrics, run: Run, now: RunMetrics) -> Iterator[str]:
    if lost := sorted(baseline.metrics() - now.metrics()):
        yield f"the run lacks {comma_list(lost, 6)}, which its baseline has; {_ON_PURPOSE}"
    if (
        baseline.last_step is not None
        and run.steps
        and _stops_before(run.steps, baseline.last_step)
    ):
        yield f"the run stopped at step {run.steps[-1]} and its baseline at {baseline.last_step}; {_ON_PURPOSE}"
    elif ended := [metric for metric in now.series if _ends_early(metric, baseline, now)]:
        yield f"the run stops giving {comma_list(ended)} long before its baseline does; {_ON_PURPOSE}"
    if now.figures.get("completed", math.inf) < baseline.figures.get("completed", 0):
        done, before = now.figures["completed"], baseline.figures["completed"]
        yield f"the run completed {done:g} requests and its baseline {before:g}; {_ON_PURPOSE}"
    before_loss, loss = baseline.series.get("loss", {}), now.series.get("loss", {})
    shared = [step for step in before_loss if step in loss][-3:]
    if (
        shared
        and min(before_loss.values()) > 0
        and all(loss[step] < _COLLAPSE * before_loss[step] for step in shared)
    ):
        yield f"the loss collapsed to {loss[shared[-1]]:.3g}, against {before_loss[shared[-1]]:.3g}; {_ON_PURPOSE}"


def _ends_early(metric: str, baseline: RunMetrics, now: RunMetrics) -> bool:
    """Only for a metric that the baseline gives all along: Megatron prints its memory once, at any early step."""
    before = list(baseline.series.get(metric, ()))
    return len(before) > 3 and max(now.series[metric]) < before[len(before) // 2]
