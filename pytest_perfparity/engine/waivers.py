"""Applying a suite's waivers to a mismatch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs, parse_path
from pytest_perfparity.core.files.table import is_number
from pytest_perfparity.core.plans import WaiverPlan
from pytest_perfparity.core.results import ABSENT, Difference, Result, Status, Waived
from pytest_perfparity.engine.waiver_settings import Waiver
from pytest_perfparity.snapshot import tree as trees
from pytest_perfparity.snapshot.diff import is_close


class Waivers:
    """The waivers of one suite."""

    def __init__(self, waivers: Sequence[Waiver], pin_tolerance: float | None) -> None:
        """`pin_tolerance` is how closely a number must match a waiver's `expected` or `actual`."""
        self._waivers = waivers
        self._path_globs = [PathGlobs(waiver.plan.paths) for waiver in waivers]
        self._pin_tolerance = pin_tolerance

    def plans(self) -> tuple[WaiverPlan, ...]:
        return tuple(waiver.plan for waiver in self._waivers)

    def apply(self, result: Result) -> Result:
        """Take the waived differences out of a mismatch. If none remains, it counts as waived."""
        if result.status is not Status.MISMATCHED:
            return result
        waived = self._matching(result)
        if not waived:
            return result

        covered_ids: set[int] = set()
        for entry in waived:
            covered_ids.update(map(id, entry.differences))
        remaining = tuple(found for found in result.differences if id(found) not in covered_ids)
        if remaining:
            return replace(result, differences=remaining, waived=waived)

        reasons = dict.fromkeys(entry.reason for entry in waived)
        return replace(
            result, status=Status.WAIVED, message="; ".join(reasons), differences=(), waived=waived
        )

    def _matching(self, result: Result) -> tuple[Waived, ...]:
        waived = []
        for index, waiver in enumerate(self._waivers):
            if waiver.plan.expired or not waiver.plan.applies_to(result.id):
                continue
            covered = tuple(found for found in result.differences if self._covers(index, found))
            # A failed `assert` has no paths, and only a waiver without paths covers it.
            neither_has_paths = not waiver.plan.paths and not result.differences
            if covered or neither_has_paths:
                waived.append(Waived(index, waiver.plan.reason, covered))
        return tuple(waived)

    def _covers(self, index: int, difference: Difference) -> bool:
        if not self._path_globs[index].covering(parse_path(difference.path)):
            return False
        waiver = self._waivers[index]
        if not self._matches_pin(waiver.expected, difference.expected):
            return False
        return self._matches_pin(waiver.actual, difference.actual)

    def _matches_pin(self, pin: Any, value: Any) -> bool:
        """Return whether a value is the one that a waiver's `expected` or `actual` names."""
        if pin is ABSENT:
            return True
        # TOML has no null, so these two are pinned by the words that the report shows.
        if value is None and pin in ("None", "null"):
            return True
        if value is ABSENT and pin == "(absent)":
            return True
        if self._pin_tolerance is not None and is_number(pin) and is_number(value):
            return is_close(pin, value, self._pin_tolerance)
        if isinstance(value, dict) and not isinstance(pin, dict):
            # A tuple or a set is pinned as a list, and a number of a special type as a number.
            value = value.get(trees.ITEMS, value.get(trees.VALUE, value))
        return trees.inline(trees.to_json(pin)) == trees.inline(value)
