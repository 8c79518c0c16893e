"""The one writer of goldens. Under pytest-xdist it lives in the controller."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import sweep_drafts, unreadable
from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import Fix, Problem, Result, Status
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import store_of
from pytest_perfparity.goldens.store import GoldenStore
from pytest_perfparity.report.model import Report
from pytest_perfparity.suites.runs.settings import RunSettings


class Goldens:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._stores = {suite.name: store_of(suite, project) for suite in project.settings.suites}

    def write(self, result: Result, text: str) -> Result:
        """The result, or an error in its place if the golden could not be written."""
        try:
            self._stores[result.suite].write(result.case, text)
        except UserError as error:
            return replace(
                result, status=Status.ERROR, message=str(error), differences=(), accepted=()
            )
        return result

    def tidy(self, report: Report) -> None:
        try:
            self._settle_orphans(report)
            if self._project.options.update:
                sweep_drafts(self._project.settings.golden)
        except OSError as error:
            label = self._project.relative(error.filename or self._project.settings.golden)
            report.problems.append(Problem("orphan", str(unreadable(label, error))))

    def _settle_orphans(self, report: Report) -> None:
        """Remove the goldens that have no case where that is safe, and report the others."""
        # A baseline is never an orphan: it is a case, whose `health` fails while its job leaves no file.
        for suite in (suite for suite in report.suites if suite.kind.name != RunSettings.kind):
            store = self._stores[suite.name]
            obstacle = self._obstacle(suite, report)
            for file_name in list(store.others_than([case.name for case in suite.cases])):
                try:
                    if obstacle:
                        raise UserError(f"{store.file_label(file_name)} has no case; {obstacle}")
                    store.remove(file_name)
                    report.removed.append(store.file_label(file_name))
                except UserError as error:
                    report.problems.append(
                        Problem(
                            "orphan",
                            str(error),
                            Fix.UPDATE if "--update-golden" in str(error) else None,
                        )
                    )
        if report.suites:
            report.problems += self._folders_without_suite()

    def _obstacle(self, suite: SuitePlan, report: Report) -> str | None:
        if suite.unimported:
            return f"it is kept while {suite.unimported[0]} cannot be imported; delete it if its case is gone"
        if not self._project.options.update or self._project.options.accept:
            return "if the case is gone for good, remove its golden with a plain --update-golden"
        statuses = {result.status for result in report.results if result.suite == suite.name}
        if not report.ran_all_of(suite) or Status.ERROR in statuses or statuses == {Status.SKIPPED}:
            return "an update removes it only after the whole suite ran without an error"
        return None

    def _folders_without_suite(self) -> Iterator[Problem]:
        """A renamed suite leaves these. No update removes them: they may belong to other settings."""
        top = self._project.settings.golden
        for folder in sorted(top.iterdir()) if top.is_dir() else ():
            if folder.name not in self._stores and (
                goldens := list(GoldenStore(folder, self._project.root).others_than([]))
            ):
                label = self._project.relative(folder)
                held = pluralize(len(goldens), "golden")
                yield Problem(
                    "orphan",
                    f"{label} holds {held} but no suite has that name; rename or delete the folder",
                )
