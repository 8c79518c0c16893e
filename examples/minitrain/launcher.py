"""What production does to a recipe before the job starts."""

import time

from minitrain.config import ConfigContainer


def prepare(config: ConfigContainer, optimizer: str = "adam") -> ConfigContainer:
    config.optimizer.name = optimizer
    config.logger.wandb_run = f"run-{time.time_ns()}"
    tune_environment(config)
    return config


def tune_environment(config: ConfigContainer) -> None:
    # One queue keeps communication ahead of the matrix products that it must overlap.
    config.env["CUDA_DEVICE_MAX_CONNECTIONS"] = "1" if config.dist.tp > 1 else "32"
