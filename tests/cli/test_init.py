import sys
from unittest import mock

import pytest

TOY = "def small_config() -> dict: return {'tp': 1}\ndef large_config() -> dict: return {'tp': 8}\n"


@pytest.fixture
def init(cli):
    def run(*arguments):
        with mock.patch.dict(sys.modules):  # it imports the user's modules
            return cli("init", *arguments)

    return run


@pytest.mark.parametrize(
    ("home", "argument"),
    [
        (".", "acme.recipes"),
        ("src", "acme"),
        ("tools/python", "acme.recipes"),
        ("src", "src/acme/recipes.py"),
    ],
)
def test_the_next_two_commands_work(project, init, home, argument):
    project.write(f"{home}/acme/__init__.py", "")
    project.write(f"{home}/acme/recipes.py", TOY)
    init(argument).assert_exit(0, "Found 2 recipes", "--update-golden")
    assert f'pythonpath = ["{home}"]' in project.read("perfparity.toml")
    assert (
        project.update().report["counts"]["updated"]
        == project.gate().report["counts"]["passed"]
        == 2
    )


def test_what_would_fail_the_first_run_is_excluded_and_named(project, init):
    project.write("toy.py", TOY + "def load_config(path): ...\ndef defaults() -> dict: return {}")
    init("toy").assert_exit(0, "need arguments: load_config", "miss *_config: defaults")
    assert project.update().code == 0


@pytest.mark.parametrize(
    ("names", "match"), [(("small_recipe", "big_recipe"), "*_recipe"), (("small", "big"), "*")]
)
def test_other_names_are_guessed(project, init, names, match):
    project.write("toy.py", "".join(f"def {name}(): return [1]\n" for name in names))
    init("toy").assert_exit(0, f"2 recipes matching {match}:")


def test_a_gpu_import_is_mended_by_a_setup_hook(project, init):
    project.write("toy.py", "import gpu_kernels\n" + TOY)
    init("toy").assert_exit(2, "toy.py:1", "--setup")
    project.write(
        "hooks.py",
        "from pytest_perfparity import stub_modules\ndef setup(): stub_modules('gpu_kernels')",
    )
    assert init("toy", "--setup=hooks:setup").code == project.update().code == 0


def test_nothing_is_written_or_replaced_on_bad_input(project, init):
    project.write("empty.py", "")
    init("absent").assert_exit(2, "no module 'absent'")
    init("empty").assert_exit(2, "no public function")
    assert not (project.root / "perfparity.toml").exists()
    project.write("pyproject.toml", "[tool.perfparity]")
    init("empty").assert_exit(2, "pyproject.toml already holds")
