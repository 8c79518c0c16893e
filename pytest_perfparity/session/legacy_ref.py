"""`--perfparity-legacy-ref`: when the old revision is built, and how its results reach the checks."""

import pickle
from typing import Any

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import Problem, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.project import Project
from pytest_perfparity.report.model import Report
from pytest_perfparity.revision.builds import Builds
from pytest_perfparity.revision.revision import Revision
from pytest_perfparity.session.nodes import CheckItem
from pytest_perfparity.snapshot.capture import Snapshot

_KEY = "perfparity_revision"


class LegacyRef:
    def __init__(self, config: pytest.Config, project: Project, ref: str) -> None:
        self._config = config
        self._builds: Builds | None = None
        if hasattr(config, "workerinput"):
            self._builds = pickle.loads(config.workerinput[_KEY])
        else:
            self._revision = Revision(project.settings, ref)
        project.revision_snapshot = self._snapshot

    def _snapshot(self, suite: str, case: str) -> Snapshot:
        if self._builds is None:
            raise UserError("the revision was not built")
        return self._builds.snapshot(suite, case)

    def _built(self, wanted: set[tuple[str, str]] | None) -> Builds:
        if self._builds is None:
            terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
            if terminal:
                terminal.write_line(
                    f"perfparity: building the legacy side at {self._revision.label}"
                )
            self._builds = self._revision.build(wanted)
        return self._builds

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # The xdist controller builds once for all workers, which may not share its disk.
        node.workerinput[_KEY] = pickle.dumps(self._built(None))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        checks = [item.check for item in session.items if isinstance(item, CheckItem)]
        wanted = {(check.suite, check.case) for check in checks if check.check == "legacy"}
        if wanted and not self._config.option.collectonly and not session.testsfailed:
            self._built(wanted)

    def add_to(self, report: Report) -> None:
        if (builds := self._builds) is None:
            return
        report.legacy_ref = builds.label
        if builds.borrowed:
            report.notes.append(
                f"Hooks taken from today, as they did not exist at {builds.label}: {comma_list(builds.borrowed)}"
            )
        for suite in report.suites:
            known = {case.name for case in suite.cases}
            then = builds.suites[suite.name].cases if suite.name in builds.suites else []
            for name in (name for name in then if name not in known):
                message = f"{suite.name}: {name} exists at {builds.label} and has no case now; restore it, or `exclude` it"
                report.problems.append(Problem("dropped", message))
        statuses = {result.status for result in report.results if result.check == "legacy"}
        if statuses == {Status.SKIPPED} and not any(
            check.check == "legacy" for check in report.missing()
        ):
            message = f"no case could be built at {builds.label}, so nothing was compared; is the code committed there?"
            report.problems.append(Problem("idle-check", message))
