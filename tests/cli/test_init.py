"""`perfparity init` writes settings that work on the first run."""

import sys
from unittest import mock

import pytest

TWO_RECIPES = """
def small_config() -> dict: return {"tp": 1}
def large_config() -> dict: return {"tp": 8}
"""

NOT_RECIPES = """
def load_config(path): ...
def defaults() -> dict: return {}
"""


@pytest.fixture
def init(cli):
    """Return a function that runs the command, and then unloads the user's modules."""

    def run(*arguments):
        with mock.patch.dict(sys.modules):
            return cli("init", *arguments)

    return run


@pytest.mark.parametrize(
    ("source_root", "argument"),
    [
        (".", "acme.recipes"),
        ("src", "acme"),
        ("tools/python", "acme.recipes"),
        ("src", "src/acme/recipes.py"),
    ],
)
def test_an_update_and_the_gate_work_after_init(project, init, source_root, argument):
    project.write(f"{source_root}/acme/__init__.py", "")
    project.write(f"{source_root}/acme/recipes.py", TWO_RECIPES)

    init(argument).assert_exit(0, "Found 2 recipes", "--update-golden")

    assert f'pythonpath = ["{source_root}"]' in project.read("perfparity.toml")
    assert project.update().report["counts"]["updated"] == 2
    assert project.gate().report["counts"]["passed"] == 2


def test_functions_that_would_fail_the_first_run_are_excluded_and_named(project, init):
    project.write("toy.py", TWO_RECIPES + NOT_RECIPES)

    init("toy").assert_exit(0, "need arguments: load_config", "miss *_config: defaults")

    project.update().assert_exit(0)


@pytest.mark.parametrize(
    ("first", "second", "glob"), [("small_recipe", "big_recipe", "*_recipe"), ("small", "big", "*")]
)
def test_other_naming_schemes_are_detected(project, init, first, second, glob):
    source = f"""
        def {first}(): return [1]
        def {second}(): return [1]
    """
    project.write("toy.py", source)

    init("toy").assert_exit(0, f"2 recipes matching {glob}:")


def test_a_setup_hook_fixes_a_failing_gpu_import(project, init):
    project.write("toy.py", "import gpu_kernels\n" + TWO_RECIPES)
    init("toy").assert_exit(2, "toy.py:1", "--setup")

    hooks = """
        from pytest_perfparity import stub_modules

        def setup():
            stub_modules("gpu_kernels")
    """
    project.write("hooks.py", hooks)
    init("toy", "--setup=hooks:setup").assert_exit(0)
    project.update().assert_exit(0)


def test_bad_input_writes_and_replaces_nothing(project, init):
    project.write("empty.py", "")
    init("absent").assert_exit(2, "no module 'absent'")
    init("empty").assert_exit(2, "no public function")
    assert not (project.root / "perfparity.toml").exists()

    project.write("pyproject.toml", "[tool.perfparity]")
    init("empty").assert_exit(2, "pyproject.toml already holds")
