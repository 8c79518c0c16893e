"""Finds the differences between two trees, each at its exact path."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs, TreePath, format_path, parse_path
from pytest_perfparity.core.results import ABSENT, Difference
from pytest_perfparity.core.secrets import REDACTED
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.identity import replaced_keys
from pytest_perfparity.snapshot.ordering import order_difference, set_order
from pytest_perfparity.snapshot.tree import Tree

# Aligning two lists takes quadratic time, so longer lists are compared index by index.
_MAX_ALIGNED_ITEMS = 2000
_HIDDEN_OLD_VALUE = trees.atom("hidden", "old value")
_NOW_SECRET_MESSAGE = (
    "it now counts as a secret, by its key or because a secret environment variable has that value"
)

#: An index, the old item and the new item. One of the items may be ABSENT.
_ItemPair = tuple[int, Tree, Tree]


class Tolerances:
    """Relative tolerances by path glob. If several globs cover a path, the most specific wins."""

    def __init__(
        self, by_glob: Mapping[str, float] | None = None, default: float | None = None
    ) -> None:
        self._by_glob = dict(by_glob or {})
        self._globs = PathGlobs(self._by_glob)
        self._default = default

    def at(self, path: TreePath) -> float | None:
        """Return the tolerance for this path, or None if values there must be identical."""
        globs = self._globs.covering(path)
        if not globs:
            return self._default
        return self._by_glob[max(globs, key=self._specificity)]

    def _specificity(self, glob: str) -> tuple[int, int, float]:
        """Rank by number of segments, then by literal characters, then by the tighter tolerance."""
        segments = [segment for segment in parse_path(glob) if segment != "**"]
        literal_text = glob.replace("*", "")
        return len(segments), len(literal_text), -self._by_glob[glob]


def is_close(expected: float, actual: float, tolerance: float) -> bool:
    """Return whether `actual` is within a relative tolerance of `expected`.

    The arithmetic is exact, because FLOP counts have more digits than a float can hold.
    """
    if trees.is_non_finite(expected) or trees.is_non_finite(actual):
        return repr(expected) == repr(actual)
    error = abs(Fraction(actual) - Fraction(expected))
    allowed_error = Fraction(tolerance) * abs(Fraction(expected))
    return error <= allowed_error


def differences(
    expected: Tree, actual: Tree, tolerances: Tolerances | None = None
) -> tuple[Difference, ...]:
    """Return every difference between two trees, in the order in which a golden lists them."""
    tolerances = tolerances or Tolerances()
    old_config, old_environ = trees.split_environ(expected)
    new_config, new_environ = trees.split_environ(actual)
    found = list(_compare(old_config, new_config, (), tolerances))
    if old_environ or new_environ:
        found.extend(_compare(old_environ, new_environ, (trees.ENVIRON,), tolerances))
    return tuple(found)


def _compare(old: Tree, new: Tree, path: TreePath, tolerances: Tolerances) -> Iterator[Difference]:
    if old is new:
        return
    mappings = as_mappings(old, new)
    if mappings:
        old = trees.merge_private(mappings[0])
        new = trees.merge_private(mappings[1])
        removed_keys = old.keys() - new.keys()
        for key in trees.sorted_keys([*replaced_keys(old, new), *removed_keys]):
            child_path = trees.child_path(path, key)
            if key == trees.ORDER:
                yield from order_difference(old, new, child_path)
                continue
            yield from _compare(old.get(key, ABSENT), new.get(key, ABSENT), child_path, tolerances)
    elif type(old) is list and type(new) is list:
        for index, old_item, new_item in paired_items(old, new):
            yield from _compare(old_item, new_item, (*path, index), tolerances)
    elif not _is_same_leaf(old, new, tolerances, path):
        yield _difference(path, old, new)


def _difference(path: TreePath, old: Tree, new: Tree) -> Difference:
    # A golden that was written before its key counted as a secret holds the secret itself.
    are_strings = type(old) is str and type(new) is str
    if are_strings and REDACTED in new and REDACTED not in old:
        return Difference(format_path(path), _HIDDEN_OLD_VALUE, new, _NOW_SECRET_MESSAGE)
    return Difference(format_path(path), trees.to_json(old), trees.to_json(new))


def as_mappings(old: Tree, new: Tree) -> tuple[Tree, Tree] | None:
    """Return both trees as mappings to compare key by key, or None if that cannot be done.

    Sets cannot, because their members have no path. Nor can a tuple be compared with a mapping.
    """
    if type(old) is not dict and type(new) is not dict:
        return None
    if type(old) is str or type(new) is str:
        # The name of a class is wrapped only while the class has private values.
        old = trees.wrap(old)
        new = trees.wrap(new)
    if type(old) is not dict or type(new) is not dict:
        return None
    if trees.is_set(old) or trees.is_set(new):
        return None
    for key in trees.TRANSPARENT_KEYS:
        if (key in old) != (key in new):
            return None
    return old, new


def _is_same_leaf(old: Tree, new: Tree, tolerances: Tolerances, path: TreePath) -> bool:
    if type(old) is type(new):
        if type(old) in (float, dict):
            # With ==, 0.0 would equal -0.0, NaN would differ from NaN, and {1} would equal {True}.
            is_equal = trees.inline(old) == trees.inline(new)
        else:
            is_equal = old == new
        if is_equal:
            return True

    # A token is often set in CI but not on a laptop.
    if (old is None and new == REDACTED) or (new is None and old == REDACTED):
        return True

    if type(old) not in (int, float) or type(new) not in (int, float):
        return False
    tolerance = tolerances.at(path)
    return tolerance is not None and is_close(old, new, tolerance)


def paired_items(old: list[Tree], new: list[Tree]) -> Iterator[_ItemPair]:
    """Pair each item of one list with its counterpart in the other, or with ABSENT."""
    can_align = len(old) + len(new) <= _MAX_ALIGNED_ITEMS
    if old and new and len(old) != len(new) and can_align:
        yield from _aligned_items(old, new)
        return
    for index, (old_item, new_item) in enumerate(zip_longest(old, new, fillvalue=ABSENT)):
        yield index, old_item, new_item


def _aligned_items(old: list[Tree], new: list[Tree]) -> Iterator[_ItemPair]:
    """Pair the items of lists of different lengths, so that an insertion is one difference."""
    removed, added = _removed_and_added_indices(old, new)
    old_index = 0
    new_index = 0
    while old_index < len(old) or new_index < len(new):
        old_is_done = old_index == len(old)
        new_is_done = new_index == len(new)
        if not old_is_done and (old_index in removed or new_is_done):
            yield old_index, old[old_index], ABSENT
            old_index += 1
        elif new_index in added or old_is_done:
            yield new_index, ABSENT, new[new_index]
            new_index += 1
        else:
            yield new_index, old[old_index], new[new_index]
            old_index += 1
            new_index += 1


def _removed_and_added_indices(old: list[Tree], new: list[Tree]) -> tuple[set[int], set[int]]:
    """Ask DeepDiff which items were removed from `old`, and which were added to `new`.

    It is given the items as text, because it treats 1 as equal to True and NaN as a change.
    """
    from deepdiff import DeepDiff

    old_texts = list(map(trees.inline, old))
    new_texts = list(map(trees.inline, new))
    diff = DeepDiff(old_texts, new_texts, view="tree")
    return _indices_in(diff, "iterable_item_removed"), _indices_in(diff, "iterable_item_added")


def _indices_in(diff: Any, change_type: str) -> set[int]:
    return {change.path(output_format="list")[0] for change in diff.get(change_type, ())}


def drop_ignored(tree: Tree, ignore: PathGlobs) -> Tree:
    """Return the tree as it would have been captured with these `ignore` globs."""
    if not ignore.alive:
        return tree
    config, environ = trees.split_environ(tree)
    kept_environ = _drop_ignored(environ, ignore.child(trees.ENVIRON))
    return trees.join_environ(_drop_ignored(config, ignore), kept_environ)


def _drop_ignored(tree: Tree, ignore: PathGlobs) -> Tree:
    if not ignore.alive:
        return tree
    if type(tree) is list:
        return _drop_ignored_items(tree, ignore)
    if type(tree) is dict:
        return _drop_ignored_entries(tree, ignore)
    return tree


def _drop_ignored_items(items: list[Tree], ignore: PathGlobs) -> Tree:
    kept = []
    for index, item in enumerate(items):
        child_ignore = ignore.child(index)
        if child_ignore.matched:
            kept.append(trees.IGNORED)
        else:
            kept.append(_drop_ignored(item, child_ignore))
    return kept


def _drop_ignored_entries(tree: Tree, ignore: PathGlobs) -> Tree:
    kept = {}
    for key, value in tree.items():
        if key == trees.PRIVATE:
            private = _drop_ignored(value, ignore)
            if private:
                kept[key] = private
        elif key not in trees.TRANSPARENT_KEYS:
            child_ignore = ignore.child(trees.segment_of(key))
            if not child_ignore.matched:
                kept[key] = _drop_ignored(value, child_ignore)
        elif trees.is_set(tree):
            kept[key] = value  # The members of a set have no path for a glob to match.
        else:
            kept[key] = _drop_ignored(value, ignore)

    order = trees.entry_order(tree)
    if order is not None and trees.ORDER in kept:
        set_order(kept, order)
    return trees.unwrap(kept)
