"""Which functions become cases, and which mistakes stop the collection."""

import pytest
from harness import RECIPES

PACKAGE_SUITE = """
pythonpath = ["."]

[recipes.perf]
modules = ["acme"]
"""

A_CONFIG = "def a_config(): return [1]\n"


def test_every_builder_in_the_package_is_a_case_and_a_reexport_is_not(project):
    library = """
        def shared_config(): return [1]
        def make(n): return lambda: [n]
    """
    dense = """
        import functools
        from lib import make, shared_config, shared_config as renamed_config
        def a_config(): return [1]
        alias_config = a_config
        made_config = make(2)
        partial_config = functools.partial(a_config)
        def _private_config(): ...
        def left_out_config(): ...
        table_config = {"not": "a function"}
    """
    project.write("lib.py", library)
    project.write("acme/__init__.py", "from acme.dense import a_config")
    project.write("acme/dense.py", dense)
    project.write("acme/no_init/moe.py", "def b_config(): return [1]")

    run = project.settings(PACKAGE_SUITE, 'exclude = ["left_*"]').update()

    cases = set(run.statuses("golden"))
    assert cases == {"a_config", "alias_config", "made_config", "partial_config", "b_config"}
    assert "1 name excluded: left_out_config" in run.out


@pytest.mark.parametrize(
    ("name", "message"), [("a_config", "acme/b.py:2"), ("A_config", "letter case")]
)
def test_colliding_names_in_two_modules_are_refused(project, name, message):
    project.write("acme/a.py", A_CONFIG)
    project.write("acme/b.py", f"\ndef {name}(): return [2]")

    project.settings(PACKAGE_SUITE).update().assert_exit(2, "acme/a.py:1", message)


def test_a_name_defined_twice_in_one_module_is_refused(project):
    project.write("acme/a.py", A_CONFIG + "def a_config(): return [2]")

    project.settings(PACKAGE_SUITE).update().assert_exit(2, "acme/a.py:1", "acme/a.py:2")


@pytest.mark.parametrize("file", ["acme/llama3.1.py", "acme/qwen2.5/__init__.py"])
def test_a_builder_in_a_module_with_a_dot_in_its_name_is_refused(project, file):
    project.write("acme/a.py", A_CONFIG)
    project.write("acme/.ipynb_checkpoints/a.py", A_CONFIG)
    project.write(file, "def b_config(): return [2]")

    project.settings(PACKAGE_SUITE)
    project.update().assert_exit(2, f"{file}:1: b_config", "has a dot in its name")

    project.settings(PACKAGE_SUITE, 'exclude = ["b_config"]')
    project.update().assert_exit(0)


def test_all_collection_errors_are_reported_together_before_any_build(project):
    misnamed_recipes = [
        "def a_8gpu_h10_config() -> Config: ...",
        "def b_config() -> Config: ...",
        "def c_8gpu_h100_confg() -> Config: ...",
    ]
    helper = "def helper(x) -> Config: ..."
    project.recipes(
        'legacy = "hooks:legcy"',
        "[recipes.other]",
        'modules = ["broken", "absent"]',
        hooks="def legacy(case): ...",
        source="\n".join([RECIPES, *misnamed_recipes, helper]),
    )
    project.edit("recipes.py", "return Config(Model(tp=2))", "open('built', 'w')")
    project.write("broken.py", "\nimport triton_missing")

    run = project.update()

    run.assert_exit(
        2,
        "a_8gpu_h10_config",
        "did you mean 'h100'",
        "b_config",
        "c_8gpu_h100_confg",
        "did you mean 'legacy'",
        "broken.py:2",
        "no module 'absent'",
    )
    assert run.problems() == ["collection"] * 6
    assert not run.report["complete"]
    assert not (project.root / "built").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {}", "has no case"),
        ("return [1]", "{name: builder}"),
        ("return {'a': {}}", "lambda"),
        ("1 / 0", "hooks.py:1"),
    ],
)
def test_an_invalid_builders_hook_is_a_collection_error(project, body, message):
    project.write("hooks.py", f"def cases(): {body}")
    project.settings('pythonpath = ["."]', "[recipes.perf]", 'builders = "hooks:cases"')

    project.gate().assert_exit(2, message)


def test_a_module_skipped_at_import_keeps_its_cases_and_goldens(project):
    project.write("acme/a.py", A_CONFIG)
    project.write("acme/gpu/__init__.py", "")
    project.write("acme/gpu/b.py", "def b_config(): return [2]")
    skip = """
        [[recipes.perf.skip]]
        error = "ImportError"
        reason = "needs a GPU"
    """
    project.settings(PACKAGE_SUITE, skip).update()
    before = project.goldens()
    project.write("acme/gpu/__init__.py", "import triton_missing")

    unnamed = project.update()
    assert unnamed.cases("golden", "error") == {"b_config"}

    named = project.settings(PACKAGE_SUITE, skip, 'cases = "b_*"').update()
    assert named.code == 0
    assert named.cases("golden", "skipped") == {"b_config"}
    assert project.goldens() == before
