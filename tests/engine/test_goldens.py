"""When goldens are written, compared, replaced and removed."""

import pytest
from harness import B200, BIG, TINY

GOLDEN = f"golden/perf/{TINY}.yaml"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"


def test_goldens_are_written_only_on_request_and_then_catch_changes(project):
    without_goldens = project.recipes().gate()
    assert without_goldens.code == 1
    assert len(without_goldens.results("golden", "mismatched")) == 3
    assert project.goldens() == {}

    first_update = project.update()
    assert first_update.report["counts"]["updated"] == 3
    second_update = project.update()
    assert second_update.report["counts"]["passed"] == 3

    changed = project.gate(TP="8")
    assert changed.code == 1
    assert changed.report["causes"] == [
        {"suite": "perf", "check": "golden", "path": "model.tp", "cases": [BIG]}
    ]


def test_a_nondeterministic_recipe_gets_no_golden(project):
    source = """
        import uuid

        def a_8gpu_h100_config():
            return {"id": uuid.uuid4(), "lr": 1}
    """
    project.recipes(source=source)
    project.update(subprocess=True).assert_exit(1, "does not repeat", "at id")
    assert project.goldens() == {}

    project.recipes('ignore = ["id"]', source=source)
    project.update().assert_exit(0)


def test_ignore_and_tolerance_apply_to_a_golden_written_before_them(project):
    project.recipes().update()
    project.recipes('ignore = ["model.label", "typo"]', "tolerance = { lr = 0.1 }")

    within_tolerance = project.gate(LABEL="other", LR="0.00105")
    within_tolerance.assert_exit(0, "matched nothing: typo")

    beyond_tolerance = project.gate(LR="0.002")
    assert beyond_tolerance.paths() == {"lr"}

    project.update()
    assert "label" not in project.read(GOLDEN)


@pytest.mark.parametrize("ignore", ['["**"]', '["lr", "model.tp", "model.label"]'])
def test_a_check_that_compares_nothing_is_an_error(project, ignore):
    project.recipes(f"ignore = {ignore}")
    project.update().assert_exit(1, "nothing to compare")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "is empty"),
        (lambda text: text + b"lr: 0.001\n", "duplicate key 'lr'"),
        (lambda text: b"<<<<<<< HEAD\n" + text, "merge-conflict markers"),
        (lambda text: LFS_POINTER, "Git LFS pointer"),
        (lambda text: text + b"x: !!python/object/apply:os.mkdir [ran]\n", "not plain data"),
        (lambda text: text + b"x: \xff\n", "not UTF-8"),
        (lambda text: text + b"x: [\n", "not valid YAML"),
    ],
)
def test_a_damaged_golden_is_named_and_an_update_replaces_it(project, damage, cause):
    project.recipes().update()
    intact = project.goldens()
    project.write(GOLDEN, damage(intact[f"perf/{TINY}.yaml"]))

    project.gate().assert_exit(1, GOLDEN, cause)

    assert project.update().code == 0
    assert project.goldens() == intact
    assert not (project.root / "ran").exists(), "the YAML tag must not run"


def test_a_golden_of_a_newer_format_is_neither_compared_nor_replaced(project):
    project.recipes().update()
    project.edit(GOLDEN, "format 2", "format 3")

    project.update().assert_exit(1, "upgrade")

    assert "format 3" in project.read(GOLDEN)


def test_an_orphan_is_removed_only_by_a_complete_update_without_errors(project):
    project.recipes().update()
    project.write("golden/perf/notes.yaml", "kept: true")
    before = project.goldens()

    def assert_orphan_is_kept(run):
        assert run.code == 1
        assert run.problems() == ["orphan"]
        assert project.goldens() == before

    project.edit("recipes.py", "def tiny", "def _tiny")
    assert_orphan_is_kept(project.gate())
    assert_orphan_is_kept(project.update("-k", "b200"))

    project.edit("recipes.py", "Model(tp=2)", "Model(tp=1 / 0)")
    assert_orphan_is_kept(project.update())

    project.edit("recipes.py", "Model(tp=1 / 0)", "Model(tp=2)")
    project.update().assert_exit(0)
    removed = before.keys() - project.goldens().keys()
    assert removed == {f"perf/{TINY}.yaml"}


def test_the_goldens_of_a_renamed_suite_are_reported_and_kept(project):
    project.recipes().update()
    project.edit("perfparity.toml", "recipes.perf", "recipes.renamed")

    run = project.update()

    assert run.problems() == ["orphan"]
    assert f"perf/{B200}.yaml" in project.goldens()


def test_every_case_name_gets_its_own_file_inside_the_suite_folder(project):
    names_like_paths = ["../../up", "/abs", "..", "a//b", "a/b"]
    names_with_special_characters = ["q1.5b", "q1_5b", "a b", "a%20b", "x[tp=2]", "über"]
    names = names_like_paths + names_with_special_characters
    hooks = f"""
        from functools import partial

        def build(name):
            return [name]

        def cases():
            return {{name: partial(build, name) for name in {names}}}
    """
    project.write("hooks.py", hooks)
    project.settings('pythonpath = ["."]', "[recipes.perf]", 'builders = "hooks:cases"')

    project.update()

    in_suite_folder = [name for name in project.goldens() if name.startswith("perf/")]
    assert len(in_suite_folder) == len(names)
    project.gate().assert_exit(0)
    selected = project.gate("perfparity.toml::perf::x[tp=2]::golden")
    assert selected.statuses("golden") == {"x[tp=2]": "passed"}
