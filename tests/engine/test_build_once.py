"""A passing run builds each selected recipe once, however many checks and suites read it."""

SETTINGS = 'pythonpath = ["."]\n[recipes.perf]\nmodules = ["recipes"]'

COUNTS_BUILDS = """
def build(name):
    with open("builds", "a") as file:
        print(name, file=file)
    return {"layers": 2, "lora": name == "b"}

def a_config():
    return build("a")

def b_config():
    return build("b")

def rule(config, case):
    assert config["layers"]

def describe(case):
    model = {"model_type": "llama", "num_hidden_layers": case.config["layers"]}
    described = {"model": model, "batch": 1, "seq_len": 8}
    if case.config["lora"]:
        described["lora"] = {"rank": 4, "targets": ["q_proj"]}
    return described

def flops(case):
    return case.config["layers"] * (1 if case.lora else 2)
"""
TWO_SUITES = """
rules = ["recipes:rule"]

[flops.calculator]
from_recipes = "perf"
describe = "recipes:describe"
new = "recipes:flops"
laws = ["lora"]
"""


def test_a_recipe_is_built_once_and_only_if_one_of_its_checks_is_selected(project, cli):
    project.write("recipes.py", COUNTS_BUILDS)
    project.settings(SETTINGS, TWO_SUITES).update().assert_exit(0)

    project.write("builds", "")
    whole_run = project.gate()
    assert project.read("builds").split() == ["a", "b"]
    assert whole_run.statuses("lora") == {"b_config": "passed"}
    assert whole_run.report["complete"]

    for case in "ab":
        project.write("builds", "")
        project.gate("-k", f"{case}_config", f"--perfparity-report={case}.json")
        assert project.read("builds").split() == [case]
    cli("report", "a.json", "b.json").assert_exit(0, "PASSED")


def test_a_recipe_is_built_once_although_a_plugin_reorders_the_checks(project):
    project.write("recipes.py", COUNTS_BUILDS)
    project.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            items.sort(key=lambda item: item.name.rpartition("::")[2])
        """,
    )
    project.settings(SETTINGS, 'rules = ["recipes:rule"]').update()
    assert project.read("builds").split() == ["a", "b"]
