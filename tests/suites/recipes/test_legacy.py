from harness import B200, BIG, TINY

LEGACY = """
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


def test_no_update_hides_a_legacy_mismatch(project):
    run = project.recipes('legacy = "hooks:legacy"', hooks=LEGACY).update(TP="8")
    assert (run.code, run.statuses("legacy")) == (
        1,
        {TINY: "passed", BIG: "mismatched", B200: "skipped"},
    )
    assert run.result("legacy", "mismatched")["differences"] == [
        {"path": "model.tp", "expected": 4, "actual": 8}
    ]


def test_the_new_hook_is_what_is_compared(project):
    run = project.recipes('legacy = "hooks:legacy"\nnew = "hooks:launched"', hooks=LEGACY).update()
    assert run.paths("legacy") == {"lr"} and "lr: 0.002" in project.read(f"golden/perf/{TINY}.yaml")


def test_a_dropped_recipe_is_a_problem_until_it_is_excluded(project):
    run = project.recipes('legacy_names = "hooks:names"', hooks=LEGACY).update()
    assert (run.code, run.problems()) == (1, ["dropped"]) and "lost_8gpu_h100_config" in run.out
    assert project.recipes('legacy_names = "hooks:names"\nexclude = ["lost_*"]').gate().code == 0


def test_a_legacy_hook_that_compares_nothing_does_not_pass(project):
    forgetful = project.recipes('legacy = "hooks:legacy"', hooks="def legacy(case): pass").update()
    assert set(forgetful.statuses("legacy").values()) == {"error"}
    project.write("hooks.py", "import pytest\ndef legacy(case): pytest.skip('unknown')")
    assert project.gate().problems() == ["idle-check"]


def test_a_hook_cannot_change_what_another_check_sees(project):
    source = "SHARED = {'lr': 1}\ndef a_8gpu_h100_config(): return SHARED\nb_8gpu_h100_config = a_8gpu_h100_config"
    hooks = "def legacy(case):\n    config = case.build()\n    config['lr'] = 2\n    return config"
    run = project.recipes('legacy = "hooks:legacy"', hooks=hooks, source=source).update()
    assert len(run.results("legacy", "mismatched")) == 2
    assert len(set(project.goldens().values())) == 1


def test_a_builder_leaves_no_variable_or_folder_behind(project):
    source = """
    import os
    def a_8gpu_h100_config():
        seen = [os.environ.get("LEAK"), os.getcwd()]
        os.environ["LEAK"] = "1"
        os.chdir("..")
        return seen
    """
    assert project.recipes(source=source).update().code == 0
