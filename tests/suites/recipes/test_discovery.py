import pytest
from harness import RECIPES

PACKAGE = 'pythonpath = ["."]\n[recipes.perf]\nmodules = ["acme"]\n'


def test_every_builder_below_the_package_is_a_case_and_a_reexport_is_not(project):
    project.write("lib.py", "def shared_config(): return [1]\ndef make(n): return lambda: [n]")
    project.write("acme/__init__.py", "from acme.dense import a_config")
    project.write(
        "acme/dense.py",
        """
        import functools
        from lib import make, shared_config, shared_config as renamed_config
        def a_config(): return [1]
        alias_config = a_config
        made_config = make(2)
        partial_config = functools.partial(a_config)
        def _private_config(): ...
        def left_out_config(): ...
        table_config = {"not": "a function"}
        """,
    )
    project.write("acme/no_init/moe.py", "def b_config(): return [1]")
    run = project.settings(PACKAGE, 'exclude = ["left_*"]').update()
    assert set(run.statuses("golden")) == {
        "a_config",
        "alias_config",
        "made_config",
        "partial_config",
        "b_config",
    }
    assert "1 name excluded: left_out_config" in run.out


@pytest.mark.parametrize(
    ("file", "name", "words"),
    [
        ("b", "a_config", "acme/b.py:2"),
        ("b", "A_config", "letter case"),
        ("a", "a_config", "acme/a.py:2"),
    ],
)
def test_names_that_collide_are_refused(project, file, name, words):
    first, second = "def a_config(): return [1]", f"\ndef {name}(): return [2]"
    project.write("acme/a.py", first + second * (file == "a"))
    project.write("acme/b.py", second * (file == "b"))
    project.settings(PACKAGE).update().assert_exit(2, "acme/a.py:1", words)


@pytest.mark.parametrize("file", ["acme/llama3.1.py", "acme/qwen2.5/__init__.py"])
def test_a_builder_in_a_module_that_cannot_be_named_is_refused(project, file):
    project.write("acme/a.py", "def a_config(): return [1]")
    project.write("acme/.ipynb_checkpoints/a.py", "def a_config(): return [1]")
    project.write(file, "def b_config(): return [2]")
    project.settings(PACKAGE).update().assert_exit(
        2, f"{file}:1: b_config", "has a dot in its name"
    )
    assert project.settings(PACKAGE, 'exclude = ["b_config"]').update().code == 0


def test_all_collection_errors_come_at_once_before_any_build(project):
    names = ("a_8gpu_h10_config", "b_config", "c_8gpu_h100_confg")
    source = (
        RECIPES
        + "".join(f"\ndef {name}() -> Config: ..." for name in names)
        + "\ndef helper(x) -> Config: ..."
    )
    project.recipes(
        'legacy = "hooks:legcy"', '[recipes.other]\nmodules = ["broken", "absent"]', source=source
    )
    project.write("hooks.py", "def legacy(case): ...")
    project.write("broken.py", "\nimport triton_missing")
    run = project.update(RUN="open('built', 'w')")
    run.assert_exit(
        2,
        *names,
        "did you mean 'h100'",
        "did you mean 'legacy'",
        "broken.py:2",
        "no module 'absent'",
    )
    assert run.problems() == ["collection"] * 6 and not run.report["complete"]
    assert not (project.root / "built").exists()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return {}", "has no case"),
        ("return [1]", "{name: builder}"),
        ("return {'a': {}}", "lambda"),
        ("1 / 0", "hooks.py:1"),
    ],
)
def test_a_bad_builders_hook_is_a_collection_error(project, body, words):
    project.write("hooks.py", f"def cases(): {body}")
    project.settings(
        'pythonpath = ["."]\n[recipes.perf]\nbuilders = "hooks:cases"'
    ).gate().assert_exit(2, words)


def test_a_module_skipped_at_import_keeps_its_cases_and_goldens(project):
    project.write("acme/a.py", "def a_config(): return [1]")
    project.write("acme/gpu/__init__.py", "import os\nexec(os.environ.get('RUN', ''))")
    project.write("acme/gpu/b.py", "def b_config(): return [2]")
    skip = 'skip = [{ error = "ImportError", reason = "needs a GPU"%s }]'
    project.settings(PACKAGE, skip % "").update()
    goldens = project.goldens()
    assert project.update(RUN="import triton_missing").cases("golden", "error") == {"b_config"}
    run = project.settings(PACKAGE, skip % ', cases = "b_*"').update(RUN="import triton_missing")
    assert (run.code, run.cases("golden", "skipped"), project.goldens()) == (
        0,
        {"b_config"},
        goldens,
    )
