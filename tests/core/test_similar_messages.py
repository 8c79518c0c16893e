import pytest

from pytest_perfparity.core.similar_messages import group_similar


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ("KeyError: 'llama'", "KeyError: 'qwen'", ["'qwen'"]),
        ("no org/a-1.5B here.", "no Qwen/Qwen3-8B here.", ["Qwen/Qwen3-8B"]),
        ("can't open a/b. It's gone", "can't open c/d. It's gone", ["c/d"]),
        ("a.yaml:3: no `x`", "b.yaml:14: no `x`", ["b.yaml:14"]),
        ("tiny has no tiny", "big has no big", ["big"]),
    ],
)
def test_messages_that_differ_only_in_names_are_one_group(first, second, names):
    [group] = group_similar({first: {"tiny"}, second: {"big"}})

    assert group.differing_names(second) == names


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("KeyError: 'llama'", "ValueError: 'llama'"),
        ("lr is 0.5", "lr is 1.5e-3"),
        ("1/2 is left", "1/4 is left"),
        ("OSError: 'disk is full'", "OSError: 'access is denied'"),
        ("it is too small", "it is too large"),
    ],
)
def test_other_messages_stay_apart(first, second):
    assert len(group_similar({first: (), second: ()})) == 2
