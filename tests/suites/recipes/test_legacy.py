"""The `legacy`, `new` and `legacy_names` hooks of a recipe suite."""

from harness import B200, BIG, TINY

HOOKS = """
import pytest, recipes

def legacy(case):
    if case.fields["gpu"] == "b200":
        pytest.skip("new recipe")
    return recipes.Config(recipes.Model(tp=4 if case.fields["gpus"] == 64 else 1))

def launched(case):
    config = case.build()
    config.lr *= 2
    return config

def names():
    return ["tiny_8gpu_h100_config", "lost_8gpu_h100_config"]
"""


def test_an_update_does_not_hide_a_legacy_mismatch(project):
    project.recipes('legacy = "hooks:legacy"', hooks=HOOKS)

    run = project.update(TP="8")

    assert run.code == 1
    assert run.statuses("legacy") == {TINY: "passed", BIG: "mismatched", B200: "skipped"}
    mismatch = run.result("legacy", "mismatched")
    assert mismatch["differences"] == [{"path": "model.tp", "expected": 4, "actual": 8}]


def test_the_result_of_the_new_hook_is_compared_and_stored(project):
    project.recipes('legacy = "hooks:legacy"', 'new = "hooks:launched"', hooks=HOOKS)

    run = project.update()

    assert run.paths("legacy") == {"lr"}
    assert "lr: 0.002" in project.read(f"golden/perf/{TINY}.yaml")


def test_a_dropped_recipe_is_a_problem_until_it_is_excluded(project):
    run = project.recipes('legacy_names = "hooks:names"', hooks=HOOKS).update()
    run.assert_exit(1, "lost_8gpu_h100_config")
    assert run.problems() == ["dropped"]

    project.recipes('legacy_names = "hooks:names"', 'exclude = ["lost_*"]')
    project.gate().assert_exit(0)


def test_a_legacy_hook_that_compares_nothing_does_not_pass(project):
    project.recipes('legacy = "hooks:legacy"', hooks="def legacy(case): pass")
    returns_none = project.update()
    assert set(returns_none.statuses("legacy").values()) == {"error"}

    project.write("hooks.py", "import pytest\ndef legacy(case): pytest.skip('unknown')")
    always_skips = project.gate()
    assert always_skips.problems() == ["idle-check"]


def test_a_hook_cannot_change_what_another_check_sees(project):
    source = """
        SHARED = {"lr": 1}

        def a_8gpu_h100_config():
            return SHARED

        b_8gpu_h100_config = a_8gpu_h100_config
    """
    hooks = """
        def legacy(case):
            config = case.build()
            config["lr"] = 2
            return config
    """
    run = project.recipes('legacy = "hooks:legacy"', hooks=hooks, source=source).update()

    assert len(run.results("legacy", "mismatched")) == 2
    golden_a, golden_b = project.goldens().values()
    assert golden_a == golden_b


def test_the_environment_and_working_directory_are_restored_after_a_build(project):
    source = """
        import os

        def a_8gpu_h100_config():
            seen = [os.environ.get("LEAK"), os.getcwd()]
            os.environ["LEAK"] = "1"
            os.chdir("..")
            return seen
    """
    # An update builds each recipe twice, and fails if the two configs differ.
    project.recipes(source=source).update().assert_exit(0)
