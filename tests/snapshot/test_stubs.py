"""`stub_modules` stands in for libraries that cannot be imported without a GPU."""

import pytest

GENERATOR_SETUP = """
from pytest_perfparity import stub_modules

def setup():
    stub_modules("kernels", "csv")
    yield
    open("torn_down", "w").close()
"""
CONTEXT_MANAGER_SETUP = """
from contextlib import contextmanager
from pytest_perfparity import stub_modules

@contextmanager
def setup():
    stub_modules("kernels", "csv")
    yield
    open("torn_down", "w").close()
"""
RECIPE = """
import abc, csv
from dataclasses import dataclass
import kernels.layers
from kernels import Recipe, jit

assert kernels.__version__ > "2"

@jit
def fused(x): ...

@kernels.autotune(key=1)
def tuned(x): ...

@dataclass
class Layer(kernels.layers.Linear[int], abc.ABC):
    size: int = 4

def a_8gpu_h100_config():
    recipe = Recipe(kernels.Format.E4M3, kernels.Wrap(fused), kernels.BY_NAME["mx"], margin=0)
    return {
        "layer": Layer(),
        "recipe": recipe,
        "functions": [fused, tuned],
        "installed": csv.reader,
    }
"""


def write_stubbed_project(project, source=RECIPE, setup=GENERATOR_SETUP):
    project.recipes(hooks=setup, source=source)
    # A top-level key must come before the suite's table.
    project.settings('setup = "hooks:setup"', project.read("perfparity.toml"))


def test_stubs_stand_in_and_keep_their_arguments(project):
    write_stubbed_project(project)
    assert project.update().code == 0

    golden = project.read("golden/perf/a_8gpu_h100_config.yaml")
    assert "<stub csv.reader>" in golden
    assert "<stub kernels.Format.E4M3>" in golden
    assert "recipes.tuned" in golden
    assert "Wrap" in golden
    assert "'mx'" in golden

    project.edit("recipes.py", "margin=0", "margin=1")
    assert project.gate().paths() == {"recipe.margin"}


def test_what_is_taken_from_a_stub_s_result_keeps_its_arguments_whatever_ran_before(project):
    source = """
        import kernels

        MARGIN = 0

        def a_8gpu_h100_config():
            chained = kernels.Recipe(margin=MARGIN).with_history(16)[0]
            assigned = kernels.Recipe()
            assigned.forward.margin = MARGIN
            return {"chained": chained, "assigned": assigned}

        def b_8gpu_h100_config():
            return {"plain": kernels.Recipe(margin=0)}
    """
    write_stubbed_project(project, source)
    assert project.update().code == 0
    assert project.gate("-k", "b_8gpu").code == 0

    project.edit("recipes.py", "MARGIN = 0", "MARGIN = 1")
    paths = project.gate().paths()
    assert {path.split(".")[0] for path in paths} == {"chained", "assigned"}
    assert {path.split(".")[-1] for path in paths} == {"margin"}


@pytest.mark.parametrize(
    "setup", [GENERATOR_SETUP, CONTEXT_MANAGER_SETUP], ids=["generator", "context manager"]
)
def test_setup_is_torn_down(project, setup):
    write_stubbed_project(project, setup=setup)
    assert project.update().code == 0
    assert (project.root / "torn_down").exists()


def test_ordinary_tests_that_share_the_stubs_get_a_warning(project):
    write_stubbed_project(project)
    assert "also hold for" not in project.update().out

    project.write("test_own.py", "def test_own(): assert True")
    assert "the stubs for csv, kernels also hold for 1 ordinary test" in project.gate().out
