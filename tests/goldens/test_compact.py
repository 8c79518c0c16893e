"""`goldens = "compact"` and `"none"`, end to end."""

import shutil

import pytest

from pytest_perfparity.goldens.reader import GoldenReader
from pytest_perfparity.goldens.store import GoldenStore

RECIPES = """
import os
from dataclasses import dataclass

@dataclass
class Model:
    layers: int = 2
    eps: float = 1e-05
    # another field
    norm: str = "rms"
    tp: int = 1

def builder(number):
    return lambda: {
        "model": Model(tp=number),
        "stages": [Model(layers=number)],
        "optimizer": {"lr": float(os.environ.get("LR", 1)), "betas": (0.9, 0.95)},
    }

def builders():
    return {f"job{number}": builder(number) for number in range(int(os.environ.get("COUNT", 5)))}
"""
FULL = 'pythonpath = ["."]\n[recipes.perf]\nbuilders = "recipes:builders"'
COMPACT = f'{FULL}\ngoldens = "compact"'
DEFAULTS = "perf/_defaults.yaml"
ALL_JOBS = {f"job{number}" for number in range(5)}


@pytest.fixture
def compact(project):
    project.write("recipes.py", RECIPES)
    project.settings(COMPACT).update().assert_exit(0)
    return project


def changed_files(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def meanings(project):
    reader = GoldenReader(GoldenStore(project.root / "golden/perf", project.root))
    return {case: reader.read(case).tree for case in ALL_JOBS}


def add_a_field(project):
    project.edit("recipes.py", "# another field", "bias: bool = False")


def test_a_case_holds_only_what_differs(compact):
    _header, *lines = compact.read("golden/perf/job3.yaml").splitlines()
    assert lines == [
        "model:",
        "  tp: 3",
        "stages:",
        "  - __class__: recipes.Model",
        "    layers: 3",
    ]
    compact.gate().assert_exit(0)


def test_both_layouts_give_the_same_results_and_an_update_converts_between_them(compact):
    stored_compactly = compact.goldens()
    compact_results = compact.gate(LR="2").results()

    compact.settings(FULL).gate().assert_exit(0)
    compact.update().assert_exit(0)
    assert DEFAULTS not in compact.goldens()
    assert compact.gate(LR="2").results() == compact_results

    compact.settings(COMPACT).gate().assert_exit(0)
    compact.update().assert_exit(0)
    assert compact.goldens() == stored_compactly


@pytest.mark.parametrize("flags", [[], ["--perfparity-accept=**.bias"], ["-n1"]])
def test_a_new_default_is_one_new_line(compact, flags):
    before = compact.goldens()
    add_a_field(compact)
    compact.update(*flags).assert_exit(0)
    after = compact.goldens()
    assert changed_files(before, after) == {DEFAULTS}
    assert set(after[DEFAULTS].splitlines()) - set(before[DEFAULTS].splitlines()) == {
        b"    bias: false"
    }


def test_adding_many_recipes_rewrites_no_other_file(compact):
    before = compact.goldens()
    compact.update(COUNT="20")
    assert changed_files(before, compact.goldens()).isdisjoint(before)


def test_an_update_of_some_cases_touches_only_their_files(compact):
    before = compact.goldens()
    compact.update("-k", "not job4", LR="2")
    assert changed_files(before, compact.goldens()) == {f"perf/job{n}.yaml" for n in range(4)}
    assert compact.gate(LR="2").cases("golden", "mismatched") == {"job4"}


def test_a_case_that_fails_to_build_keeps_its_meaning_when_the_defaults_change(compact):
    old = meanings(compact)
    compact.edit("recipes.py", "Model(tp=number)", "Model(tp=number + 0 // (number - 4))")
    compact.update(LR="2").assert_exit(1, "ZeroDivisionError")
    assert b"lr: 2.0" in compact.goldens()[DEFAULTS]
    assert meanings(compact)["job4"] == old["job4"]


def test_shards_that_start_from_nothing_can_be_copied_together(project):
    project.write("recipes.py", RECIPES)
    project.settings(COMPACT).update("-k", "job0 or job1")
    first_shard = project.goldens()
    shutil.rmtree(project.root / "golden")
    project.update("-k", "not job0 and not job1")
    for name, content in first_shard.items():
        project.write(f"golden/{name}", content)
    project.gate().assert_exit(0)

    project.update(LR="2")
    assert b"norm" not in project.goldens()["perf/job0.yaml"]


@pytest.mark.parametrize("settings", [COMPACT, FULL])
def test_after_a_kill_at_any_write_each_case_has_its_old_or_its_new_value(
    compact, monkeypatch, settings
):
    # The default of `lr` changes, and so does a line in each file.
    compact.edit("recipes.py", "Model(tp=number)", "Model(tp=number + 10)").settings(settings)
    old_files = compact.goldens()
    old = meanings(compact)

    states = []
    write_file = GoldenStore.write_file

    def write_and_look(store, file_name, text):
        write_file(store, file_name, text)
        states.append(meanings(compact))

    monkeypatch.setattr(GoldenStore, "write_file", write_and_look)
    compact.update(LR="2").assert_exit(0)
    new = meanings(compact)

    assert compact.goldens().get(DEFAULTS) != old_files[DEFAULTS]
    assert len(states) >= len(ALL_JOBS)
    for state in states:
        for case in ALL_JOBS:
            assert state[case] in (old[case], new[case])


def test_a_new_default_and_a_new_recipe_merge_cleanly_and_pass(compact):
    compact.commit()
    compact.git("checkout", "-b", "new-recipe")
    compact.update(COUNT="6")
    compact.commit()
    compact.git("checkout", "main")
    add_a_field(compact)
    compact.update()
    compact.commit()

    compact.git("merge", "new-recipe")
    compact.gate(COUNT="6").assert_exit(0)


@pytest.mark.parametrize(
    "damage", [None, "<<<<<<< ours\na: 1\n=======\na: 2\n>>>>>>> theirs\n", "", "root: 1\n"]
)
def test_lost_or_damaged_defaults_fail_every_case_until_an_update(compact, damage):
    healthy = compact.goldens()
    path = compact.root / "golden" / DEFAULTS
    if damage is None:
        path.unlink()
    else:
        path.write_text(path.read_text().partition("\n")[0] + "\n" + damage)

    run = compact.gate()
    run.assert_exit(1, "_defaults.yaml", "--update-golden")
    assert run.cases("golden", "mismatched") == ALL_JOBS

    compact.update("-k", "job0")
    assert compact.gate().cases("golden", "passed") == {"job0"}
    compact.update().assert_exit(0)
    assert compact.goldens() == healthy


def test_the_base_and_diff_see_a_change_that_is_only_in_the_defaults(compact, cli):
    shutil.copytree(compact.root / "golden/perf", compact.root / "before")
    compact.commit()
    compact.update(LR="2")

    [change] = compact.gate("--perfparity-base=HEAD", LR="2").report["golden_changes"]
    assert change["path"] == "optimizer.lr"
    assert set(change["cases"]) == ALL_JOBS
    cli("diff", "before", "golden/perf").assert_exit(1, "optimizer.lr", "5 mismatched")
    cli("diff", "before/job1.yaml", "golden/perf/job1.yaml").assert_exit(1, "optimizer.lr")


def test_a_conversion_is_no_change_for_the_reviewer(compact):
    compact.commit()
    run = compact.settings(FULL).update("--perfparity-base=HEAD")
    assert run.report["golden_changes"] == []


def test_a_case_cannot_be_called_defaults(project):
    project.write("recipes.py", "def builders():\n    return {'_defaults': lambda: {'tp': 1}}")
    project.settings(COMPACT).gate().assert_exit(2, "_defaults", "rename the case")
    project.settings(FULL).update().assert_exit(0)
    project.gate().assert_exit(0)


def test_a_suite_without_goldens_needs_another_check_and_an_update_removes_its_files(compact):
    compact.write("hooks.py", "def rule(config, case):\n    assert config")
    compact.settings(FULL, 'goldens = "none"').gate().assert_exit(1, "no other check")

    compact.settings(FULL, 'goldens = "none"', 'rules = ["hooks:rule"]')
    compact.gate().assert_exit(1, "is not compared")
    run = compact.update()
    run.assert_exit(0)
    assert run.results("golden") == []
    assert compact.goldens() == {}


def test_a_suite_without_goldens_can_be_gated_against_a_revision(project):
    project.recipes('goldens = "none"').commit()
    project.edit("recipes.py", "tp=2", "tp=8")
    run = project.update("--perfparity-legacy-ref=HEAD")
    assert run.paths("legacy") == {"model.tp"}
    assert run.cases("legacy", "mismatched") == {"big_64gpu_b200_config"}
    assert project.goldens() == {}
