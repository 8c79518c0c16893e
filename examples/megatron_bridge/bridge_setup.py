"""Lets Megatron-Bridge build its recipes on a machine with no GPU and no network."""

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
MODELS_FILE = Path(__file__).with_name("models.yaml")
PLACEHOLDER_REVISION = "0" * 40


def without_gpus_or_network():
    """The `setup` hook. The gate runs while it is suspended at `yield`."""
    with tempfile.TemporaryDirectory() as folder:
        write_hub_cache(Path(folder))
        os.environ.update(HF_HUB_CACHE=folder, MEGATRON_CONFIG_LOCK_DIR=folder)
        yield from without_gpus()


def write_hub_cache(folder):
    """Write each model of models.yaml into `folder`, laid out as Hugging Face's cache is."""
    models = yaml.safe_load(MODELS_FILE.read_text())
    for name, config in models.items():
        repository, _, revision = name.partition("@")
        revision = revision or PLACEHOLDER_REVISION
        model_folder = folder / f"models--{repository.replace('/', '--')}"
        files = {
            "refs/main": revision,
            f"snapshots/{revision}/config.json": json.dumps({"dtype": "bfloat16", **config}),
        }
        for relative_path, text in files.items():
            path = model_folder / relative_path
            path.parent.mkdir(parents=True)
            path.write_text(text)


def without_gpus():
    """Stub the packages that need a GPU, and answer questions about the device."""
    if not hasattr(typing, "override"):  # Megatron is written for Python 3.12.
        typing.override = typing_extensions.override

    # These look for the GPU packages as they load, and must not find the stubs.
    for module in ("torch", "torch._dynamo", "transformers.modeling_utils"):
        importlib.import_module(module)
    stub_modules(*GPU_ONLY)

    # Some recipes ask for the device. A fixed answer gives the same goldens on every machine.
    device = SimpleNamespace(name="NVIDIA B200", major=10, minor=0)
    loader = importlib.import_module("megatron.bridge.models.hf_pretrained.safe_config_loader")
    # The loader retries for seven seconds when a model is not cached, which cannot help offline.
    no_waiting = SimpleNamespace(time=lambda: 0.0, sleep=lambda _: None)
    with (
        mock.patch("torch.cuda.is_available", lambda: False),
        mock.patch("torch.cuda.get_device_properties", lambda *_: device),
        mock.patch.object(loader, "time", no_waiting),
    ):
        yield
