"""What travels from the process that runs checks to the one that reports them.

It travels as JSON text, which pytest-xdist can carry whatever a user's strings contain.
"""

import json
from dataclasses import dataclass, field
from typing import Self

import pytest

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import CheckId, Problem, Result
from pytest_perfparity.engine.runner import CheckOutput
from pytest_perfparity.engine.verdict import CompactTree

#: Our attribute on pytest's reports, and our key in xdist's `workeroutput`.
KEY = "perfparity"


@dataclass(frozen=True)
class CollectionResult:
    """What collection found. The xdist controller never collects, and gets this from workers."""

    suites: list[SuitePlan] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def check_ids(self) -> list[CheckId]:
        ids = []
        for suite in self.suites:
            ids.extend(suite.check_ids())
        return ids

    def dumps(self) -> str:
        suites = [suite.to_json() for suite in self.suites]
        problems = [problem.to_json() for problem in self.problems]
        return json.dumps({"suites": suites, "problems": problems, "notes": self.notes})

    @classmethod
    def loads(cls, text: str) -> Self:
        data = json.loads(text)
        return cls(
            suites=list(map(SuitePlan.from_json, data["suites"])),
            problems=list(map(Problem.from_json, data["problems"])),
            notes=data["notes"],
        )


def attach(report: pytest.TestReport, output: CheckOutput) -> None:
    golden = output.golden
    encoded = golden.pickled if isinstance(golden, CompactTree) else golden
    vars(report)[KEY] = [json.dumps(output.result.to_json()), encoded]


def detach(report: pytest.TestReport) -> CheckOutput | None:
    """Take the output off the report, because pytest keeps every report and a golden is large."""
    if KEY not in vars(report):
        return None
    result_json, golden = vars(report).pop(KEY)
    if isinstance(golden, bytes):
        golden = CompactTree(golden)
    return CheckOutput(Result.from_json(json.loads(result_json)), golden)
