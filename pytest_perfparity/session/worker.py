"""The part of the gate that runs where tests run: it opens the project, adds the checks, and sends results."""

from collections.abc import Generator
from warnings import WarningMessage

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import CheckId, Problem
from pytest_perfparity.core.wording import closest_match, comma_list, pluralize
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.runner import skipped
from pytest_perfparity.engine.suite import Suite
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.session import transport
from pytest_perfparity.session.nodes import CheckItem, SettingsFile
from pytest_perfparity.snapshot.stubs import stubbed_modules
from pytest_perfparity.suites.registry import find_suites

MARKER = "perfparity"


class WorkerPlugin:
    def __init__(
        self, config: pytest.Config, project: Project, node_id: str, selection: list[str]
    ) -> None:
        self._config = config
        self._project = project
        self._selection = selection
        self._suites: dict[str, Suite[SuiteSettings]] = {}
        self._errors: list[str] = []
        self._checks: list[CheckId] = []
        self.node_id = node_id
        config.addinivalue_line("markers", f"{MARKER}: a check of the perfparity gate")
        #: None in a process that has not collected, such as the xdist controller.
        self.findings: transport.CollectionResult | None = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        if not isinstance(collector, pytest.Session):
            return (yield)
        if self.findings is None:
            self._find()
        report = yield
        node = SettingsFile.from_parent(
            collector, path=self._project.settings.file, nodeid=self.node_id
        )
        node.suites, node.checks, node.errors = self._suites, self._checks, self._errors
        node.add_marker(MARKER)
        report.result.append(node)
        return report

    def _find(self) -> None:
        self.findings = findings = transport.CollectionResult()
        try:
            self._project.open()
            self._suites = find_suites(self._project)
            self._errors = list(
                dict.fromkeys(
                    error for suite in self._suites.values() for error in suite.collection_errors()
                )
            )
        except UserError as error:
            self._errors = [str(error)]
        if self._errors:
            self._errors = [self._project.secrets.scrub(error) for error in self._errors]
            findings.problems += [Problem("collection", error) for error in self._errors]
            return
        findings.suites += [suite.plan() for suite in self._suites.values()]
        findings.problems += [
            problem for suite in self._suites.values() for problem in suite.problems
        ]
        self._checks = self._selected(
            [check for suite in findings.suites for check in suite.check_ids()]
        )

    def _selected(self, checks: list[CheckId]) -> list[CheckId]:
        if not self._selection:
            return checks
        names = {check: {"::".join(check[:parts]) for parts in (1, 2, 3)} for check in checks}
        known = {name for of_check in names.values() for name in of_check}
        for name in set(self._selection) - known:
            hint = f"did you mean {closest_match(name, known)}?"
            raise pytest.UsageError(f"perfparity: not found: {self.node_id}::{name}; {hint}")
        wanted = set(self._selection)
        return [check for check in checks if names[check] & wanted]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        ordinary = sum(not isinstance(item, CheckItem) for item in session.items)
        if ordinary and (stubs := stubbed_modules()):
            message = (
                f"perfparity: the stubs for {comma_list(stubs)} also hold for {pluralize(ordinary, 'ordinary test')} "
                "in this run; run the gate apart, with --perfparity-only"
            )
            self._config.issue_config_time_warning(pytest.PytestWarning(message), stacklevel=2)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, CheckItem):
            return report
        outcome, item.outcome = item.outcome, None
        if outcome is None and report.skipped:  # by a mark or another plugin, before the check ran
            reason = (
                report.longrepr[2]
                if isinstance(report.longrepr, tuple)
                else "marked as an expected failure"
            )
            outcome = skipped(item.suite, item.check.case, item.check.check, reason)
        if outcome is not None:
            transport.attach(report, outcome)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: WarningMessage, nodeid: str) -> None:
        text = str(warning_message.message)
        if (
            nodeid.partition("::")[0] in ("", self.node_id)
            and (safe := self._project.secrets.scrub(text)) != text
        ):
            warning_message.message = safe

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self.findings is None:
            return
        try:
            self._project.close()
        except UserError as error:
            self.findings.problems.append(Problem("teardown", str(error)))
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[transport.KEY] = self.findings.dumps()
