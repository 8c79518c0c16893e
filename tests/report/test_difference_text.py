from pytest_perfparity.core.results import Difference
from pytest_perfparity.report.values import format_difference


def test_long_values_are_shortened_around_their_difference():
    prefix = "x" * 500
    suffix = "y" * 500
    difference = Difference("a", expected=f"{prefix}old{suffix}", actual=f"{prefix}new{suffix}")

    text = format_difference(difference, width=40)

    assert "old" in text
    assert "new" in text
    assert len(text) < 90
