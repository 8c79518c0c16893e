"""The base of suites whose cases give a value, which is captured and then compared."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import GOLDEN_CHECK, LEGACY_CHECK
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.case_collector import CaseCollector
from pytest_perfparity.engine.golden_comparison import GoldenComparison
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import Check, SettingsType, Suite
from pytest_perfparity.engine.verdict import Verdict, verdict_from
from pytest_perfparity.snapshot.capture import Capturer, Snapshot
from pytest_perfparity.snapshot.diff import Tolerances, differences

_NEW_SIDE = "builder or `new` hook"
_LEGACY_SIDE = "`legacy` hook"


class SnapshotSuite(Suite[SettingsType]):
    """A suite with the `golden` and `legacy` checks."""

    def __init__(self, settings: SettingsType, project: Project, found: CaseCollector) -> None:
        super().__init__(settings, project, found)
        self._capturer = Capturer(project.root, project.secrets, settings.common.ignore)
        self._tolerances = Tolerances(settings.common.tolerance, self.default_tolerance)
        self._goldens = GoldenComparison(
            self.store, self._capturer.ignore, self._tolerances, project.options
        )
        # A case's checks run one after another, so keeping one snapshot saves most second builds.
        self._latest: dict[str, Snapshot] = {}

    @abstractmethod
    def new_value(self, case: str) -> Any:
        """Build the case with today's code."""

    @abstractmethod
    def legacy_value(self, hook: str, case: str) -> Any:
        """Build the case with this `legacy` hook."""

    def snapshot_checks(self, legacy_hook: str | None) -> list[Check]:
        """Return `golden`, and `legacy` if there is a hook or a revision to compare with."""
        checks = [Check(GOLDEN_CHECK, self._check_golden, owns_golden=True)]
        if self.project.legacy_revision:
            legacy_snapshot = partial(self.project.legacy_revision.snapshot, self.name)
        elif legacy_hook:
            legacy_snapshot = partial(self._legacy_hook_snapshot, legacy_hook)
        else:
            return checks
        check_legacy = partial(self._check_legacy, legacy_snapshot)
        checks.append(Check(LEGACY_CHECK, check_legacy, is_configured=legacy_hook is not None))
        return checks

    def new_snapshot(self, case: str) -> Snapshot:
        if case not in self._latest:
            self._latest = {case: self._capture(self.new_value, case, _NEW_SIDE)}
        return self._latest[case]

    def _legacy_hook_snapshot(self, hook: str, case: str) -> Snapshot:
        return self._capture(partial(self.legacy_value, hook), case, _LEGACY_SIDE)

    def _capture(self, build: Callable[[str], Any], case: str, side: str) -> Snapshot:
        with self.project.isolated():
            value = build(case)
            if value is None:
                raise UserError(
                    f"the {side} returned None; return the config, or call pytest.skip(reason)"
                )
            snapshot = self._capturer.capture(value)
        if snapshot.is_empty:
            raise UserError(f"nothing to compare: {_why_empty(snapshot, side)}")
        return snapshot

    def _check_legacy(self, legacy_snapshot: Callable[[str], Snapshot], case: str) -> Verdict:
        new = self.new_snapshot(case)
        legacy = legacy_snapshot(case)
        verdict = verdict_from(differences(legacy.tree, new.tree, self._tolerances))
        return replace(
            verdict,
            redacted=new.redacted | legacy.redacted,
            ignored=new.ignored | legacy.ignored,
        )

    def _check_golden(self, case: str) -> Verdict:
        new = self.new_snapshot(case)
        verdict = self._goldens.compare(case, new.tree)
        if verdict.golden is not None:
            self._require_repeatable(case, new)
        if new.redacted or new.ignored:
            return replace(verdict, redacted=new.redacted, ignored=new.ignored)
        return verdict

    def _require_repeatable(self, case: str, first: Snapshot) -> None:
        """Build the case again, because the golden of a value that varies would fail at random."""
        second = self._capture(self.new_value, case, _NEW_SIDE)
        varying = differences(first.tree, second.tree, self._tolerances)
        if varying:
            paths = comma_list([difference.path for difference in varying], 3)
            raise UserError(
                f"does not repeat: two builds differ at {paths}, so no golden was written; "
                "make these values fixed, or add them to `ignore`"
            )


def _why_empty(snapshot: Snapshot, side: str) -> str:
    if type(snapshot.tree) is str:  # a class or a function
        subject = f"{snapshot.tree}; return an instance"
    else:
        subject = f"what the {side} returned"
    if snapshot.ignored or snapshot.tree is None:
        return f"`ignore` covers all of {subject}"
    return f"no field is in {subject}"
