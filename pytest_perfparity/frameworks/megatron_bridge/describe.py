"""The `describe` hook, which lets a flops suite with `from_recipes` read a `ConfigContainer`."""

from dataclasses import asdict, replace
from typing import Any

from pytest_perfparity.frameworks.megatron_bridge.container import (
    ConfigReader,
    gpus_in_name,
    layout_of,
)
from pytest_perfparity.frameworks.megatron_bridge.provider import hf_config_of

_DEFAULT_LORA_TARGETS = ("linear_qkv", "linear_proj", "linear_fc1", "linear_fc2")


def describe(case: Any) -> dict[str, Any]:
    """Return the language model and the workload of `case.config`.

    The data-parallel size follows from the {gpus} in the recipe's name. Without that field it is 1.
    """
    container = ConfigReader(case.config)
    gpus = 1
    if case.fields.get("gpus"):
        gpus = gpus_in_name(case)
    layout = layout_of(container, gpus)

    batch = container.require("train.global_batch_size")
    micro_batch = container.get("train.micro_batch_size", 1)
    hf_config = hf_config_of(container.require("model"), container.get("tokenizer.vocab_size"))
    seq_len = container.require("model.seq_length")
    if batch and batch % (layout.dp * micro_batch) != 0:
        # The rule `batch_divides` reports this. The FLOP count is the same on one replica.
        layout = replace(layout, dp=1)
        micro_batch = 1

    workload = {
        "model": hf_config,
        "batch": batch,
        "seq_len": seq_len,
        "mtp": container.get("model.mtp_num_layers", 0),
        "layout": asdict(layout),
        "micro_batch": micro_batch,
        "gpu": case.fields.get("gpu"),
        "precision": case.fields.get("precision"),
    }
    lora_rank = container.get("peft.dim")
    if lora_rank:
        targets = container.get("peft.target_modules", _DEFAULT_LORA_TARGETS)
        workload["lora"] = {"rank": lora_rank, "targets": list(targets)}
    return workload
