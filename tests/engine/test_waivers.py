import pytest
from harness import B200, BIG

LEGACY = """
import os, recipes
def legacy(case):
    exec(os.environ.get("LEGACY", ""))
    return case.build() if os.environ.get("SAME") else recipes.Config(lr=0.001)
"""


def waived(project, *lines):
    waiver = '[[recipes.perf.waive]]\nreason = "retuned"'
    return project.recipes(
        'legacy = "hooks:legacy"',
        waiver,
        *(lines or ('check = "legacy"\npath = "model"',)),
        hooks=LEGACY,
    )


def test_a_waiver_covers_its_paths_and_is_reported(project):
    run = waived(project).update()
    assert (run.code, run.cases("legacy", "waived"), run.paths()) == (0, {BIG, B200}, set())
    assert "retuned" in run.out and "at model.tp" in run.out
    assert project.gate(LR="1").paths("legacy") == {"lr"}


@pytest.mark.parametrize(
    ("scope", "left"),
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
def test_cases_pins_and_dates_narrow_it(project, scope, left):
    assert (
        waived(project, 'check = "legacy"\npath = "model.tp"', scope)
        .update()
        .cases("legacy", "mismatched")
        == left
    )


def test_without_a_path_it_covers_no_difference(project):
    assert waived(project, 'check = "legacy"').update().cases("legacy", "mismatched") == {BIG, B200}


def test_an_error_is_never_waived(project):
    run = waived(project, 'check = "*"\npath = "**"').gate(LEGACY="1 / 0")
    assert (run.report["counts"]["error"], run.report["counts"]["waived"], run.problems()) == (
        3,
        0,
        [],
    )


def test_it_is_stale_only_when_all_its_checks_were_judged(project):
    assert waived(project).update(SAME="1").problems() == ["stale-waiver"]
    assert project.gate("-n2", SAME="1").code == 1
    assert project.gate("-k", "tiny", SAME="1").code == 0
    new_recipe = {
        "SAME": "1",
        "LEGACY": "import pytest; 'b200' in case.name and pytest.skip('new')",
    }
    assert project.gate(**new_recipe).problems() == ["stale-waiver"]
    skipping = waived(project, 'check = "legacy"\npath = "model"\ncases = "big_*"').gate(
        **new_recipe
    )
    assert skipping.code == 0 and "covered nothing" in skipping.out


def test_one_that_names_no_case_is_stale(project):
    waived(project, 'check = "legacy"\npath = "lr"\ncases = "gone_*"').update(SAME="1").assert_exit(
        1, "names no check"
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('check = "golden"', "cannot be waived"),
        ('check = "legcy"', "'legacy'"),
        ('check = "legacy"\nactual = 1', "waive[0].path"),
        ('check = "legacy"\nuntil = "soon"', "must be a date"),
    ],
)
def test_a_bad_waiver_is_refused(project, lines, words):
    waived(project, lines).gate().assert_exit(4, words)
