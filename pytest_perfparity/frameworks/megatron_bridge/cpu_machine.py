"""Lets Megatron-Bridge build its recipes on a machine with no GPU and no network."""

import importlib
import typing
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from pytest_perfparity.frameworks.offline_hub import offline_hub
from pytest_perfparity.snapshot.stubs import stub_modules

#: Megatron-Bridge imports these, but no recipe needs them. Most cannot load without a GPU.
_STUBBED = ("triton", "modelopt", "transformer_engine", "datasets", "megatron.energon", "diffusers")
#: These look for the stubbed packages as they load, and must not find the stubs.
_IMPORTED_FIRST = ("torch._dynamo", "transformers.modeling_utils")


@contextmanager
def cpu_machine(models: Path | None) -> Iterator[None]:
    """This does not import Megatron, so that the user's `setup` hook can still add stubs."""
    with ExitStack() as stack:
        stack.enter_context(offline_hub(models))
        _add_typing_override()
        for module in _IMPORTED_FIRST:
            if find_spec(module.partition(".")[0]):
                importlib.import_module(module)
        stub_modules(*_STUBBED)
        if find_spec("torch"):
            stack.enter_context(_fixed_device())
        yield


def _add_typing_override() -> None:
    """Megatron is written for Python 3.12, and this is all of it that 3.11 lacks."""
    if find_spec("typing_extensions"):
        vars(typing).setdefault("override", importlib.import_module("typing_extensions").override)


@contextmanager
def _fixed_device() -> Iterator[None]:
    """Some recipes ask for the device. A fixed answer gives the same goldens on every machine."""
    device = SimpleNamespace(name="NVIDIA B200", major=10, minor=0)
    with mock.patch.multiple(
        "torch.cuda",
        is_available=lambda: False,
        get_device_properties=lambda *_, **__: device,
    ):
        yield
