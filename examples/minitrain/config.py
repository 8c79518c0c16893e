"""Everything that a training job needs to know."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path


class Dtype(Enum):
    BF16 = "bf16"
    FP8 = "fp8"


@dataclass
class ModelConfig:
    #: The keys of the model's Hugging Face config.json.
    architecture: dict[str, int | str]
    seq_len: int = 4096
    dtype: Dtype = Dtype.BF16
    moe_dispatcher: str | None = None
    lora_rank: int | None = None


@dataclass
class DistConfig:
    gpus: int = 8
    tp: int = 1
    pp: int = 1
    vpp: int = 1
    ep: int = 1
    high_priority_streams: bool = False


@dataclass
class TrainConfig:
    global_batch: int = 128
    micro_batch: int = 1
    steps: int = 50


@dataclass
class OptimizerConfig:
    name: str = "adam"
    lr: float = 3e-4
    min_lr: float = 3e-5
    betas: tuple[float, float] = (0.9, 0.95)


@dataclass
class DdpConfig:
    overlap_grad_reduce: bool = True
    bucket_size: int = 128 * 2**20


@dataclass
class CommOverlapConfig:
    overlap_grad_reduce: bool = True
    overlap_tp: bool = False


@dataclass
class LoggerConfig:
    folder: Path = field(default_factory=lambda: Path.cwd() / "logs")
    wandb_run: str = ""


@dataclass
class ConfigContainer:
    model: ModelConfig
    dist: DistConfig = field(default_factory=DistConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    ddp: DdpConfig = field(default_factory=DdpConfig)
    comm_overlap: CommOverlapConfig = field(default_factory=CommOverlapConfig)
    logger: LoggerConfig = field(default_factory=LoggerConfig)
    env: dict[str, str] = field(default_factory=dict)
