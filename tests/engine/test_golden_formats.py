"""Goldens of format 1 keep passing, and an update brings them to format 2."""

import pytest

GOLDEN = "golden/perf/a_config.yaml"
FORMAT_1_HEADER = "# perfparity golden, format 1. Change it with: pytest --update-golden\n"
RECIPE = """
import os
def a_config():
    os.environ["NCCL_ALGO"] = "Ring"
    return {"tp": 1, "pp": 1, "launch": "login --hf_token " + os.environ.get("HF_TOKEN", "")}
"""


@pytest.fixture
def old_golden(project):
    project.write("recipes.py", RECIPE)
    project.write(GOLDEN, FORMAT_1_HEADER + 'launch: "login --hf_token "\npp: 1\ntp: 1\n')
    return project.settings('pythonpath = ["."]\n[recipes.perf]\nmodules = ["recipes"]')


def test_it_passes_with_a_note_until_an_update_adds_what_it_lacks(old_golden):
    old_golden.gate(HF_TOKEN="hf_FAKE00000000").assert_exit(0, "Goldens of format 1 leave out")
    old_golden.update().assert_exit(0, "rewritten in format 2")
    assert "NCCL_ALGO: Ring" in old_golden.read(GOLDEN)
    assert "format 1" not in old_golden.gate().out


def test_accepting_one_change_keeps_the_format(old_golden):
    old_golden.edit("recipes.py", '"tp": 1, "pp": 1', '"tp": 2, "pp": 2')
    old_golden.update("--perfparity-accept=tp")
    assert old_golden.read(GOLDEN).startswith(FORMAT_1_HEADER)
    assert old_golden.gate().paths("golden") == {"pp"}


def test_diff_leaves_out_what_only_one_format_records(old_golden, cli):
    old_golden.write("old.yaml", old_golden.read(GOLDEN))
    old_golden.update()
    cli("diff", "old.yaml", GOLDEN).assert_exit(0)
    cli("diff", GOLDEN, "old.yaml").assert_exit(0)


def test_a_secret_in_a_golden_gets_a_warning_and_an_update_removes_it(old_golden):
    old_golden.update()
    old_golden.write(GOLDEN, old_golden.read(GOLDEN).replace("<redacted>", "hf_FAKE00000000"))
    run = old_golden.gate()
    run.assert_exit(0, "the golden holds a secret at launch")
    assert "FAKE" not in run.out

    old_golden.update().assert_exit(0, "removed a secret")
    assert "FAKE" not in old_golden.read(GOLDEN)
