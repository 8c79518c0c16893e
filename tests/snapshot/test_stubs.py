SETUP = """
from pytest_perfparity import stub_modules

def setup():
    stub_modules("kernels", "csv")
    yield
    open("torn_down", "w").close()
"""
RECIPE = """
import abc, csv, os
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
    recipe = Recipe(kernels.Format.E4M3, kernels.Wrap(fused), kernels.BY_NAME["mx"], margin=int(os.environ["MARGIN"]))
    return {"layer": Layer(), "recipe": recipe, "functions": [fused, tuned], "installed": csv.reader}
"""


def stubbed(project):
    project.recipes(hooks=SETUP, source=RECIPE)
    return project.settings('setup = "hooks:setup"', project.read("perfparity.toml"))


def test_stubs_stand_in_and_keep_their_arguments(project):
    assert stubbed(project).update(MARGIN="0").code == 0
    golden = project.read("golden/perf/a_8gpu_h100_config.yaml")
    assert all(
        text in golden
        for text in (
            "<stub csv.reader>",
            "<stub kernels.Format.E4M3>",
            "recipes.tuned",
            "Wrap",
            "'mx'",
        )
    )
    assert project.gate(MARGIN="1").paths() == {"recipe.margin"}
    assert (project.root / "torn_down").exists()


def test_what_is_taken_from_a_stub_s_result_keeps_its_arguments_whatever_ran_before(project):
    source = """
        import os, kernels
        MARGIN = int(os.environ["MARGIN"])
        def a_8gpu_h100_config():
            assigned = kernels.Recipe()
            assigned.forward.margin = MARGIN
            return {"chained": kernels.Recipe(margin=MARGIN).with_history(16)[0], "assigned": assigned}
        def b_8gpu_h100_config():
            return {"plain": kernels.Recipe(margin=0)}
    """
    stubbed(project).write("recipes.py", source)
    assert project.update(MARGIN="0").code == project.gate("-k", "b_8gpu", MARGIN="0").code == 0
    paths = project.gate(MARGIN="1").paths()
    assert {(path.partition(".")[0], path.rpartition(".")[2]) for path in paths} == {
        ("chained", "margin"),
        ("assigned", "margin"),
    }


def test_setup_may_be_a_context_manager(project):
    stubbed(project).write(
        "hooks.py",
        SETUP.replace("def setup", "import contextlib\n@contextlib.contextmanager\ndef setup"),
    )
    assert project.update(MARGIN="0").code == 0 and (project.root / "torn_down").exists()


def test_ordinary_tests_that_share_the_stubs_are_warned_of(project):
    assert "also hold for" not in stubbed(project).update(MARGIN="0").out
    project.write("test_own.py", "def test_own(): assert True")
    assert (
        "the stubs for csv, kernels also hold for 1 ordinary test" in project.gate(MARGIN="0").out
    )
