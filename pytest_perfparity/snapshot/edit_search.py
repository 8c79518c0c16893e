"""Finds the fewest inserts, removals and changes that turn one sequence of numbers into another.

This is the diagonal method of Ukkonen, "Algorithms for approximate string matching" (1985). For d
edits it takes about d * d steps in Python, however long the sequences are.
"""

from array import array
from typing import NamedTuple, TypeAlias

#: One number for each item of a list. Equal items have equal numbers.
Codes: TypeAlias = "array[int]"


class Gap(NamedTuple):
    """A stretch of the old list, and the stretch of the new list that stands in its place."""

    old: range
    new: range

    @property
    def edits(self) -> int:
        """How many differences it gives, if no items in it are equal."""
        return max(len(self.old), len(self.new))


class Run(NamedTuple):
    """A stretch of items that is the same in both lists."""

    old_start: int
    new_start: int
    length: int


class _Point(NamedTuple):
    """A place in both sequences, reached by one edit and then a run of equal items."""

    old_index: int
    new_index: int
    equal_run: int
    previous: "_Point | None"


def fewest_edits(old: Codes, new: Codes, gap: Gap, max_edits: int) -> list[Gap] | None:
    """Return the parts of the gap that differ, or None if that takes more than `max_edits`."""
    if abs(len(gap.old) - len(gap.new)) > max_edits:
        return None
    end = (gap.old.stop, gap.new.stop)
    end_shift = gap.new.stop - gap.old.stop

    # For each shift between the two indices, the furthest point that the edits so far can reach.
    start_shift = gap.new.start - gap.old.start
    furthest = {start_shift: _slide(old, new, gap, gap.old.start, gap.new.start, None)}
    edits = 0
    while end_shift not in furthest or furthest[end_shift][:2] != end:
        edits += 1
        if edits > max_edits:
            return None
        # From a shift outside these bounds, the edits that are left cannot reach the end.
        lowest = max(start_shift - edits, end_shift - (max_edits - edits))
        highest = min(start_shift + edits, end_shift + (max_edits - edits))
        reached = {}
        for shift in range(lowest, highest + 1):
            old_index, previous = _best_edit(furthest, shift, gap)
            if previous is not None:
                reached[shift] = _slide(old, new, gap, old_index, old_index + shift, previous)
        furthest = reached
    return _gaps_up_to(furthest[end_shift], gap)


def _best_edit(furthest: dict[int, _Point], shift: int, gap: Gap) -> tuple[int, _Point | None]:
    """Return the furthest old index that one more edit reaches at this shift, and its origin."""
    last_index = min(gap.old.stop, gap.new.stop - shift)
    best_index = -1
    best = None
    # A change keeps the shift, a removal lowers it, and an insert raises it.
    for previous_shift, old_items_used in ((shift, 1), (shift + 1, 1), (shift - 1, 0)):
        previous = furthest.get(previous_shift)
        if previous is not None and best_index < previous.old_index + old_items_used <= last_index:
            best_index = previous.old_index + old_items_used
            best = previous
    return best_index, best


def _slide(
    old: Codes, new: Codes, gap: Gap, old_index: int, new_index: int, previous: _Point | None
) -> _Point:
    limit = min(gap.old.stop - old_index, gap.new.stop - new_index)
    run = equal_run(old, new, old_index, new_index, limit)
    return _Point(old_index + run, new_index + run, run, previous)


def equal_run(old: Codes, new: Codes, old_index: int, new_index: int, limit: int) -> int:
    """Return how many items are equal from these indices on, up to `limit`."""
    if limit <= 0 or old[old_index] != new[new_index]:
        return 0
    # Whole slices are compared in C. Their size doubles after a match, and halves otherwise.
    run = 1
    size = 1
    while size and run < limit:
        size = min(size, limit - run)
        old_start = old_index + run
        new_start = new_index + run
        if old[old_start : old_start + size] == new[new_start : new_start + size]:
            run += size
            size *= 2
        else:
            size //= 2
    return run


def _gaps_up_to(end: _Point, whole: Gap) -> list[Gap]:
    runs = []
    point: _Point | None = end
    while point is not None:
        if point.equal_run:
            run_start = point.old_index - point.equal_run
            runs.append(Run(run_start, point.new_index - point.equal_run, point.equal_run))
        point = point.previous
    return gaps_between(runs[::-1], whole)


def gaps_between(runs: list[Run], whole: Gap) -> list[Gap]:
    """Return what is left of `whole` around these runs, which must be in order."""
    gaps = []
    old_index = whole.old.start
    new_index = whole.new.start
    for old_start, new_start, length in [*runs, Run(whole.old.stop, whole.new.stop, 0)]:
        if old_start > old_index or new_start > new_index:
            gaps.append(Gap(range(old_index, old_start), range(new_index, new_start)))
        old_index = old_start + length
        new_index = new_start + length
    return gaps
