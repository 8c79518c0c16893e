"""Megatron-Bridge on a machine with no GPU and no network."""

import importlib
import json
import os
import tempfile
import typing
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import typing_extensions
import yaml

from pytest_perfparity import stub_modules

GPU_ONLY = ("triton", "modelopt", "transformer_engine", "datasets", "megatron.energon", "diffusers")


def without_gpus_or_network():
    with tempfile.TemporaryDirectory() as folder:
        write_hub_cache(Path(folder))
        os.environ.update(HF_HUB_CACHE=folder, MEGATRON_CONFIG_LOCK_DIR=folder)
        yield from without_gpus()


def write_hub_cache(folder):
    for name, config in yaml.safe_load(Path(__file__).with_name("models.yaml").read_text()).items():
        repository, _, revision = name.partition("@")
        revision = revision or "0" * 40
        home = folder / f"models--{repository.replace('/', '--')}"
        files = {
            "refs/main": revision,
            f"snapshots/{revision}/config.json": json.dumps({"dtype": "bfloat16", **config}),
        }
        for path, text in files.items():
            (home / path).parent.mkdir(parents=True)
            (home / path).write_text(text)


def without_gpus():
    if not hasattr(typing, "override"):  # Megatron is written for Python 3.12
        typing.override = typing_extensions.override
    # These look for the GPU packages as they load, and must not find the stubs.
    for module in ("torch", "torch._dynamo", "transformers.modeling_utils"):
        importlib.import_module(module)
    stub_modules(*GPU_ONLY)

    # Some recipes ask which device is there. One fixed answer gives the same goldens on every machine.
    device = SimpleNamespace(name="NVIDIA B200", major=10, minor=0)
    loader = importlib.import_module("megatron.bridge.models.hf_pretrained.safe_config_loader")
    with (
        mock.patch("torch.cuda.is_available", lambda: False),
        mock.patch("torch.cuda.get_device_properties", lambda *_: device),
        # Offline, waiting seven seconds for a model that is not in the cache cannot help.
        mock.patch.object(loader, "time", SimpleNamespace(time=lambda: 0.0, sleep=lambda _: None)),
    ):
        yield
