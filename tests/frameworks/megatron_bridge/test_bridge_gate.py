"""The set-up and `finalize`, end to end, on a small stand-in for Megatron-Bridge."""

import os
import sys

import pytest

from pytest_perfparity.frameworks.megatron_bridge.framework import MegatronBridge

HUB = """
def hf_hub_download(repo_id, filename, **options):
    raise AssertionError("the real hub was asked")

try_to_load_from_cache = hf_hub_download
"""

BRIDGE = """
import os
from dataclasses import dataclass, field
from types import SimpleNamespace

import transformer_engine.pytorch


@dataclass
class ConfigContainer:
    model: SimpleNamespace
    train: SimpleNamespace
    peft: dict | None = None
    dataset: None = None
    checkpoint: SimpleNamespace = field(
        default_factory=lambda: SimpleNamespace(pretrained_checkpoint=None)
    )


def runtime_config_update(config):
    os.environ["NVTE_SET_AT_START_UP"] = "1"
    assert config.peft is None or config.checkpoint.pretrained_checkpoint
    gpus = int(os.getenv("WORLD_SIZE"))
    replicas, left_over = divmod(gpus, config.model.tensor_model_parallel_size)
    config.data_parallel_size = replicas
    config.model.tensor_model_parallel_size -= left_over
    assert not left_over, "the world is not divisible"
"""

RECIPES = """
import json
from pathlib import Path
from types import SimpleNamespace

from huggingface_hub import hf_hub_download
from megatron.bridge.training.config import ConfigContainer


def _recipe(model="org/tiny", tp=2, **sections):
    try:
        file = hf_hub_download(model, "config.json", revision="pinned")
    except OSError as error:
        raise ValueError("this might be due to network issues") from error
    sizes = json.loads(Path(file).read_text())
    return ConfigContainer(
        SimpleNamespace(tensor_model_parallel_size=tp, **sizes),
        SimpleNamespace(global_batch_size=8, micro_batch_size=1),
        **sections,
    )

def tiny_8gpu_config():
    return _recipe(peft={"dim": 8})

def uneven_8gpu_config():
    return _recipe(tp=3)

def absent_8gpu_config():
    return _recipe("org/absent")

def unsized_config():
    return _recipe()
"""

SETTINGS = """
pythonpath = ["."]
models = "models"

[recipes.perf]
framework = "megatron-bridge"
modules = ["recipes"]
name_pattern = "{model}[_{gpus}gpu]_config"
fields = { gpus = "int" }
"""


@pytest.fixture
def bridge(project, monkeypatch):
    for name in list(sys.modules):
        if name.partition(".")[0] == "huggingface_hub":
            monkeypatch.delitem(sys.modules, name)
    project.write("huggingface_hub/__init__.py", HUB)
    project.write("huggingface_hub/constants.py", "HF_HUB_OFFLINE = False")
    project.write("megatron/bridge/training/config.py", BRIDGE)
    project.write("models/org/tiny/config.json", '{"num_layers": 2, "num_attention_heads": 6}')
    project.write("recipes.py", RECIPES)
    return project


def result_of(run, case, check):
    [result] = [result for result in run.results(check) if result["case"] == case]
    return result


def test_recipes_build_from_the_models_folder_with_no_hook(bridge):
    environment = dict(os.environ)
    run = bridge.settings(SETTINGS).update()

    assert "num_attention_heads: 6" in bridge.read("golden/perf/tiny_8gpu_config.yaml")
    assert result_of(run, "absent_8gpu_config", "golden")["message"] == (
        "MissingModel: the `models` folder has no org/absent/config.json; run `perfparity models`"
    )
    assert os.environ.keys() == environment.keys()


def test_finalize_records_the_config_as_the_job_starts_with_it(bridge):
    run = bridge.settings(SETTINGS, "finalize = true").update()

    golden = bridge.read("golden/perf/tiny_8gpu_config.yaml")
    assert "data_parallel_size: 4" in golden
    assert "pretrained_checkpoint: null" in golden
    assert "__environ__" not in golden
    assert "needs the number of GPUs" in result_of(run, "unsized_config", "golden")["message"]

    refused = result_of(run, "uneven_8gpu_config", "golden")
    assert refused["status"] == "error"
    assert "the world is not divisible" in refused["message"]
    [finding] = result_of(run, "uneven_8gpu_config", "rule.layout_fits_gpus")["differences"]
    assert "TP x PP x CP = 3 x 1 x 1" in finding["message"]


def test_a_refusal_fails_a_suite_without_goldens_unless_it_is_skipped(bridge):
    skip = 'skip = [{ cases = "unsized_*", error = "NotFinalized", reason = "no GPUs" }]'
    run = bridge.settings(SETTINGS, 'finalize = true\ngoldens = "none"', skip).gate()
    assert run.statuses("finalize") == {
        "tiny_8gpu_config": "passed",
        "uneven_8gpu_config": "error",
        "absent_8gpu_config": "error",
        "unsized_config": "skipped",
    }


def test_a_checkout_is_recognised_by_its_recipes(tmp_path):
    assert MegatronBridge.suites_for_checkout(tmp_path) == {}
    (tmp_path / "src/megatron/bridge/perf_recipes").mkdir(parents=True)
    (tmp_path / "3rdparty/Megatron-LM/megatron").mkdir(parents=True)
    suite = MegatronBridge.suites_for_checkout(tmp_path)["perf"]
    assert suite["pythonpath"] == ["src", "3rdparty/Megatron-LM"]
