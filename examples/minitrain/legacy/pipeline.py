"""The old way to make a config: look the job up in a table, then apply overrides."""

from minitrain.config import ConfigContainer, DistConfig, Dtype, ModelConfig
from minitrain.models import architecture

# fmt: off
WORKLOADS = {
    # model        task        gpu      gpus  tp pp vpp  ep  batch
    ("llama3_8b",  "pretrain", "h100"):  (  8, 1, 1,  1,  1,  128),
    ("llama3_8b",  "pretrain", "gb200"): (  8, 1, 1,  1,  1,  128),
    ("llama3_8b",  "sft",      "h100"):  (  8, 2, 1,  1,  1,   32),
    ("llama3_8b",  "sft",      "gb200"): (  8, 1, 1,  1,  1,   32),
    ("llama3_8b",  "lora",     "h100"):  (  8, 1, 1,  1,  1,   32),
    ("llama3_70b", "pretrain", "h100"):  ( 64, 4, 4,  5,  1,  256),
    ("llama3_70b", "pretrain", "gb200"): ( 64, 2, 4,  5,  1,  256),
    ("llama3_70b", "sft",      "h100"):  ( 32, 4, 4,  1,  1,   32),
    ("llama3_70b", "lora",     "h100"):  (  8, 4, 1,  1,  1,   32),
    ("qwen3_30b",  "pretrain", "h100"):  ( 16, 1, 2, 12,  8,  512),
    ("qwen3_30b",  "pretrain", "gb200"): (  8, 1, 1,  1,  8,  512),
    ("qwen3_30b",  "sft",      "h100"):  ( 16, 1, 2,  1,  8,   32),
    ("qwen3_30b",  "lora",     "h100"):  (  8, 1, 1,  1,  8,   32),
    ("qwen3_235b", "pretrain", "h100"):  (256, 2, 8,  1, 32, 2048),
    ("qwen3_235b", "pretrain", "gb200"): ( 64, 1, 8,  1,  8,  512),
    ("qwen3_235b", "sft",      "h100"):  ( 64, 2, 8,  1,  8,   32),
}
# fmt: on
PRECISIONS = {"pretrain": ("bf16", "fp8"), "sft": ("bf16",), "lora": ("bf16",)}
LEARNING_RATES = {"pretrain": (3e-4, 3e-5), "sft": (5e-6, 0.0), "lora": (1e-4, 0.0)}


def build(model: str, task: str, gpu: str, precision: str, optimizer: str) -> ConfigContainer:
    gpus, tp, pp, vpp, ep, batch = WORKLOADS[model, task, gpu]
    config = ConfigContainer(ModelConfig(architecture(model)), DistConfig(gpus, tp, pp, vpp, ep))
    config.model.dtype = Dtype(precision)
    config.model.moe_dispatcher = "alltoall" if model.startswith("qwen") else None
    config.model.lora_rank = 16 if task == "lora" else None
    config.dist.high_priority_streams = gpu == "gb200"
    config.train.global_batch = batch
    config.optimizer.name = optimizer
    config.optimizer.lr, config.optimizer.min_lr = LEARNING_RATES[task]
    config.ddp.overlap_grad_reduce = config.comm_overlap.overlap_grad_reduce = task != "lora"
    config.comm_overlap.overlap_tp = tp > 1
    config.env["CUDA_DEVICE_MAX_CONNECTIONS"] = "1" if tp > 1 else "32"
    return config
