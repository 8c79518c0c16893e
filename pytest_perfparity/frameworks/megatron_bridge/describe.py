"""The `describe` hook, which lets a flops suite with `from_recipes` read a `ConfigContainer`."""

from dataclasses import asdict, replace
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.megatron_bridge import hooks
from pytest_perfparity.frameworks.megatron_bridge.hf_twin import hf_twin
from pytest_perfparity.frameworks.megatron_bridge.job import DEFAULT_LORA_TARGETS
from pytest_perfparity.frameworks.megatron_bridge.live_config import LiveConfig
from pytest_perfparity.frameworks.megatron_bridge.started_config import StartedConfig
from pytest_perfparity.frameworks.megatron_core.stages import VPP_KEY
from pytest_perfparity.training.job import Job, Unknown
from pytest_perfparity.training.workload import Layout

_REQUIRED_PATHS = (
    hooks.TP_PATH,
    "train.global_batch_size",
    "model.hidden_size",
    "model.num_attention_heads",
    "model.seq_length",
)


def describe(case: Any) -> dict[str, Any]:
    """Return the language model and the workload of `case.config`.

    The data-parallel size follows from the {gpus} in the recipe's name. Without that field it is 1.
    """
    config = hooks.read_container(case.config, *_REQUIRED_PATHS)
    gpus = 1
    if case.fields.get("gpus"):
        gpus = hooks.gpus_in_name(case)
    job = hooks.job_on(config, gpus)
    hooks.refuse_sizes_below_one(job)

    provider = LiveConfig(case.config).value_at("model")
    try:
        return {
            "model": hf_twin(config, type(provider).__name__),
            **_workload(config, job),
            "gpu": case.fields.get("gpu"),
            "precision": case.fields.get("precision"),
        }
    except Unknown as reason:
        raise UserError(str(reason)) from None


def _workload(config: StartedConfig, job: Job) -> dict[str, Any]:
    layout = Layout(
        tp=job.size("tp"),
        pp=job.size("pp"),
        vpp=config.integer(VPP_KEY, 1),
        cp=job.size("cp"),
        dp=hooks.whole_replicas(job),
        ep=job.size("ep"),
    )
    batch = config.get("train.global_batch_size")
    micro_batch = config.get("train.micro_batch_size", 1)
    if batch and batch % (layout.dp * micro_batch) != 0:
        # The rule `batch_divides` reports this. The FLOP count is the same on one replica.
        layout = replace(layout, dp=1)
        micro_batch = 1

    workload = {
        "batch": batch,
        "seq_len": config.get("seq_length"),
        "mtp": config.get("mtp_num_layers", 0),
        "layout": asdict(layout),
        "micro_batch": micro_batch,
    }
    lora_rank = config.get("peft.dim")
    if lora_rank:
        targets = config.get("peft.target_modules", DEFAULT_LORA_TARGETS)
        workload["lora"] = {"rank": lora_rank, "targets": list(targets)}
    return workload
