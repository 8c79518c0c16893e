"""All the glue between minitrain and the gate. The root pyproject.toml names these hooks."""

import pytest
from minitrain import launcher
from minitrain.flops import Tracker
from minitrain.legacy import flops as old_formula
from minitrain.legacy import pipeline
from minitrain.recipes import llama, qwen


def launcher_variants():
    """One recipe again under a launcher argument, so that the argument is gated too."""
    return {
        "llama3_8b_pretrain_8gpu_h100_bf16_muon_config": llama.llama3_8b_pretrain_8gpu_h100_bf16_config
    }


def launched(case):
    return launcher.prepare(case.build(), optimizer=case.fields["optimizer"] or "adam")


def legacy_recipe(case):
    model, task, gpu = case.fields["model"], case.fields["task"], case.fields["gpu"]
    if (model, task, gpu) not in pipeline.WORKLOADS:
        pytest.skip("new recipe: the legacy table has no such row")
    return pipeline.build(
        model, task, gpu, case.fields["precision"], case.fields["optimizer"] or "adam"
    )


def legacy_names():
    return [
        f"{model}_{task}_{gpus}gpu_{gpu}_{precision}_config"
        for (model, task, gpu), (gpus, *_) in pipeline.WORKLOADS.items()
        for precision in pipeline.PRECISIONS[task]
    ]


def is_what_its_name_says(config, case):
    assert config.dist.gpus == case.fields["gpus"]
    assert config.model.dtype.value == case.fields["precision"]


def min_lr_not_above_lr(config, case):
    assert config.optimizer.min_lr <= config.optimizer.lr


def overlap_agrees(config, case):
    """A rule may yield paths in the place of asserting. A waiver can then name one."""
    if config.ddp.overlap_grad_reduce != config.comm_overlap.overlap_grad_reduce:
        yield "ddp.overlap_grad_reduce", "differs from comm_overlap.overlap_grad_reduce"


def rows_of(case):
    return case.packs or [[case.seq_len]] * case.batch


def tracked_flops(case):
    """Drive the tracker as the training loop does: that path breaks more often than the formula."""
    layout = case.layout
    tracker = Tracker(
        case.model,
        layout.tp,
        layout.pp,
        layout.vpp,
        layout.cp,
        layout.dp,
        case.lora and case.lora.rank,
    )
    for row in rows_of(case):
        for chunk in range(layout.vpp):
            tracker.observe(row, chunk)
    speeds = tracker.throughput(case.step_time, case.gpu, case.precision) if case.step_time else {}
    return {"flops": tracker.flops(), **speeds}


def legacy_flops(case):
    if case.lora or case.step_time:
        pytest.skip("the old formula knows neither LoRA nor throughput")
    documents = [length for row in rows_of(case) for length in row]
    return old_formula.training_flops(case.model, documents, case.layout.pp)


def describe_run(case):
    """What a log does not say. A training job is named for its recipe, which knows."""
    if case.name == "llama3_8b_serve_tp2_dp4":
        return {"layout": {"tp": 2, "dp": 4}}
    config = (vars(llama) | vars(qwen))[f"{case.name}_config"]()
    dist = config.dist
    return {
        "model": config.model.architecture,
        "batch": config.train.global_batch,
        "seq_len": config.model.seq_len,
        "steps": config.train.steps,
        "layout": {"tp": dist.tp, "pp": dist.pp, "dp": dist.gpus // (dist.tp * dist.pp)},
        "gpu": "h100",
        "precision": config.model.dtype.value,
    }
