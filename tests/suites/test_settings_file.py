"""How the settings file is found and validated."""

import pytest
from harness import BIG, RECIPES, SUITE


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (SUITE + "ignor = []", ("recipes.perf.ignor", "'ignore'")),
        ("goldens = 'x'" + SUITE, ("goldens", "'golden'")),
        (SUITE + "ignore = 'lr'", ("ignore", "list of strings")),
        (SUITE + "ignore = ['a..b']", ("ignore", "not a path")),
        (SUITE + "legacy = 'hooks.legacy'", ("legacy", "module:function")),
        (SUITE + "tolerance = { lr = -1 }", ("tolerance.lr", "0 or more")),
        (SUITE + "skip = [{ error = 'OSError' }]", ("skip[0].reason", "missing")),
        (SUITE + "skip = [{ reason = 'flaky' }]", ("skip[0]", "every failure")),
        (SUITE + "skip = [{ reason = 'x', message = '(' }]", ("message", "regular expression")),
        (SUITE.replace("gpus = ", "gpsu = "), ("name_pattern", "{gpsu}")),
        (SUITE.replace('"int"', '"integer"'), ("fields.gpus", '"int"')),
        (SUITE.replace("_config", "[_config"), ("name_pattern", "never closed")),
        (SUITE + "[flops.PERF]\nconfigs = 'x'\nnew = 'a:b'", ("flops.PERF", "has this name too")),
        (SUITE + "[flops.f]\nfrom_recipes = 'pref'\nnew = 'a:b'", ("from_recipes", "'perf'")),
        (SUITE.replace("recipes.perf", 'recipes."../up"'), ("../up", "names a folder")),
        (SUITE.replace("recipes.perf", "recipes"), ("[recipes.NAME]",)),
        (SUITE.replace('["."]', '["scr"]'), ("pythonpath", "'scr' does not exist")),
        (SUITE + "setup = 'a:b'", ("recipes.perf.setup", "move it to the top")),
        ("env = { A = 1 }" + SUITE, ("env.A", "string")),
        ("", ("defines no suite",)),
        (SUITE + "modules = []", ("not valid TOML", "duplicate key")),
    ],
)
def test_an_error_in_the_settings_names_the_file_the_key_and_the_fix(project, settings, words):
    run = project.settings(settings).gate()
    run.assert_exit(4, "perfparity.toml", *words)


def test_missing_settings_are_refused(project):
    project.gate().assert_exit(4, "no settings", "perfparity init")
    project.gate("--perfparity-settings=nope.toml").assert_exit(4, "nope.toml")


def test_settings_in_two_files_are_refused(project):
    project.recipes()
    project.write("pyproject.toml", "[tool.perfparity]")
    project.gate().assert_exit(4, "keep one")


def test_paths_are_relative_to_the_settings_file(project):
    project.write("sub/gate.toml", 'golden = "../kept"\nenv = { TP = "7" }' + SUITE)
    project.write("sub/recipes.py", RECIPES)

    project.update("--perfparity-settings=sub/gate.toml").assert_exit(0)

    assert "tp: 7" in project.read(f"kept/perf/{BIG}.yaml")


def test_goldens_do_not_depend_on_where_pytest_starts(project, monkeypatch):
    source = """
        import os

        FOLDER_AT_IMPORT = os.getcwd()

        def a_8gpu_h100_config():
            return [FOLDER_AT_IMPORT, os.getcwd() + "/sub/x"]
    """
    project.recipes(source=source).update()
    monkeypatch.chdir(project.pytester.mkdir("sub"))

    assert project.gate().statuses("golden") == {"a_8gpu_h100_config": "passed"}
