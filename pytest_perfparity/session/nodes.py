"""The gate's pytest nodes: the settings file, and one item for each check."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.results import CheckId, Status
from pytest_perfparity.engine.runner import CheckOutput, run_check
from pytest_perfparity.engine.suite import Suite
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.report.values import format_result


class CheckFailed(Exception):
    pass


class SettingsFile(pytest.File):
    suites: Mapping[str, Suite[SuiteSettings]]
    checks: list[CheckId]
    errors: list[str]

    def collect(self) -> Iterator["CheckItem"]:
        if self.errors:
            raise self.CollectError(escape_for_terminal("\n".join(self.errors)))
        for check in self.checks:
            # Suites and cases are no collectors of their own: each would cost as much as a check.
            name, suite = "::".join(check), self.suites[check.suite]
            yield CheckItem.from_parent(
                self, name=name, nodeid=f"{self.nodeid}::{name}", suite=suite, check=check
            )


class CheckItem(pytest.Item):
    def __init__(self, *, suite: Suite[SuiteSettings], check: CheckId, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite = suite
        self.check = check
        self.outcome: CheckOutput | None = None

    def runtest(self) -> None:
        self.outcome = run_check(self.suite, self.check.case, self.check.check)
        result = self.outcome.result
        if result.status is Status.SKIPPED:
            raise pytest.skip.Exception(
                escape_for_terminal(result.message), _use_item_location=True
            )
        if result.status.fails:
            raise CheckFailed(format_result(result))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return (
            str(excinfo.value)
            if excinfo.type is CheckFailed
            else super().repr_failure(excinfo, style)
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
