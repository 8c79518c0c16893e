import pytest
from harness import B200, BIG, RECIPES, TINY

GOLDEN = f"golden/perf/{TINY}.yaml"


def test_a_golden_is_written_only_on_request_and_then_guards(project):
    missing = project.recipes().gate()
    assert (missing.code, len(missing.results("golden", "mismatched")), project.goldens()) == (
        1,
        3,
        {},
    )
    assert project.update().report["counts"]["updated"] == 3
    assert project.update().report["counts"]["passed"] == 3
    changed = project.gate(TP="8")
    assert changed.code == 1
    assert changed.report["causes"] == [
        {"suite": "perf", "check": "golden", "path": "model.tp", "cases": [BIG]}
    ]


def test_a_recipe_that_does_not_repeat_gets_no_golden(project):
    source = "import uuid\ndef a_8gpu_h100_config(): return {'id': uuid.uuid4(), 'lr': 1}"
    project.recipes(source=source).update().assert_exit(1, "does not repeat", "at id")
    assert project.goldens() == {}
    assert project.recipes('ignore = ["id"]', source=source).update().code == 0


def test_ignore_and_tolerance_apply_to_a_golden_written_before_them(project):
    project.recipes().update()
    project.recipes('ignore = ["model.label", "typo"]', "tolerance = { lr = 0.1 }")
    run = project.gate(LABEL="other", LR="0.00105")
    assert run.code == 0 and "matched nothing: typo" in run.out
    assert project.gate(LR="0.002").paths() == {"lr"}
    project.update()
    assert "label" not in project.read(GOLDEN)


@pytest.mark.parametrize("ignore", ['["**"]', '["lr", "model.tp", "model.label"]'])
def test_a_check_that_compares_nothing_is_an_error(project, ignore):
    project.recipes(f"ignore = {ignore}").update().assert_exit(1, "nothing to compare")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "is empty"),
        (lambda text: text + b"lr: 0.001\n", "duplicate key 'lr'"),
        (lambda text: b"<<<<<<< HEAD\n" + text, "merge-conflict markers"),
        (
            lambda text: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "Git LFS pointer",
        ),
        (lambda text: text + b"x: !!python/object/apply:os.mkdir [ran]\n", "not plain data"),
        (lambda text: text + b"x: \xff\n", "not UTF-8"),
        (lambda text: text + b"x: [\n", "not valid YAML"),
    ],
)
def test_a_damaged_golden_fails_by_name_and_an_update_replaces_it(project, damage, cause):
    project.recipes().update()
    whole = project.goldens()
    project.write(GOLDEN, damage(whole[f"perf/{TINY}.yaml"]))
    project.gate().assert_exit(1, GOLDEN, cause)
    assert (project.update().code, project.goldens()) == (0, whole)
    assert not (project.root / "ran").exists()


def test_a_golden_of_a_later_format_is_neither_judged_nor_replaced(project):
    project.recipes().update()
    project.write(GOLDEN, project.read(GOLDEN).replace("format 1", "format 2"))
    project.update().assert_exit(1, "upgrade")
    assert "format 2" in project.read(GOLDEN)


def test_an_orphan_is_removed_only_by_a_whole_and_healthy_update(project):
    project.recipes().update()
    project.write("golden/perf/notes.yaml", "kept: true")
    before = project.goldens()
    project.write("recipes.py", RECIPES.replace("def tiny", "def _tiny"))
    for run in (project.gate(), project.update("-k", "b200"), project.update(RUN="1 / 0")):
        assert (run.code, run.problems(), project.goldens()) == (1, ["orphan"], before)
    assert project.update().code == 0
    assert before.keys() - project.goldens().keys() == {f"perf/{TINY}.yaml"}


def test_the_goldens_of_a_renamed_suite_are_reported_and_kept(project):
    project.recipes().update()
    run = project.settings(
        project.read("perfparity.toml").replace("recipes.perf", "recipes.renamed")
    ).update()
    assert run.problems() == ["orphan"] and f"perf/{B200}.yaml" in project.goldens()


def test_every_name_gets_a_file_of_its_own_inside_the_folder(project):
    names = [
        "../../up",
        "/abs",
        "q1.5b",
        "q1_5b",
        "a b",
        "a%20b",
        "..",
        "x[tp=2]",
        "über",
        "a//b",
        "a/b",
    ]
    project.write(
        "hooks.py", f"def cases(): return {{name: lambda name=name: [name] for name in {names}}}"
    )
    project.settings('pythonpath = ["."]\n[recipes.perf]\nbuilders = "hooks:cases"').update()
    assert len([name for name in project.goldens() if name.startswith("perf/")]) == len(names)
    assert project.gate().code == 0
    assert project.gate("perfparity.toml::perf::x[tp=2]::golden").statuses("golden") == {
        "x[tp=2]": "passed"
    }
