"""The steps that recipes share."""

from minitrain.config import ConfigContainer, DistConfig, Dtype, ModelConfig
from minitrain.models import architecture


def pretrain(model: str, dist: DistConfig, global_batch: int) -> ConfigContainer:
    config = ConfigContainer(ModelConfig(architecture(model)), dist)
    config.train.global_batch = global_batch
    config.comm_overlap.overlap_tp = dist.tp > 1
    if dist.ep > 1:
        config.model.moe_dispatcher = "alltoall"
    return config


def finetune(model: str, dist: DistConfig, lora_rank: int | None = None) -> ConfigContainer:
    config = pretrain(model, dist, global_batch=32)
    config.model.lora_rank = lora_rank
    config.optimizer.lr = 1e-4 if lora_rank else 5e-6
    config.optimizer.min_lr = 0.0
    if lora_rank:
        # The adapters' gradients are so small that overlapping their reduction gains nothing.
        config.ddp.overlap_grad_reduce = False
        config.comm_overlap.overlap_grad_reduce = False
    return config


def in_fp8(config: ConfigContainer) -> ConfigContainer:
    config.model.dtype = Dtype.FP8
    return config


def on_nvl72(config: ConfigContainer) -> ConfigContainer:
    config.dist.high_priority_streams = True
    return config
