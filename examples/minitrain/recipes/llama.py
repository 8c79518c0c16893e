"""Llama 3: dense models."""

from minitrain.config import ConfigContainer, DistConfig
from minitrain.recipes.common import finetune, in_fp8, on_nvl72, pretrain


def llama3_8b_pretrain_8gpu_h100_bf16_config() -> ConfigContainer:
    return pretrain("llama3_8b", DistConfig(gpus=8), global_batch=128)


def llama3_8b_pretrain_8gpu_h100_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_8b_pretrain_8gpu_h100_bf16_config())


def llama3_8b_pretrain_8gpu_gb200_bf16_config() -> ConfigContainer:
    return on_nvl72(pretrain("llama3_8b", DistConfig(gpus=8), global_batch=128))


def llama3_8b_pretrain_8gpu_gb200_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_8b_pretrain_8gpu_gb200_bf16_config())


def llama3_8b_pretrain_8gpu_b200_bf16_config() -> ConfigContainer:
    return pretrain("llama3_8b", DistConfig(gpus=8), global_batch=128)


def llama3_8b_pretrain_8gpu_b200_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_8b_pretrain_8gpu_b200_bf16_config())


def llama3_8b_sft_8gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("llama3_8b", DistConfig(gpus=8, tp=2))


def llama3_8b_sft_8gpu_gb200_bf16_config() -> ConfigContainer:
    return on_nvl72(finetune("llama3_8b", DistConfig(gpus=8)))


def llama3_8b_lora_8gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("llama3_8b", DistConfig(gpus=8), lora_rank=16)


def llama3_70b_pretrain_64gpu_h100_bf16_config() -> ConfigContainer:
    return pretrain("llama3_70b", DistConfig(gpus=64, tp=4, pp=4, vpp=5), global_batch=256)


def llama3_70b_pretrain_64gpu_h100_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_70b_pretrain_64gpu_h100_bf16_config())


def llama3_70b_pretrain_64gpu_gb200_bf16_config() -> ConfigContainer:
    dist = DistConfig(gpus=64, tp=2, pp=4, vpp=5)
    return on_nvl72(pretrain("llama3_70b", dist, global_batch=256))


def llama3_70b_pretrain_64gpu_gb200_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_70b_pretrain_64gpu_gb200_bf16_config())


def llama3_70b_pretrain_64gpu_b200_bf16_config() -> ConfigContainer:
    return pretrain("llama3_70b", DistConfig(gpus=64, tp=2, pp=4, vpp=5), global_batch=256)


def llama3_70b_pretrain_64gpu_b200_fp8_config() -> ConfigContainer:
    return in_fp8(llama3_70b_pretrain_64gpu_b200_bf16_config())


def llama3_70b_sft_32gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("llama3_70b", DistConfig(gpus=32, tp=4, pp=4))


def llama3_70b_lora_8gpu_h100_bf16_config() -> ConfigContainer:
    return finetune("llama3_70b", DistConfig(gpus=8, tp=4), lora_rank=16)
