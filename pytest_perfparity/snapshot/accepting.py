"""Taking some of the changes between two trees and leaving the others."""

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.core.results import ABSENT
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.diff import comparable_by_key, paired_items
from pytest_perfparity.snapshot.tree import Tree


def apply_accepted(old: Tree, new: Tree, accept: PathGlobs) -> Tree:
    """`old`, but as `new` has it wherever the globs match. Either side, and the answer, may be ABSENT."""
    if accept.matched:
        return new
    if not accept.alive:
        return old
    if type(old) is list and type(new) is list:
        items = (
            apply_accepted(before, after, accept.child(index))
            for index, before, after in paired_items(old, new)
        )
        return [item for item in items if item is not ABSENT]
    if not comparable_by_key(old, new):
        return old
    merged = {}
    for key in old.keys() | new.keys():
        below = accept if key in trees.TRANSPARENT_KEYS else accept.child(trees.segment_of(key))
        merged[key] = apply_accepted(old.get(key, ABSENT), new.get(key, ABSENT), below)
    return {key: member for key, member in merged.items() if member is not ABSENT}
