"""The gate's pytest nodes: the settings file, and one item for each check."""

import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.results import CheckId, Status
from pytest_perfparity.engine.runner import CheckOutput, run_check
from pytest_perfparity.engine.suite import AnySuite
from pytest_perfparity.report.values import format_result
from pytest_perfparity.session.compat import hooks_without_log_capture, skip_at_item

#: The pytest mark that every check has.
MARKER = "perfparity"


class CheckFailed(Exception):
    """Makes pytest count a check as failed. Its message is shown without a traceback."""


class CheckItem(pytest.Item):
    """One check of one case."""

    def __init__(self, *, suite: AnySuite, check_id: CheckId, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite = suite
        self.check_id = check_id
        self._output: CheckOutput | None = None

    @property
    def ihook(self) -> Any:
        assert isinstance(self.parent, SettingsNode), "it collects every check"
        return self.parent.hooks_of_checks

    @contextmanager
    def _capturing_log(self) -> Iterator[None]:
        """Keep what the user's code logs, so that the report can show it under an error."""
        log = io.StringIO()
        handler = logging.StreamHandler(log)
        logging.root.addHandler(handler)
        try:
            yield
        finally:
            logging.root.removeHandler(handler)
            self.add_report_section("call", "log", log.getvalue())

    def runtest(self) -> None:
        with self._capturing_log():
            self._output = run_check(self.suite, self.check_id.case, self.check_id.check)
        result = self._output.result
        if result.status is Status.SKIPPED:
            skip_at_item(escape_for_terminal(result.message))
        if result.status.fails:
            raise CheckFailed(format_result(result))

    def take_output(self) -> CheckOutput | None:
        """Return what the check gave, once. pytest keeps every item, and a golden is large."""
        output = self._output
        self._output = None
        return output

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.type is CheckFailed:
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SettingsNode(pytest.File):
    """The collector of all checks. Suites and cases are not collectors, as each would cost time."""

    def __init__(
        self,
        *,
        suites: Mapping[str, AnySuite],
        check_ids: Sequence[CheckId],
        errors: Sequence[str],
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        self._suites = suites
        self._check_ids = check_ids
        self._errors = errors

    @cached_property
    def hooks_of_checks(self) -> Any:
        return hooks_without_log_capture(self)

    def collect(self) -> Iterator[CheckItem]:
        if self._errors:
            raise self.CollectError(escape_for_terminal("\n".join(self._errors)))
        for check_id in self._check_ids:
            name = "::".join(check_id)
            yield CheckItem.from_parent(
                self,
                name=name,
                nodeid=f"{self.nodeid}::{name}",
                suite=self._suites[check_id.suite],
                check_id=check_id,
            )


def parse_node_id(node_id: str, settings_node_id: str) -> CheckId | None:
    """Return the check that a pytest node id names, or None if it names an ordinary test."""
    prefix = f"{settings_node_id}::"
    if not node_id.startswith(prefix):
        return None
    suite, _, rest = node_id.removeprefix(prefix).partition("::")
    case, _, check = rest.rpartition("::")
    return CheckId(suite, case, check)
