"""An index of globs gives the same answers as trying each glob."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_perfparity.core.case_names import matches_any
from pytest_perfparity.core.glob_index import LiteralIndex, NameGlobs


@given(
    globs=st.lists(st.text("ab*?[]!-", max_size=6), max_size=20),
    names=st.lists(st.text("ab[]!-", max_size=4), max_size=20),
)
def test_it_agrees_with_matches_any(globs, names):
    index = NameGlobs(globs)
    for name in names + globs:
        assert index.matching(name) == {glob for glob in globs if matches_any(name, [glob])}


def test_a_pattern_is_filed_under_the_part_that_sets_it_apart():
    index = LiteralIndex({number: ["llama3_pretrain", f"_{number}gpu"] for number in range(5000)})
    assert index.candidates("llama3_pretrain_64gpu") == {64}
