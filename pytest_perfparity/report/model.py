"""A whole run of the gate. Every report is drawn from this, and it can be stored as JSON and read again."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import (
    CheckId,
    Difference,
    GoldenChange,
    GoldenChangeKind,
    Problem,
    Result,
    Status,
)
from pytest_perfparity.core.suite_kinds import SuiteKind
from pytest_perfparity.report.causes import Cause, causes_of, golden_causes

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
    #: The merge base that `golden_changes` are counted from, if one was asked for.
    base: str | None = None
    golden_changes: list[GoldenChange] = field(default_factory=list)
    #: The settings' folder, from the top of the repository.
    root: str = "."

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
            "problems": [problem.to_json() for problem in self.problems],
            "causes": [
                {
                    "suite": cause.suite,
                    "check": cause.check,
                    "path": cause.path,
                    "cases": cause.cases,
                }
                for cause in causes_of((result.id, result.differences) for result in self.results)
            ],
            "base": self.base,
            "golden_changes": [
                _golden_cause_to_json(cause) for cause in golden_causes(self.golden_changes)
            ],
            "root": self.root,
            "removed": self.removed,
            "legacy_ref": self.legacy_ref,
            "notes": self.notes,
            "command": self.command,
            "results": [result.to_json() for result in self.results],
            "suites": [suite.to_json() for suite in self.suites],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        def optional_text(key: str) -> str | None:
            return None if data.get(key) is None else str(data[key])

        results = list(map(Result.from_json, data["results"]))
        suites = list(map(SuitePlan.from_json, data.get("suites", ())))
        return cls(
            suites or (_plan_of(results) if data.get("complete") else []),
            results,
            [Problem.from_json(problem) for problem in data.get("problems", ())],
            commit=optional_text("commit"),
            command=str(data.get("command", "")),
            removed=list(map(str, data.get("removed", ()))),
            legacy_ref=optional_text("legacy_ref"),
            notes=list(map(str, data.get("notes", ()))),
            base=optional_text("base"),
            golden_changes=_golden_changes_from_json(data.get("golden_changes", ())),
            root=str(data.get("root", ".")),
        )


def _plan_of(results: list[Result]) -> list[SuitePlan]:
    """For a report that another program wrote, with the documented keys alone."""
    suites: dict[str, dict[str, list[str]]] = {}
    for result in results:
        suites.setdefault(result.suite, {}).setdefault(result.case, []).append(result.check)
    return [
        SuitePlan(
            name,
            SuiteKind(""),
            tuple(CasePlan(case, tuple(checks)) for case, checks in cases.items()),
        )
        for name, cases in suites.items()
    ]


def _golden_cause_to_json(cause: Cause) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "suite": cause.suite,
        "path": cause.path,
        "cases": cause.cases,
        "kind": cause.check,
    }
    if cause.check == "changed":
        entry["changes"] = [
            {"case": case, **difference.to_json()} for case, difference in cause.hits
        ]
    return entry


def _golden_changes_from_json(entries: list[dict[str, Any]]) -> list[GoldenChange]:
    found: dict[tuple[str, str, GoldenChangeKind], list[Difference]] = {}
    for entry in entries:
        kind = GoldenChangeKind(entry.get("kind", "changed"))
        for change in entry.get("changes") or [
            {"case": case, "path": entry["path"]} for case in entry["cases"]
        ]:
            of_case = found.setdefault((str(entry["suite"]), str(change["case"]), kind), [])
            of_case += [Difference.from_json(change)] if kind == "changed" else []
    return [GoldenChange(*key, tuple(differences)) for key, differences in sorted(found.items())]
