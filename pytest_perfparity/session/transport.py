"""What travels from the process that runs checks to the one that reports them.

It is JSON text, which pytest-xdist carries whatever a user's strings hold.
"""

import json
from dataclasses import dataclass, field

import pytest

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import Problem, Result
from pytest_perfparity.engine.runner import CheckOutput

KEY = "perfparity"


@dataclass
class CollectionResult:
    """What collection learnt. The xdist controller never collects, and gets this from its workers."""

    suites: list[SuitePlan] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def dumps(self) -> str:
        problems = [[problem.kind, problem.message] for problem in self.problems]
        return json.dumps([[suite.to_json() for suite in self.suites], problems])

    @classmethod
    def loads(cls, text: str) -> "CollectionResult":
        suites, problems = json.loads(text)
        return cls(
            list(map(SuitePlan.from_json, suites)), [Problem(*problem) for problem in problems]
        )


def attach(report: pytest.TestReport, outcome: CheckOutput) -> None:
    vars(report)[KEY] = [json.dumps(outcome.result.to_json()), outcome.golden]


def detach(report: pytest.TestReport) -> CheckOutput | None:
    """Take the outcome off the report: pytest keeps every report, and a golden is large."""
    if KEY not in vars(report):
        return None
    result, golden = vars(report).pop(KEY)
    return CheckOutput(Result.from_json(json.loads(result)), golden)
