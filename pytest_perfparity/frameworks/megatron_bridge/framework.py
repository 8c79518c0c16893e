"""Megatron-Bridge, whose recipes are functions that return a `ConfigContainer`."""

from contextlib import AbstractContextManager

from pytest_perfparity.frameworks.framework import Framework
from pytest_perfparity.frameworks.megatron_bridge.cpu_machine import cpu_machine


class MegatronBridge(Framework):
    """docs/frameworks/megatron-bridge.md describes what it reads and checks."""

    def set_up(self) -> AbstractContextManager[object]:
        return cpu_machine(self.suite.models.folder)
