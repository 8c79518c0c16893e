import contextlib
import operator
import os
from pathlib import Path
from types import SimpleNamespace

from snapshots import tree


def test_a_lambda_is_its_source_however_it_is_laid_out():
    # fmt: off
    spread = [lambda  x :  # a comment
              (f'{x["a"]!r:>{9}}')]
    # fmt: on
    assert tree(spread[0]) == "<function lambda x: '{!r:>{}}'.format(x['a'], 9)>"


def test_a_lambda_holds_the_constants_that_it_reads(monkeypatch):
    monkeypatch.setitem(globals(), "SCALE", 2)
    assert tree(lambda xs: [x * SCALE for x in xs])["SCALE"] == 2  # noqa: F821


def test_a_function_holds_the_constants_that_it_reaches_through_an_object(monkeypatch):
    monkeypatch.setitem(globals(), "DEFAULTS", SimpleNamespace(x=SimpleNamespace(x=0.02)))
    monkeypatch.setitem(globals(), "_was_warned", False)

    def init(x):
        """No part of the config."""
        return _was_warned or x * DEFAULTS.x.x  # noqa: F821

    held = tree(init)
    assert held.pop("__function__").endswith(".init: return _was_warned or x * DEFAULTS.x.x>")
    assert held == {"__class__": "function", "DEFAULTS.x.x": 0.02}
    assert tree(lambda: (DEFAULTS.x.x, DEFAULTS.absent, os.sep)).keys() == {"__function__", *held}  # noqa: F821


def test_a_nested_table_is_a_constant_too(monkeypatch):
    monkeypatch.setitem(globals(), "SIZES", {"llama": [8, 70]})
    assert tree(lambda: SIZES["llama"])["SIZES"] == {"llama": [8, 70]}  # noqa: F821


def test_a_local_coroutine_function_is_compared_by_its_body():
    async def reward():
        return 1

    assert tree(reward).endswith(".reward: return 1>")


def test_standard_names_do_not_depend_on_the_python_version():
    assert tree([Path, operator.add, os.path.join]) == [
        "<class pathlib.Path>",
        "<function operator.add>",
        "<function os.path.join>",
    ]


def test_a_standard_wrapper_is_not_compared_by_its_body():
    assert (
        tree(contextlib.contextmanager(min))["__function__"]
        == "<function contextlib.contextmanager.<locals>.helper>"
    )
