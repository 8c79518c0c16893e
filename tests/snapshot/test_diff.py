import pytest

from pytest_perfparity import assert_parity
from pytest_perfparity.snapshot.diff import Tolerances, differences


def changes(old, new, tolerances=None):
    return [difference.to_json() for difference in differences(old, new, tolerances)]


def test_an_insert_at_the_head_of_a_list_is_one_difference():
    assert changes(["a", "b", "c"], ["new", "a", "b", "c"]) == [{"path": "[0]", "actual": "new"}]
    assert changes([{"a": 1}, {"b": 2}], [{"b": 2}]) == [{"path": "[0]", "expected": {"a": 1}}]


def test_aligning_lists_hides_no_change_of_type():
    assert changes([1, 2], [True, 2, 3]) == [
        {"path": "[0]", "expected": 1, "actual": True},
        {"path": "[2]", "actual": 3},
    ]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (100, 100.9, True),
        (100, 102, False),
        (0, 1e-30, False),
        (True, 1, False),
        ("1", 1, False),
        (1, float("nan"), False),
    ],
)
def test_a_tolerance_is_relative_and_covers_only_numbers(old, new, same):
    assert (changes({"a": [old]}, {"a": [new]}, Tolerances({"a": 0.01})) == []) is same


def test_the_most_specific_tolerance_holds():
    tolerances = Tolerances({"**": 0.5, "optimizer.lr": 0})
    found = changes(
        {"optimizer": {"lr": 1.0, "eps": 1.0}}, {"optimizer": {"lr": 1.1, "eps": 1.1}}, tolerances
    )
    assert [difference["path"] for difference in found] == ["optimizer.lr"]


def test_assert_parity_lists_every_difference():
    with pytest.raises(
        AssertionError, match=r"2 differences.*\n  a: 1 → 1.0\n  b.c: \(absent\) → None"
    ):
        assert_parity({"a": 1, "b": {}}, {"a": 1.0, "b": {"c": None}})
    assert_parity({"a": 1, "b": 1}, {"a": 1.001, "b": 2}, ignore=["b"], tolerance={"a": 0.01})


def test_assert_parity_does_not_pass_on_nothing():
    with pytest.raises(AssertionError, match="nothing was compared"):
        assert_parity({"a": {"b": 1}}, {"a": {"b": 2}}, ignore=["a.*"])
