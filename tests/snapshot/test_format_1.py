import copy
import dataclasses
import functools
from collections import OrderedDict

import pytest
from snapshots import tree

from pytest_perfparity.snapshot.diff import differences
from pytest_perfparity.snapshot.format_1 import as_format_1
from pytest_perfparity.snapshot.tree import ORDER, PRIVATE, WRAPPED


def layer(size, **private):
    """Return an instance of a new class, which has these private values."""
    cls = dataclasses.make_dataclass("Layer", ["size"], namespace=private, frozen=True)
    return cls(size)


class Members(set):
    pass


def closure(value):
    return lambda: value


# Each is given a function that makes a layer.
HOLDERS = {
    "list": lambda make: [0, [make(1)]],
    "set": lambda make: {make(1), make(2), make(3)},
    "subclass of set": lambda make: Members({make(1), make(2), make(3)}),
    "key": lambda make: {make(1): 0, (make(2),): 0},
    "closure": lambda make: closure(make(1)),
    "partial": lambda make: functools.partial(print, end=make(1)),
    "class": lambda make: type(make(1)),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("ignore", [[], ["**.__class__"]])
def test_private_values_leave_no_trace(hold, ignore):
    # The private values would sort the members of a set the other way round.
    with_private = tree(hold(lambda size: layer(size, _rank=9 - size)), ignore=ignore)
    untouched = copy.deepcopy(with_private)

    assert as_format_1(with_private) == tree(hold(layer), ignore=ignore)
    assert with_private == untouched


def test_a_private_value_of_a_member_of_a_set_is_compared():
    assert len(differences(tree({layer(1, _rank=1)}), tree({layer(1, _rank=2)}))) == 1


def test_the_order_of_entries_is_left_out():
    expected = {"__class__": "collections.OrderedDict", "a": 2, "b": 1}
    assert as_format_1(tree(OrderedDict(b=1, a=2))) == expected


def test_a_tree_without_additions_is_returned_as_it_is():
    plain = tree({"a": [layer(1), (1, 2)], "b": OrderedDict(a=1)})
    assert as_format_1(plain) is plain


@pytest.mark.parametrize("key", [PRIVATE, ORDER, WRAPPED, "__order__"])
def test_a_key_that_is_spelled_like_an_addition_is_kept(key):
    own = tree({key: ["a"]})

    assert as_format_1(own) is own
    assert len(differences(own, tree({key: ["b"]}))) == 1
