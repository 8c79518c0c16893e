"""Megatron-Bridge, whose recipes are functions that return a `ConfigContainer`."""

from typing import Any
from pytest_perfparity.frameworks.framework import Launched
from pytest_perfparity.frameworks.megatron_bridge.finalize import finalize
from pytest_perfparity.training.job import Job
from contextlib import AbstractContextManager

from pytest_perfparity.frameworks.framework import Framework
from pytest_perfparity.frameworks.megatron_bridge.cpu_machine import cpu_machine


class MegatronBridge(Framework):
    """docs/frameworks/megatron-bridge.md describes what it reads and checks."""

    options = ("finalize",)

    def set_up(self) -> AbstractContextManager[object]:
        return cpu_machine(self.suite.models.folder)

    def launch(self, config: Any, planned: Job) -> Launched:
        if not self.suite.finalize:
            return Launched(config)
        return finalize(config, planned.gpus)
