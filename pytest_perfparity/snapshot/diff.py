"""The differences between two trees, each at exactly its path."""

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import compress, repeat
from operator import is_not
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs, TreePath, format_path, parse_path
from pytest_perfparity.core.results import ABSENT, Difference
from pytest_perfparity.core.secrets import REDACTED
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.tree import Tree

# Aligning two lists takes quadratic time.
_LONGEST_ALIGNED_LIST = 2000
_HIDDEN = trees.atom("hidden", "old value")
_NOW_SECRET = (
    "it now counts as a secret, by its key or because a secret environment variable has that value"
)


class Tolerances:
    """Relative tolerances by path glob. Where several globs cover a path, the most specific one holds."""

    def __init__(
        self, by_glob: Mapping[str, float] | None = None, default: float | None = None
    ) -> None:
        self._by_glob = dict(by_glob or {})
        self._globs = PathGlobs(self._by_glob)
        self._default = default

    def at(self, path: TreePath) -> float | None:
        covering = self._globs.covering(path)
        return self._by_glob[max(covering, key=self._specificity)] if covering else self._default

    def _specificity(self, glob: str) -> tuple[int, int, float]:
        segments = [segment for segment in parse_path(glob) if segment != "**"]
        return len(segments), len(glob.replace("*", "")), -self._by_glob[glob]


def is_close(expected: float, actual: float, tolerance: float) -> bool:
    """In exact arithmetic, because FLOP counts are too large for a float to hold."""
    if any(
        isinstance(number, float) and not math.isfinite(number) for number in (expected, actual)
    ):
        return repr(expected) == repr(actual)
    return abs(Fraction(actual) - Fraction(expected)) <= Fraction(tolerance) * abs(
        Fraction(expected)
    )


def differences(
    expected: Tree, actual: Tree, tolerances: Tolerances | None = None
) -> tuple[Difference, ...]:
    return tuple(
        Difference(
            format_path(path),
            trees.to_json(old),
            trees.to_json(new),
            _NOW_SECRET if old is _HIDDEN else "",
        )
        for path, old, new in _changes(expected, actual, (), tolerances or Tolerances())
    )


def _changes(
    old: Tree, new: Tree, path: TreePath, tolerances: Tolerances
) -> Iterator[tuple[TreePath, Any, Any]]:
    if old is new:
        return
    if comparable_by_key(old, new):
        suspects = compress(new, map(is_not, new.values(), map(old.get, new, repeat(ABSENT))))
        for key in trees.sorted_keys([*suspects, *(old.keys() - new.keys())]):
            yield from _changes(
                old.get(key, ABSENT), new.get(key, ABSENT), trees.below(path, key), tolerances
            )
    elif type(old) is list and type(new) is list:
        for index, before, after in paired_items(old, new):
            yield from _changes(before, after, (*path, index), tolerances)
    elif not _same_leaf(old, new, tolerances, path):
        # A golden from before its key was known as a secret holds the secret itself.
        was_secret = type(old) is type(new) is str and REDACTED in new and REDACTED not in old
        yield path, _HIDDEN if was_secret else old, new


def comparable_by_key(old: Tree, new: Tree) -> bool:
    """False for a set, whose members have no path, and for a tuple against a mapping."""
    if type(old) is not dict or type(new) is not dict or trees.is_set(old) or trees.is_set(new):
        return False
    return all((key in old) == (key in new) for key in trees.TRANSPARENT_KEYS)


def _same_leaf(old: Tree, new: Tree, tolerances: Tolerances, path: TreePath) -> bool:
    if type(old) is type(new):
        # == takes 0.0 for -0.0, NaN for a change, and inside a set 1 for True.
        spelled = type(old) in (float, dict)
        if trees.inline(old) == trees.inline(new) if spelled else old == new:
            return True
    if (old is None and new == REDACTED) or (new is None and old == REDACTED):
        return True  # a token is set in CI and not on a laptop
    if type(old) not in (int, float) or type(new) not in (int, float):
        return False
    tolerance = tolerances.at(path)
    return tolerance is not None and is_close(old, new, tolerance)


def paired_items(old: list[Tree], new: list[Tree]) -> Iterable[tuple[int, Tree, Tree]]:
    if len(old) != len(new) and old and new and len(old) + len(new) <= _LONGEST_ALIGNED_LIST:
        return _aligned_items(old, new)
    return (
        (
            index,
            old[index] if index < len(old) else ABSENT,
            new[index] if index < len(new) else ABSENT,
        )
        for index in range(max(len(old), len(new)))
    )


def _aligned_items(old: list[Tree], new: list[Tree]) -> Iterator[tuple[int, Tree, Tree]]:
    """Pair the items of two lists of different lengths, so that an insert at the head is one difference.

    DeepDiff finds what was added and removed. It is given each item as text, because on values it takes
    1 for True and NaN for a change. Every pair that remains is still compared here.
    """
    from deepdiff import DeepDiff

    found = DeepDiff(list(map(trees.inline, old)), list(map(trees.inline, new)), view="tree")
    removed, added = (
        {level.path(output_format="list")[0] for level in found.get(f"iterable_item_{kind}", ())}
        for kind in ("removed", "added")
    )
    before = after = 0
    while before < len(old) or after < len(new):
        if before < len(old) and (before in removed or after == len(new)):
            yield before, old[before], ABSENT
            before += 1
        elif after in added or before == len(old):
            yield after, ABSENT, new[after]
            after += 1
        else:
            yield after, old[before], new[after]
            before, after = before + 1, after + 1


def drop_ignored(tree: Tree, ignore: PathGlobs) -> Tree:
    """The tree as capture would give it under these `ignore` globs."""
    if not ignore.alive:
        return tree
    if type(tree) is list:
        positions = map(ignore.child, range(len(tree)))
        return [
            trees.IGNORED if at.matched else drop_ignored(item, at)
            for item, at in zip(tree, positions, strict=True)
        ]
    if type(tree) is not dict:
        return tree
    kept = {}
    for key, member in tree.items():
        if key in trees.TRANSPARENT_KEYS:
            kept[key] = member if trees.is_set(tree) else drop_ignored(member, ignore)
        elif not (below := ignore.child(trees.segment_of(key))).matched:
            kept[key] = drop_ignored(member, below)
    return kept
