"""Lines as the training frameworks print them, and a way to compare the run that they give."""

import pytest


def megatron(step, loss="2.500000E+00", time="(ms): 1500.0", skipped=0):
    """Return one step's line. With `loss=None` it has no loss, as for a skipped step."""
    fields = [
        f" [2026-01-01 00:00:00] iteration {step:8d}/     100",
        f"elapsed time per iteration {time}",
    ]
    if loss is not None:
        fields.append(f"lm loss: {loss}")
    fields.append("loss scale: 1.0")
    fields.append(f"number of skipped iterations: {skipped:3d}")
    fields.append("number of nan iterations:   0")
    return " | ".join(fields) + " |\n"


def torchtitan(step, tps="6,785", loss="3.4370"):
    return (
        f"[rank0]:[titan] INFO - \x1b[31mstep: {step:2}  \x1b[32mloss:  {loss}  "
        "\x1b[38;2;180;60;0mgrad_norm:  2.4778  \x1b[33mmemory:  2.00GiB(8.69%)  "
        f"\x1b[34mtps: {tps}  tflops: 1,001.50  mfu: 39.73%\x1b[39m\n"
    )


def maxtext(step):
    return (
        f"I0811] completed step: {step}, seconds: 5.667, TFLOP/s/device: 134.924, "
        "loss: 10.374, lm_loss: 9.000\n"
    )


def columns_of(run):
    """Return the run's steps and metrics. The metrics compare approximately, and NaN equals NaN."""
    columns = {"step": list(run.steps)}
    for metric in run.columns:
        columns[metric] = pytest.approx(list(run.column(metric)), nan_ok=True)
    return columns
