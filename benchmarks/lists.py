"""Measures the time needed to compare two lists of 100,000 items, and to accept their changes."""

import copy
import random
import time
from collections.abc import Callable
from functools import partial

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.snapshot.accepting import apply_accepted
from pytest_perfparity.snapshot.diff import differences

LENGTH = 100_000
EDIT_COUNTS = (1, 100, 1000)
ITEMS = {
    "distinct paths": lambda index: f"/data/shard_{index}",
    "mappings of 3 keys": lambda index: {"path": f"/data/{index}", "weight": 0.5, "split": "train"},
    "3 values, repeated": lambda index: ("attention", "mlp", "moe")[index % 3],
    "all equal": lambda index: 0,
}


def edit(items: list, edit_count: int, make_item: Callable[[int], object]) -> list:
    """Return a copy with inserts, removals and changes in turn, at seeded places."""
    rng = random.Random(0)
    edited = copy.deepcopy(items)
    for number in range(edit_count):
        index = rng.randrange(len(edited))
        if number % 3 == 0:
            edited.insert(index, make_item(LENGTH + number))
        elif number % 3 == 1:
            del edited[index]
        else:
            edited[index] = "changed"
    return edited


def cpu_seconds(function: Callable[[], object]) -> tuple[float, object]:
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def main() -> None:
    print("| items | edits | differences | compare, CPU s | accept, CPU s |")
    print("|---|--:|--:|--:|--:|")
    accept = PathGlobs(["[*]"])
    for name, make_item in ITEMS.items():
        old = [make_item(index) for index in range(LENGTH)]
        for edit_count in EDIT_COUNTS:
            new = edit(old, edit_count, make_item)
            comparing, found = cpu_seconds(partial(differences, old, new))
            accepting, _ = cpu_seconds(partial(apply_accepted, old, new, accept))
            print(
                f"| {name} | {edit_count:,} | {len(found):,} | {comparing:.2f} | {accepting:.2f} |"
            )


if __name__ == "__main__":
    main()
