"""The part of the gate that runs once: it gathers results, decides the exit code and writes reports."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.config_paths import PathGlobs, parse_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.git import current_commit, folder_in_repository
from pytest_perfparity.core.results import CheckId, Problem, Result, Status
from pytest_perfparity.engine.project import Project
from pytest_perfparity.report.audit import audit
from pytest_perfparity.report.files import write_report
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.values import format_result
from pytest_perfparity.session import transport
from pytest_perfparity.session.golden_writer import Goldens
from pytest_perfparity.session.worker import MARKER, WorkerPlugin


class ControllerPlugin:
    def __init__(
        self,
        project: Project,
        collection: WorkerPlugin,
        report_paths: list[Path],
        command: str,
        additions: list[Callable[[Report], None]],
    ) -> None:
        self._project = project
        self._collection = collection
        self._report_paths = report_paths
        self._command = command
        self._additions = additions
        self._goldens = Goldens(project)
        self._results: dict[CheckId, Result] = {}
        self._from_workers: list[str] = []
        self.report: Report | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        # A wrapper, so that the terminal and JUnit see a check whose golden could not be written as failed.
        if result := self._result_in(report):
            earlier = self._results.get(result.id)
            if (
                earlier is None or not earlier.status.fails
            ):  # `--dist each` runs a check on every worker
                self._results[result.id] = result
            if result.status.fails and not report.failed:
                report.outcome, report.longrepr = "failed", format_result(result)
                vars(report).pop("wasxfail", None)
        return (yield)

    def _result_in(self, report: pytest.TestReport) -> Result | None:
        if outcome := transport.detach(report):
            return (
                self._goldens.write(outcome.result, outcome.golden)
                if outcome.golden
                else outcome.result
            )
        if not report.failed or not report.nodeid.startswith(self._collection.node_id + "::"):
            return None
        # The check gave no result: its worker crashed, or another plugin failed it.
        suite, _, rest = report.nodeid.removeprefix(self._collection.node_id + "::").partition("::")
        case, _, check = rest.rpartition("::")
        message = self._project.secrets.scrub(report.longreprtext.strip().rpartition("\n")[2])
        return Result(suite, case, check, Status.ERROR, message)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        findings = getattr(node, "workeroutput", {}).get(transport.KEY)
        if findings and findings not in self._from_workers:
            self._from_workers.append(findings)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.report = report = self._assemble()
        if not session.config.option.collectonly:
            self._goldens.tidy(report)
            for add_to in self._additions:
                add_to(report)
            report.notes += self._idle_accepts(report)
            report.problems += audit(report) + _dropped_by_marks(
                report, session.config.option.markexpr
            )
        for path in self._report_paths:
            try:
                write_report(report, path)
            except UserError as error:
                report.problems.append(Problem("report", str(error)))
        if report.failed and session.exitstatus in (
            pytest.ExitCode.OK,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        ):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _idle_accepts(self, report: Report) -> list[str]:
        taken = {difference.path for result in report.results for difference in result.accepted}
        globs = PathGlobs(self._project.options.accept)
        used = {glob for path in taken for glob in globs.covering(parse_path(path))}
        return [
            f"--perfparity-accept={glob} matched no change"
            for glob in self._project.options.accept
            if glob not in used
        ]

    def _assemble(self) -> Report:
        local = self._collection.findings
        findings = (
            [local] if local else list(map(transport.CollectionResult.loads, self._from_workers))
        )
        problems = list(dict.fromkeys(problem for found in findings for problem in found.problems))
        if not findings:
            problems.append(
                Problem("collection", "the run ended before the gate's cases were known")
            )
        elif (
            len(
                {
                    tuple(check for suite in found.suites for check in suite.check_ids())
                    for found in findings
                }
            )
            > 1
        ):
            problems.append(
                Problem(
                    "collection", "the workers found different cases; give them the same checkout"
                )
            )
        suites = (
            findings[0].suites
            if findings and not any(p.kind == "collection" for p in problems)
            else []
        )
        report = Report(suites, list(self._results.values()), problems, command=self._command)
        report.commit = current_commit(self._project.root) if self._report_paths else None
        report.root = folder_in_repository(self._project.root)
        report.sort()
        return report


def _dropped_by_marks(report: Report, marks: str) -> list[Problem]:
    """A `-m unit` in `addopts` would else turn the gate off for good, with exit code 0."""
    if not marks or MARKER in marks or report.results or not report.suites:
        return []
    return [
        Problem(
            "idle-check", f"-m {marks!r} deselected every check; make it -m '({marks}) or {MARKER}'"
        )
    ]
