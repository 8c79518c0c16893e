"""Qwen 3: mixtures of experts."""

from minitrain.config import ConfigContainer, DistConfig
from minitrain.recipes.common import finetune, in_fp8, on_nvl72, pretrain


def qwen3_30b_pretrain_16gpu_h100_bf16_config() -> ConfigContainer:
    return pretrain("qwen3_30b", DistConfig(gpus=16, pp=2, vpp=12, ep=8), global_batch=512)


def qwen3_30b_pretrain_16gpu_h100_fp8_config() -> ConfigContainer:
    return in_fp8(qwen3_30b_pretrain_16gpu_h100_bf16_config())


def qwen3_30b_pretrain_8gpu_gb200_bf16_config() -> ConfigContainer:
    return on_nvl72(pretrain("qwen3_30b", DistConfig(gpus=8, ep=8), global_batch=512))


def qwen3_30b_pretrain_8gpu_gb200_fp8_config() -> ConfigContainer:
    return in_fp8(qwen3_30b_pretrain_8gpu_gb200_bf16_config())


def qwen3_30b_sft_16gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("qwen3_30b", DistConfig(gpus=16, pp=2, ep=8))


def qwen3_30b_lora_8gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("qwen3_30b", DistConfig(gpus=8, ep=8), lora_rank=16)


def qwen3_235b_pretrain_256gpu_h100_bf16_config() -> ConfigContainer:
    return pretrain("qwen3_235b", DistConfig(gpus=256, tp=2, pp=8, ep=32), global_batch=2048)


def qwen3_235b_pretrain_256gpu_h100_fp8_config() -> ConfigContainer:
    return in_fp8(qwen3_235b_pretrain_256gpu_h100_bf16_config())


def qwen3_235b_pretrain_64gpu_gb200_bf16_config() -> ConfigContainer:
    return on_nvl72(pretrain("qwen3_235b", DistConfig(gpus=64, pp=8, ep=8), global_batch=1024))


def qwen3_235b_pretrain_64gpu_gb200_fp8_config() -> ConfigContainer:
    return in_fp8(qwen3_235b_pretrain_64gpu_gb200_bf16_config())


def qwen3_235b_sft_64gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("qwen3_235b", DistConfig(gpus=64, tp=2, pp=8, ep=8))
