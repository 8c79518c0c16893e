"""Finding and building torchtitan's recipes, with a stand-in for PyTorch."""

from pytest_perfparity.frameworks.torchtitan.framework import Torchtitan

TORCH = """
from types import SimpleNamespace

cuda = SimpleNamespace(is_available=lambda: False, get_device_capability=lambda: (0, 0))
version = SimpleNamespace(hip=None)
"""
REGISTRY = """
from __future__ import annotations

from dataclasses import dataclass

import torch
import torchao

@dataclass
class Trainer:
    training: dict

@dataclass
class Converter:
    recipe: str = "rowwise"

def debugmodel(seq_len: NeverImported = 8) -> Trainer:
    return Trainer({"max_context_length": seq_len})

def converter() -> Converter:
    return Converter()

def capacity() -> int:
    return 3

def with_compile(config: Trainer) -> Trainer:
    return config
"""
FLOAT8 = """
def debugmodel_mxfp8():
    assert torch.cuda.is_available()
    assert torch.cuda.get_device_capability() >= (10, 0)
    return Trainer({"recipe": torchao.MXRecipe(block=32)})
"""


def test_recipes_are_told_from_helpers_and_build_without_a_gpu(project):
    project.write("torch.py", TORCH)
    project.write("llama.py", REGISTRY + FLOAT8)
    project.write("qwen.py", REGISTRY)
    project.write("excluded.py", REGISTRY)
    project.settings(
        'pythonpath = ["."]',
        '[recipes.titan]\nframework = "torchtitan"\nmodules = ["llama", "qwen", "excluded"]',
        'exclude = ["excluded/*"]',
    )
    run = project.update()
    assert run.code == 0
    cases = {"llama/debugmodel", "qwen/debugmodel", "debugmodel_mxfp8"}
    assert run.cases("golden", "updated") == cases


def test_both_layouts_of_a_checkout_are_recognised(project):
    assert Torchtitan.suites_for_checkout(project.root) == {}

    project.write("old/torchtitan/models/llama3/config_registry.py", "")
    [old] = Torchtitan.suites_for_checkout(project.root / "old").values()
    assert old["modules"] == ["torchtitan.models.llama3.config_registry"]

    project.write("new/torchtitan_recipes/models/llama3.py", "")
    [new] = Torchtitan.suites_for_checkout(project.root / "new").values()
    assert new["modules"] == ["torchtitan_recipes.models"]
