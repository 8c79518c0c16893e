"""The old way to make a config: look the job up in a table, then apply overrides."""

from dataclasses import dataclass

from minitrain.config import ConfigContainer, DistConfig, Dtype, ModelConfig
from minitrain.models import architecture


@dataclass(frozen=True)
class Row:
    """The size and the parallel layout of one job."""

    gpus: int
    batch: int
    tp: int = 1
    pp: int = 1
    vpp: int = 1
    ep: int = 1


#: The jobs, by model, task and GPU.
WORKLOADS = {
    ("llama3_8b", "pretrain", "h100"): Row(gpus=8, batch=128),
    ("llama3_8b", "pretrain", "gb200"): Row(gpus=8, batch=128),
    ("llama3_8b", "sft", "h100"): Row(gpus=8, tp=2, batch=32),
    ("llama3_8b", "sft", "gb200"): Row(gpus=8, batch=32),
    ("llama3_8b", "lora", "h100"): Row(gpus=8, batch=32),
    ("llama3_70b", "pretrain", "h100"): Row(gpus=64, tp=4, pp=4, vpp=5, batch=256),
    ("llama3_70b", "pretrain", "gb200"): Row(gpus=64, tp=2, pp=4, vpp=5, batch=256),
    ("llama3_70b", "sft", "h100"): Row(gpus=32, tp=4, pp=4, batch=32),
    ("llama3_70b", "lora", "h100"): Row(gpus=8, tp=4, batch=32),
    ("qwen3_30b", "pretrain", "h100"): Row(gpus=16, pp=2, vpp=12, ep=8, batch=512),
    ("qwen3_30b", "pretrain", "gb200"): Row(gpus=8, ep=8, batch=512),
    ("qwen3_30b", "sft", "h100"): Row(gpus=16, pp=2, ep=8, batch=32),
    ("qwen3_30b", "lora", "h100"): Row(gpus=8, ep=8, batch=32),
    ("qwen3_235b", "pretrain", "h100"): Row(gpus=256, tp=2, pp=8, ep=32, batch=2048),
    ("qwen3_235b", "pretrain", "gb200"): Row(gpus=64, pp=8, ep=8, batch=512),
    ("qwen3_235b", "sft", "h100"): Row(gpus=64, tp=2, pp=8, ep=8, batch=32),
}
PRECISIONS = {"pretrain": ("bf16", "fp8"), "sft": ("bf16",), "lora": ("bf16",)}
LEARNING_RATES = {"pretrain": 3e-4, "sft": 5e-6, "lora": 1e-4}
MIN_LEARNING_RATES = {"pretrain": 3e-5, "sft": 0.0, "lora": 0.0}


def build(model: str, task: str, gpu: str, precision: str, optimizer: str) -> ConfigContainer:
    row = WORKLOADS[model, task, gpu]
    dist = DistConfig(gpus=row.gpus, tp=row.tp, pp=row.pp, vpp=row.vpp, ep=row.ep)
    config = ConfigContainer(ModelConfig(architecture(model)), dist)
    config.model.dtype = Dtype(precision)
    config.train.global_batch = row.batch
    config.optimizer.name = optimizer
    config.optimizer.lr = LEARNING_RATES[task]
    config.optimizer.min_lr = MIN_LEARNING_RATES[task]

    if model.startswith("qwen"):
        config.model.moe_dispatcher = "alltoall"
    if task == "lora":
        config.model.lora_rank = 16
    config.dist.high_priority_streams = gpu == "gb200"
    config.ddp.overlap_grad_reduce = task != "lora"
    config.comm_overlap.overlap_grad_reduce = task != "lora"
    config.comm_overlap.overlap_tp = row.tp > 1
    config.env["CUDA_DEVICE_MAX_CONNECTIONS"] = "1" if row.tp > 1 else "32"
    return config
