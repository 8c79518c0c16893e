"""The rules of `pytest_perfparity.megatron`, which take a live config and need no `framework`.

Each yields (path, message) pairs. One that cannot compare anything calls `pytest.skip`.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.job_draft import JobDraft
from pytest_perfparity.frameworks.megatron_bridge import options, overlap, rules
from pytest_perfparity.frameworks.megatron_bridge.job import read_job
from pytest_perfparity.frameworks.megatron_bridge.live_config import LiveConfig
from pytest_perfparity.frameworks.megatron_bridge.precision import parse_precision
from pytest_perfparity.frameworks.megatron_bridge.started_config import TP_KEY, StartedConfig
from pytest_perfparity.frameworks.model_folder import ModelFolder
from pytest_perfparity.training.job import PARALLEL_SIZES, Job, Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings

Pairs = Iterator[tuple[str, str]]

TP_PATH = f"model.{TP_KEY}"


def layout_fits_gpus(config: Any, case: Any) -> Pairs:
    """Check that the layout fits the GPU count in the name, and that the model fits the layout."""
    started = read_container(config, TP_PATH)
    job = job_on(started, gpus_in_name(case))
    refuse_sizes_below_one(job)
    yield from _pairs(_check_layout_and_model(started, job))


def _check_layout_and_model(config: StartedConfig, job: Job) -> Findings:
    yield from rules.check_layout(config, job)
    job.need("heads")
    job.need("layers")


def batch_divides(config: Any, case: Any) -> Pairs:
    """Check that the global batch is divisible by the micro-batch times the data-parallel size."""
    started = read_container(config, "train.global_batch_size", "train.micro_batch_size", TP_PATH)
    job = job_on(started, gpus_in_name(case))
    refuse_sizes_below_one(job)
    yield from _pairs(_check_batch_on_whole_replicas(started, job))


def _check_batch_on_whole_replicas(config: StartedConfig, job: Job) -> Findings:
    """`layout_fits_gpus` reports GPUs that are left over, so this check goes on without them."""
    gpus = whole_replicas(job) * gpus_per_replica(job)
    yield from rules.check_batch(config, replace(job, gpus=gpus))


def precision_matches_name(config: Any, case: Any) -> Pairs:
    """Check `mixed_precision` against the {precision} in the name, including FP8's scaling."""
    name = str(_field_in_name(case, "precision"))
    if parse_precision(name).number_format is None:
        raise UserError(
            f"the name's precision {name!r} does not contain bf16, fp16, fp32, fp8 or fp4"
        )
    started = read_container(config, "mixed_precision")
    yield from _pairs(rules.precision_is_as_named(started, name))


def min_lr_not_above_lr(config: Any, case: Any = None) -> Pairs:
    """Check that `min_lr` is at most `lr`. Otherwise the learning rate rises as it "decays"."""
    started = read_container(config, "optimizer.lr", "optimizer.min_lr")
    yield from _pairs(options.min_lr_not_above_lr(started, Job()))


def overlap_agrees(config: Any, case: Any = None) -> Pairs:
    """Check that `ddp` agrees with `comm_overlap`, which silently overrides it at start-up."""
    started = read_container(config, "ddp")
    if started.written.raw("ddp") is None:
        pytest.skip("the config's ddp is None, so there is nothing to compare")
    job = Job(reasons={"gpus": "the name has no {gpus}, which decides what start-up does to ddp"})
    if case is not None and case.fields.get("gpus") is not None:
        job = job_on(started, gpus_in_name(case))
    yield from _pairs(overlap.ddp_is_not_overridden(started, job))


def _pairs(findings: Findings) -> Pairs:
    """As in a built-in rule, an unknown value skips the rule only if it has found nothing."""
    has_found = False
    try:
        for finding in findings:
            if isinstance(finding, Finding):
                has_found = True
                yield finding.path, finding.message
    except Unknown as reason:
        if not has_found:
            pytest.skip(str(reason))


def read_container(config: Any, *required_paths: str) -> StartedConfig:
    live = LiveConfig(config)
    live.require(*required_paths)
    return StartedConfig(live)


def job_on(config: StartedConfig, gpus: int) -> Job:
    draft = JobDraft(ModelFolder(Path(), None))
    draft.fall_back_to_name({"gpus": gpus})
    read_job(config, draft)
    return draft.finish()


def refuse_sizes_below_one(job: Job) -> None:
    for name in PARALLEL_SIZES:
        size = getattr(job, name)
        if size is not None and size < 1:
            raise UserError(f"{job.path_of(name)} is {size}; a parallel size must be at least 1")


def gpus_per_replica(job: Job) -> int:
    return job.size("tp") * job.size("pp") * job.size("cp")


def whole_replicas(job: Job) -> int:
    return max(job.size("gpus") // gpus_per_replica(job), 1)


def gpus_in_name(case: Any) -> int:
    text = str(_field_in_name(case, "gpus"))
    if not text.isdecimal() or int(text) == 0:
        raise UserError(
            f"the name's {{gpus}} is {text!r}, which is not a positive whole number; "
            'set fields.gpus = "int"'
        )
    return int(text)


def _field_in_name(case: Any, field: str) -> Any:
    if field not in case.fields:
        raise UserError(
            f"this needs the name's {{{field}}}; add that field to the suite's `name_pattern`"
        )
    if case.fields[field] is None:
        pytest.skip(f"the name has no {{{field}}}")
    return case.fields[field]
