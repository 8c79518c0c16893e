"""The gate on Megatron-Bridge's real recipes. `make real` runs these, in an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/megatron_bridge"

FLIP_A_DEFAULT = """
def pytest_collection_finish():
    from megatron.bridge.training.config import RNGConfig

    RNGConfig.__init__.__kwdefaults__["inference_rng_tracker"] = True
"""


def gate(folder, *arguments, seed):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--perfparity-only",
        "--perfparity-report=report.json",
    ]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")
    }
    environment |= {"PYTHONHASHSEED": str(seed), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [*command, "-Wignore", *arguments], cwd=folder, env=environment, check=False
    )
    return done.returncode, json.loads((folder / "report.json").read_text())


def cases(report, suite, check, status):
    return {
        r["case"]
        for r in report["results"]
        if (r["suite"], r["check"], r["status"]) == (suite, check, status)
    }


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("recorded") / "example")
    code, report = gate(folder, "--update-golden", "-k", "golden", seed=1)
    assert code == 0
    return folder, report


def test_goldens_hold_in_another_folder_under_another_hash_seed(recorded, tmp_path):
    folder, update = recorded
    code, report = gate(shutil.copytree(folder, tmp_path / "elsewhere"), seed=2)
    assert code == 0
    for suite, at_least in (("perf", 430), ("calculator", 390)):
        assert cases(report, suite, "golden", "passed") == cases(update, suite, "golden", "updated")
        assert len(cases(report, suite, "golden", "passed")) >= at_least
    assert len(cases(report, "calculator", "reference", "passed")) >= 360
    assert len(cases(report, "calculator", "layout", "passed")) >= 400


def test_tokens_counted_once_for_each_chunk_break_the_layout_law(recorded, tmp_path):
    folder = shutil.copytree(recorded[0], tmp_path / "broken")
    hooks = folder / "bridge_hooks.py"
    hooks.write_text(hooks.read_text().replace("vp_stage=chunk", "vp_stage=None"))
    code, report = gate(
        folder,
        "perfparity.toml::calculator::llama3_8b_pretrain_8gpu_h100_bf16_config::layout",
        seed=3,
    )
    assert code == 1 and "under pp=2 vpp=2 it is x2" in report["results"][0]["message"]


def test_one_flipped_default_is_one_cause(recorded, tmp_path):
    folder = shutil.copytree(recorded[0], tmp_path / "flipped")
    (folder / "conftest.py").write_text(FLIP_A_DEFAULT)
    code, report = gate(folder, "-k", "golden and not calculator", seed=3)
    [cause] = report["causes"]
    assert (code, cause["path"]) == (1, "rng.inference_rng_tracker")
    assert len(cause["cases"]) >= 430
