"""The plugin that exists once in a run. It gathers results, writes files and sets the exit code."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import CheckId, Problem, ProblemKind, Result, Status
from pytest_perfparity.engine.project import Project
from pytest_perfparity.report.files import write_report
from pytest_perfparity.report.model import Report
from pytest_perfparity.report.values import format_result
from pytest_perfparity.session import transport
from pytest_perfparity.session.compat import output_of_worker
from pytest_perfparity.session.golden_writer import GoldenWriter
from pytest_perfparity.session.nodes import parse_node_id
from pytest_perfparity.session.report_builder import ReportBuilder
from pytest_perfparity.session.transport import CollectionResult
from pytest_perfparity.session.worker import WorkerPlugin

_SUCCESSFUL_EXITS = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


class ControllerPlugin:
    """Receives each check's output on pytest's report, from this process or an xdist worker."""

    def __init__(
        self,
        project: Project,
        node_id: str,
        local_worker: WorkerPlugin,
        report_builder: ReportBuilder,
        report_paths: list[Path],
    ) -> None:
        self._project = project
        self._node_id = node_id
        self._local_worker = local_worker
        self._report_builder = report_builder
        self._report_paths = report_paths
        self._golden_writer = GoldenWriter(project)
        self._results: dict[CheckId, Result] = {}
        self._collections_from_workers: list[str] = []
        #: None until the session has finished.
        self.report: Report | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        # As a wrapper this runs first, so the terminal and JUnit see a failed write as a failure.
        result = self._take_result(report)
        if result:
            self._record(result)
            if result.status.fails and not report.failed:
                report.outcome = "failed"
                report.longrepr = format_result(result)
                vars(report).pop("wasxfail", None)
        return (yield)

    def _take_result(self, report: pytest.TestReport) -> Result | None:
        output = transport.detach(report)
        if output is None:
            return self._result_of_crash(report)
        if output.golden is None:
            return output.result
        return self._golden_writer.take(output.result, output.golden)

    def _result_of_crash(self, report: pytest.TestReport) -> Result | None:
        """Return an error for a check whose worker crashed, or that another plugin failed."""
        if not report.failed:
            return None
        check_id = parse_node_id(report.nodeid, self._node_id)
        if check_id is None:
            return None
        last_line = report.longreprtext.strip().rpartition("\n")[2]
        message = self._project.secrets.scrub(last_line)
        return Result(check_id.suite, check_id.case, check_id.check, Status.ERROR, message)

    def _record(self, result: Result) -> None:
        # `--dist each` runs a check on every worker, and a pass must not hide a failure.
        earlier = self._results.get(result.id)
        if earlier is None or not earlier.status.fails:
            self._results[result.id] = result

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        collection = output_of_worker(node).get(transport.KEY)
        if collection and collection not in self._collections_from_workers:
            self._collections_from_workers.append(collection)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        collected = self._collection_result()
        if session.config.option.collectonly:
            report = self._report_builder.for_collection_only(collected)
        else:
            written = self._golden_writer.finish(collected.suites, list(self._results.values()))
            report = self._report_builder.for_run(collected, written)

        for path in self._report_paths:
            try:
                write_report(report, path)
            except UserError as error:
                problem = Problem(ProblemKind.REPORT, str(error))
                report = replace(report, problems=[*report.problems, problem])
        self.report = report
        if report.failed and session.exitstatus in _SUCCESSFUL_EXITS:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _collection_result(self) -> CollectionResult:
        local = self._local_worker.collection_result()
        if local:
            return _combine([local])
        return _combine(list(map(CollectionResult.loads, self._collections_from_workers)))


def _combine(collections: list[CollectionResult]) -> CollectionResult:
    """Merge what the workers found. After any collection problem no suite counts as known."""
    problems = []
    notes = []
    distinct_plans = set()
    for collection in collections:
        problems.extend(collection.problems)
        notes.extend(collection.notes)
        distinct_plans.add(tuple(collection.check_ids()))
    problems = list(dict.fromkeys(problems))

    if not collections:
        message = "the run ended before the gate's cases were known"
        problems.append(Problem(ProblemKind.COLLECTION, message))
    elif len(distinct_plans) > 1:
        message = "the workers found different cases; give them the same checkout"
        problems.append(Problem(ProblemKind.COLLECTION, message))

    if any(problem.kind == ProblemKind.COLLECTION for problem in problems):
        return CollectionResult(problems=problems)
    return CollectionResult(collections[0].suites, problems, list(dict.fromkeys(notes)))
