"""Differences grouped by cause: one default that changed in 400 recipes is one row."""

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_perfparity.core.config_paths import ROOT
from pytest_perfparity.core.results import CheckId, Difference, GoldenChange
from pytest_perfparity.report.values import format_difference


@dataclass(frozen=True)
class Cause:
    suite: str
    check: str
    path: str
    #: Each case that is hit, and how.
    hits: list[tuple[str, Difference]]

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(case for case, _ in self.hits))

    def variants(self, width: int | None, percent: bool = False) -> list[tuple[str, list[str]]]:
        """Each distinct change as text, with its cases, the commonest first."""
        cases_by_change: dict[str, list[str]] = {}
        shown: dict[str, str] = {}
        for case, difference in self.hits:
            change = repr(difference)
            if change not in shown:
                shown[change] = format_difference(difference, width, percent)
            cases_by_change.setdefault(change, []).append(case)
        variants = [(shown[change], cases) for change, cases in cases_by_change.items()]
        return sorted(variants, key=lambda variant: -len(variant[1]))


def causes_of(found: Iterable[tuple[CheckId, Iterable[Difference]]]) -> list[Cause]:
    hits: dict[tuple[str, str, str], list[tuple[str, Difference]]] = {}
    for check, differences in found:
        for difference in differences:
            hits.setdefault((check.suite, check.check, difference.path), []).append(
                (check.case, difference)
            )
    causes = [Cause(*key, of_cause) for key, of_cause in hits.items()]
    return sorted(
        causes, key=lambda cause: (-len(cause.cases), cause.suite, cause.check, cause.path)
    )


def golden_causes(changes: Iterable[GoldenChange]) -> list[Cause]:
    """Removed goldens first, as they are lost coverage; added ones last. A cause's `check` is its kind."""
    causes = causes_of(
        (CheckId(change.suite, change.case, change.kind), change.differences or [Difference(ROOT)])
        for change in changes
    )
    return sorted(causes, key=lambda cause: (cause.check != "removed", cause.check == "added"))
