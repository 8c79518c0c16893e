"""`--perfparity-accept` updates the goldens at some paths, and leaves the other changes failing."""

import pytest
from harness import BIG

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.snapshot.accepting import apply_accepted


def test_one_cause_is_accepted_and_the_others_still_fail(project):
    project.recipes().update()
    two_changes = {"LR": "0.5", "TP": "8"}

    before = project.gate(**two_changes)
    assert "--update-golden --perfparity-accept=lr" in before.out

    update = project.update("--perfparity-accept=lr", "--perfparity-accept=typo", **two_changes)
    assert update.code == 1
    assert update.paths() == {"model.tp"}
    assert len(update.cases("golden", "updated")) == 2
    assert "--perfparity-accept=typo matched no change" in update.out

    after = project.gate(**two_changes)
    assert after.paths() == {"model.tp"}
    assert after.cases("golden", "mismatched") == {BIG}


def test_accepting_neither_adds_nor_removes_goldens(project):
    project.recipes().update()
    before = project.goldens()
    project.edit("recipes.py", "def tiny", "def small")

    run = project.update("--perfparity-accept=lr")

    assert run.code == 1
    assert project.goldens() == before


def test_accepting_requires_the_update_flag(project):
    run = project.recipes().gate("--perfparity-accept=lr")
    run.assert_exit(4, "--update-golden")


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("gone", {"list": ["b", "c"]}),
        ("new", {"gone": 1, "new": 1, "list": ["b", "c"]}),
        ("list[0]", {"gone": 1, "list": ["a", "b", "c"]}),
        ("list[3]", {"gone": 1, "list": ["b", "c", "d"]}),
    ],
)
def test_additions_and_removals_are_accepted_one_by_one(glob, expected):
    old = {"gone": 1, "list": ["b", "c"]}
    new = {"new": 1, "list": ["a", "b", "c", "d"]}
    assert apply_accepted(old, new, PathGlobs([glob])) == expected
