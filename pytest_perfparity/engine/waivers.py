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

# TOML has no null, so these are pinned by the words that the report shows.
_WORDS = ((None, "None"), (None, "null"), (ABSENT, "(absent)"))


class Waivers:
    def __init__(self, waivers: Sequence[Waiver], pin_tolerance: float | None) -> None:
        self._pin_tolerance = pin_tolerance
        self._entries = [(waiver, PathGlobs(waiver.plan.paths)) for waiver in waivers]

    def plans(self) -> tuple[WaiverPlan, ...]:
        return tuple(waiver.plan for waiver, _ in self._entries)

    def apply(self, result: Result) -> Result:
        if result.status is not Status.MISMATCHED:
            return result
        waived = []
        for index, (waiver, globs) in enumerate(self._entries):
            plan = waiver.plan
            if plan.expired or not plan.applies_to(result.id):
                continue
            covered = tuple(
                found for found in result.differences if self._covers(waiver, globs, found)
            )
            if covered or not (plan.paths or result.differences):
                waived.append(Waived(index, plan.reason, covered))
        if not waived:
            return result
        gone = {id(found) for entry in waived for found in entry.differences}
        left = tuple(found for found in result.differences if id(found) not in gone)
        if left:
            return replace(result, differences=left, waived=tuple(waived))
        reasons = "; ".join(dict.fromkeys(entry.reason for entry in waived))
        return replace(
            result, status=Status.WAIVED, message=reasons, differences=(), waived=tuple(waived)
        )

    def _covers(self, waiver: Waiver, globs: PathGlobs, difference: Difference) -> bool:
        return (
            bool(globs.covering(parse_path(difference.path)))
            and self._fits(waiver.expected, difference.expected)
            and self._fits(waiver.actual, difference.actual)
        )

    def _fits(self, pin: Any, value: Any) -> bool:
        if pin is ABSENT or any(value is special and pin == word for special, word in _WORDS):
            return True
        if self._pin_tolerance is not None and is_number(pin) and is_number(value):
            return is_close(pin, value, self._pin_tolerance)
        if isinstance(value, dict) and not isinstance(
            pin, dict
        ):  # a tuple or set is pinned as a list
            value = value.get(trees.ITEMS, value.get(trees.VALUE, value))
        return trees.inline(trees.to_json(pin)) == trees.inline(value)
