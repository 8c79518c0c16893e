"""What a waiver covers, and when it is stale."""

import pytest
from harness import B200, BIG

# BIG and B200 differ from this legacy config at model.tp: they have 4 and 2 instead of 1.
DIFFERENT_LEGACY = """
import recipes

def legacy(case):
    return recipes.Config(lr=0.001)
"""

EQUAL_LEGACY = """
def legacy(case):
    return case.build()
"""

EQUAL_LEGACY_WITHOUT_B200 = """
import pytest

def legacy(case):
    if "b200" in case.name:
        pytest.skip("new")
    return case.build()
"""


def write_waiver(project, *lines, hooks=DIFFERENT_LEGACY):
    """Write the three recipes with a legacy hook and one waiver that has these lines."""
    project.recipes(
        'legacy = "hooks:legacy"',
        "[[recipes.perf.waive]]",
        'reason = "retuned"',
        *lines,
        hooks=hooks,
    )


def test_a_waiver_covers_its_paths_and_is_reported(project):
    write_waiver(project, 'check = "legacy"', 'path = "model"')

    run = project.update()
    run.assert_exit(0, "retuned", "at model.tp")
    assert run.cases("legacy", "waived") == {BIG, B200}
    assert run.paths() == set()

    changed_elsewhere = project.gate(LR="1")
    assert changed_elsewhere.paths("legacy") == {"lr"}


@pytest.mark.parametrize(
    ("scope", "still_mismatched"),
    [
        ('cases = "*h100*"', {B200}),
        ("actual = 2", {BIG}),
        ("expected = 1\nactual = 4", {B200}),
        ("expected = true", {BIG, B200}),
        ("actual = 4.0", {BIG, B200}),
        ("until = 2020-01-01", {BIG, B200}),
        ("until = 2999-01-01", set()),
    ],
)
def test_cases_values_and_dates_narrow_a_waiver(project, scope, still_mismatched):
    write_waiver(project, 'check = "legacy"', 'path = "model.tp"', scope)
    run = project.update()
    assert run.cases("legacy", "mismatched") == still_mismatched


def test_a_waiver_without_a_path_covers_no_difference(project):
    write_waiver(project, 'check = "legacy"')
    run = project.update()
    assert run.cases("legacy", "mismatched") == {BIG, B200}


def test_an_error_is_never_waived(project):
    write_waiver(project, 'check = "*"', 'path = "**"', hooks="def legacy(case): 1 / 0")

    run = project.gate()

    assert run.report["counts"]["error"] == 3
    assert run.report["counts"]["waived"] == 0
    assert run.problems() == []


def test_an_unused_waiver_is_stale_only_when_all_its_checks_ran(project):
    write_waiver(project, 'check = "legacy"', 'path = "model"', hooks=EQUAL_LEGACY)

    assert project.update().problems() == ["stale-waiver"]
    assert project.gate("-n2").code == 1
    assert project.gate("-k", "tiny").code == 0


def test_a_skipped_case_keeps_an_unused_waiver_only_if_the_waiver_names_it(project):
    waiver = ('check = "legacy"', 'path = "model"')

    write_waiver(project, *waiver, hooks=EQUAL_LEGACY_WITHOUT_B200)
    assert project.update().problems() == ["stale-waiver"]

    write_waiver(project, *waiver, 'cases = "big_*"', hooks=EQUAL_LEGACY_WITHOUT_B200)
    project.gate().assert_exit(0, "covered nothing")


def test_a_waiver_that_matches_no_case_is_stale(project):
    write_waiver(project, 'check = "legacy"', 'path = "lr"', 'cases = "gone_*"', hooks=EQUAL_LEGACY)
    project.update().assert_exit(1, "names no check")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('check = "golden"', "cannot be waived"),
        ('check = "legcy"', "'legacy'"),
        ('check = "legacy"\nactual = 1', "waive[0].path"),
        ('check = "legacy"\nuntil = "soon"', "must be a date"),
    ],
)
def test_an_invalid_waiver_is_refused(project, lines, message):
    write_waiver(project, lines)
    project.gate().assert_exit(4, message)
