"""Accepts some of the changes between two trees, and leaves out the others."""

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.core.results import ABSENT
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.diff import comparable_by_key, paired_items
from pytest_perfparity.snapshot.tree import Tree


def apply_accepted(old: Tree, new: Tree, accept: PathGlobs) -> Tree:
    """Return `old` with the values of `new` at every path that `accept` matches.

    Either tree may be ABSENT, and so may the result.
    """
    if accept.matched:
        return new
    if not accept.alive:
        return old
    if type(old) is list and type(new) is list:
        return _apply_to_list(old, new, accept)
    if comparable_by_key(old, new):
        return _apply_to_mapping(old, new, accept)
    return old


def _apply_to_list(old: list[Tree], new: list[Tree], accept: PathGlobs) -> Tree:
    merged = []
    for index, old_item, new_item in paired_items(old, new):
        item = apply_accepted(old_item, new_item, accept.child(index))
        if item is not ABSENT:
            merged.append(item)
    return merged


def _apply_to_mapping(old: Tree, new: Tree, accept: PathGlobs) -> Tree:
    merged = {}
    for key in old.keys() | new.keys():
        if key in trees.TRANSPARENT_KEYS:
            child_accept = accept
        else:
            child_accept = accept.child(trees.segment_of(key))
        value = apply_accepted(old.get(key, ABSENT), new.get(key, ABSENT), child_accept)
        if value is not ABSENT:
            merged[key] = value
    return merged
