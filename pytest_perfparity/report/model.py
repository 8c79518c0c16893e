"""A whole run of the gate. Every report is drawn from this, and it can be stored as JSON and read again."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.report.causes import causes_of
from pytest_perfparity.results import CheckId, Problem, Result, Status, SuitePlan

FORMAT = 1


@dataclass
class Report:
    suites: list[SuitePlan]
    results: list[Result]
    problems: list[Problem]
    commit: str | None = None
    #: Runs the same gate again.
    command: str = "pytest --perfparity-only"
    #: The orphaned goldens that an update removed.
    removed: list[str] = field(default_factory=list)
    #: The revision that was the legacy side, if one was.
    legacy_ref: str | None = None
    notes: list[str] = field(default_factory=list)

    def planned(self) -> list[CheckId]:
        return [check for suite in self.suites for check in suite.check_ids()]

    def missing(self) -> list[CheckId]:
        ran = {result.id for result in self.results}
        return [check for check in self.planned() if check not in ran]

    def ran_all_of(self, suite: SuitePlan) -> bool:
        return not any(check.suite == suite.name for check in self.missing())

    @property
    def complete(self) -> bool:
        return bool(self.suites) and not self.missing()

    @property
    def failed(self) -> bool:
        return bool(self.problems) or any(result.status.fails for result in self.results)

    def counts(self) -> dict[Status, int]:
        found = Counter(result.status for result in self.results)
        return {status: found[status] for status in Status}

    def sort(self) -> None:
        """Put the results in the order of the plan, whatever order they ran in."""
        order = {check: position for position, check in enumerate(self.planned())}
        self.results.sort(key=lambda result: order.get(result.id, len(order)))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "complete": self.complete,
            "commit": self.commit,
            "counts": {status.value: count for status, count in self.counts().items()},
            "problems": [{"kind": problem.kind, "message": problem.message} for problem in self.problems],
            "causes": [
                {"suite": cause.suite, "check": cause.check, "path": cause.path, "cases": cause.cases}
                for cause in causes_of((result.id, result.differences) for result in self.results)
            ],
            "golden_changes": [],
            "removed": self.removed,
            "legacy_ref": self.legacy_ref,
            "notes": self.notes,
            "command": self.command,
            "results": [result.to_json() for result in self.results],
            "suites": [suite.to_json() for suite in self.suites],
        }
