"""Picks hash seeds under which a short list that was made from a set comes out in another order.

A set of two strings has the same order under half of all seeds, so a random one is not enough.
"""

import json
import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from itertools import count, islice

from pytest_perfparity.snapshot.identity import containers_among
from pytest_perfparity.snapshot.tree import Tree, is_set

TextList = tuple[str, ...]

# A set of up to four items has eight slots. A longer one rarely keeps its order by chance.
_LONGEST_LIST = 4
_SLOTS = 8
_SEEDS_TO_TRY = 40
_PRINT_HASHES = "import json, sys; print(json.dumps([hash(s) for s in json.load(sys.stdin)]))"


def suspect_lists(tree: Tree) -> set[TextList]:
    """Return the short lists of strings that are in the order of a set in this process."""
    suspects = set()
    for items in _short_text_lists(tree):
        if not is_reordered(items, {text: hash(text) for text in items}):
            suspects.add(items)
    return suspects


def is_reordered(items: TextList, hashes: Mapping[str, int]) -> bool:
    """Return whether a set of these strings is sure to have another order, given their hashes."""
    slots = [hashes[text] % _SLOTS for text in items]
    has_collision = len(set(slots)) < len(slots)
    return not has_collision and slots != sorted(slots)


def choose_seed(suspects: Collection[TextList], used: Collection[int]) -> int:
    """Return an unused seed that reorders one of the lists, if a few tries find one."""
    own_seed = os.environ.get("PYTHONHASHSEED")
    unused = (seed for seed in count(1) if seed not in used and str(seed) != own_seed)
    candidates = list(islice(unused, _SEEDS_TO_TRY))
    if suspects:
        items = min(suspects)
        for seed in candidates:
            if is_reordered(items, _hashes_under(seed, items)):
                return seed
    return candidates[0]


def _hashes_under(seed: int, items: TextList) -> dict[str, int]:
    done = subprocess.run(
        [sys.executable, "-S", "-P", "-c", _PRINT_HASHES],
        input=json.dumps(items).encode(),
        env={**os.environ, "PYTHONHASHSEED": str(seed)},
        capture_output=True,
        check=True,
    )
    return dict(zip(items, json.loads(done.stdout), strict=True))


def _short_text_lists(tree: Tree) -> Iterator[TextList]:
    if type(tree) is dict:
        if is_set(tree):
            return  # Capture has sorted it.
        children = list(tree.values())
    elif type(tree) is list:
        children = tree
        is_short_text = 2 <= len(tree) <= _LONGEST_LIST and set(map(type, tree)) == {str}
        if is_short_text and len(set(tree)) == len(tree):
            yield tuple(tree)
    else:
        return
    for child in containers_among(children):
        yield from _short_text_lists(child)
