import pytest
from harness import BIG, RECIPES

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.snapshot.accepting import apply_accepted


def test_one_cause_is_taken_and_the_others_stay_red(project):
    project.recipes().update()
    assert "--update-golden --perfparity-accept=lr" in project.gate(LR="0.5", TP="8").out
    run = project.update("--perfparity-accept=lr", "--perfparity-accept=typo", LR="0.5", TP="8")
    assert (run.code, run.paths(), len(run.cases("golden", "updated"))) == (1, {"model.tp"}, 2)
    assert "--perfparity-accept=typo matched no change" in run.out
    after = project.gate(LR="0.5", TP="8")
    assert (after.paths(), after.cases("golden", "mismatched")) == ({"model.tp"}, {BIG})


def test_it_neither_adds_nor_removes_goldens(project):
    project.recipes().update()
    before = project.goldens()
    run = project.recipes(source=RECIPES.replace("def tiny", "def small")).update(
        "--perfparity-accept=lr"
    )
    assert (run.code, project.goldens()) == (1, before)


def test_it_needs_an_update(project):
    project.recipes().gate("--perfparity-accept=lr").assert_exit(4, "--update-golden")


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("gone", {"list": ["b", "c"]}),
        ("new", {"gone": 1, "new": 1, "list": ["b", "c"]}),
        ("list[0]", {"gone": 1, "list": ["a", "b", "c"]}),
        ("list[3]", {"gone": 1, "list": ["b", "c", "d"]}),
    ],
)
def test_additions_and_removals_are_taken_one_by_one(glob, expected):
    old, new = {"gone": 1, "list": ["b", "c"]}, {"new": 1, "list": ["a", "b", "c", "d"]}
    assert apply_accepted(old, new, PathGlobs([glob])) == expected
