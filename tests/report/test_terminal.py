import pytest

from pytest_perfparity.core.results import Difference
from pytest_perfparity.report.case_summary import summarize_cases
from pytest_perfparity.report.values import format_difference

GRID = {
    f"{m}_{g}_{p}": {"model": m, "gpu": g, "precision": p}
    for m in "abcde"
    for g in ("h100", "b200")
    for p in "xy"
}


@pytest.mark.parametrize(
    ("hit", "text"),
    [
        (lambda name: True, "every recipe (20)"),
        (lambda name: "h100" in name, "every gpu=h100 recipe (10)"),
        (lambda name: name.endswith("h100_x"), "every gpu=h100 precision=x recipe (5)"),
        (
            lambda name: "h100" in name and name != "e_h100_y",
            "9 of 10 gpu=h100 recipes, such as a_h100_x",
        ),
        (lambda name: name != "e_h100_y", "every recipe but e_h100_y"),
    ],
)
def test_who_is_hit_is_told_in_the_names_own_terms(hit, text):
    assert summarize_cases(list(filter(hit, GRID)), GRID, "recipe") == text


def test_long_values_are_cut_around_their_difference():
    text = format_difference(
        Difference("a", "x" * 500 + "old" + "y" * 500, "x" * 500 + "new" + "y" * 500), width=40
    )
    assert "old" in text and "new" in text and len(text) < 90


def test_one_changed_default_is_one_row_and_no_traceback(project):
    project.recipes().update()
    run = project.gate(LR="0.5")
    assert run.out.count("0.001 → 0.5  in every recipe (3)") == 1
    assert "[100%]" in run.out
    assert "FAILURES" not in run.out and "FAILED perfparity.toml" not in run.out
    assert "pytest --perfparity-only --update-golden" in run.out


def test_what_is_cut_is_counted_and_vv_shows_all(project):
    source = "import os\ndef a_8gpu_h100_config(): return {f'key{n:02}': os.environ['V'] for n in range(40)}"
    project.recipes(source=source).update(V="a")
    short = project.gate(V="b").out
    assert "and 15 more" in short and "key39" not in short
    assert "key39" in project.gate("-vv", V="b").out
