"""The gate on Megatron-Bridge's real recipes. `make real` runs these in its own environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import Run

EXAMPLE = Path(__file__).parents[2] / "examples/megatron_bridge"

FLIP_A_DEFAULT = """
def pytest_collection_finish():
    from megatron.bridge.training.config import RNGConfig

    RNGConfig.__init__.__kwdefaults__["inference_rng_tracker"] = True
"""


def gate(folder, *arguments, hash_seed):
    """Run the gate in a subprocess. Its output is left for pytest to capture."""
    command = [sys.executable, "-m", "pytest", "-q", "-Wignore", "--perfparity-only"]
    command += ["--perfparity-report=report.json", *arguments]

    environment = {}
    for name, value in os.environ.items():
        if not name.startswith("GITHUB_"):
            environment[name] = value
    environment["PYTHONHASHSEED"] = str(hash_seed)
    environment["HF_HUB_OFFLINE"] = "1"

    done = subprocess.run(command, cwd=folder, env=environment, check=False)
    report = json.loads((folder / "report.json").read_text())
    return Run(done.returncode, out="", report=report)


def cases(run, suite, check, status):
    return {result["case"] for result in run.results(check, status) if result["suite"] == suite}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Return a copy of the example with its goldens written, and the run that wrote them."""
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("recorded") / "example")
    update = gate(folder, "--update-golden", "-k", "golden", hash_seed=1)
    assert update.code == 0
    return folder, update


@pytest.fixture
def folder(recorded, tmp_path):
    """Return a private copy of the recorded example."""
    recorded_folder, _ = recorded
    return shutil.copytree(recorded_folder, tmp_path / "elsewhere")


def test_goldens_hold_in_another_folder_under_another_hash_seed(recorded, folder):
    _, update = recorded
    run = gate(folder, hash_seed=2)
    assert run.code == 0
    for suite, at_least in (("perf", 430), ("calculator", 390)):
        passed = cases(run, suite, "golden", "passed")
        assert passed == cases(update, suite, "golden", "updated")
        assert len(passed) >= at_least
    assert len(cases(run, "calculator", "reference", "passed")) >= 360
    assert len(cases(run, "calculator", "layout", "passed")) >= 400


def test_compact_goldens_are_small(recorded):
    folder, _ = recorded
    goldens = (folder / "golden/perf").glob("*.yaml")
    assert sum(path.read_text().count("\n") for path in goldens) <= 50_000


def test_tokens_counted_once_for_each_chunk_break_the_layout_law(folder):
    hooks = folder / "bridge_hooks.py"
    hooks.write_text(hooks.read_text().replace("vp_stage=chunk", "vp_stage=None"))
    check = "perfparity.toml::calculator::llama3_8b_pretrain_8gpu_h100_bf16_config::layout"
    run = gate(folder, check, hash_seed=3)
    assert run.code == 1
    assert "under pp=2 vpp=2 it is x2" in run.result("layout")["message"]


def test_one_flipped_default_is_one_cause(folder):
    (folder / "conftest.py").write_text(FLIP_A_DEFAULT)
    run = gate(folder, "-k", "golden and not calculator", hash_seed=3)
    assert run.code == 1
    [cause] = run.report["causes"]
    assert cause["path"] == "rng.inference_rng_tracker"
    assert len(cause["cases"]) >= 430
