"""Orphans: the goldens that belong to no case. An update removes them where that is safe."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import unreadable_file_error
from pytest_perfparity.core.files.writing import sweep_drafts
from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import Fix, Problem, ProblemKind, Result, Status
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.engine.project import Project
from pytest_perfparity.goldens.file_format import GoldenLayout
from pytest_perfparity.goldens.store import GoldenStore


@dataclass(frozen=True)
class _ReasonToKeep:
    message: str
    fix: Fix | None = None


class Orphans:
    """Looks through the golden folder at the end of a run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._settings = {suite.name: suite for suite in project.settings.suites}
        self._stores = {
            suite.name: project.settings.golden_store(suite) for suite in project.settings.suites
        }
        self.removed: list[str] = []
        self.problems: list[Problem] = []
        self.notes: list[str] = []

    def clean_up(self, suites: Sequence[SuitePlan], results: Sequence[Result]) -> None:
        """Remove orphans where that is safe, and report the others."""
        golden_folder = self._project.settings.golden
        try:
            for suite in suites:
                self._note_strays(suite)
                if not self._settings[suite.name].goldens_are_cases:
                    suite_results = [result for result in results if result.suite == suite.name]
                    self._remove_or_report_orphans(suite, suite_results)
            if suites:
                self.problems.extend(self._folders_without_suite())
            if self._project.options.update:
                sweep_drafts(golden_folder)
        except OSError as error:
            label = self._project.relative(error.filename or golden_folder)
            self.problems.append(
                Problem(ProblemKind.ORPHAN, str(unreadable_file_error(label, error)))
            )

    def _note_strays(self, suite: SuitePlan) -> None:
        store = self._stores[suite.name]
        strays = list(map(store.file_label, store.strays([case.name for case in suite.cases])))
        if strays:
            self.notes.append(
                f"{comma_list(strays)}: among the goldens, but no check reads it; "
                "move it away, or delete it"
            )

    def _remove_or_report_orphans(self, suite: SuitePlan, results: list[Result]) -> None:
        store = self._stores[suite.name]
        reason = self._reason_to_keep_orphans(suite, results)
        case_names = [case.name for case in suite.cases]
        cause = "has no case"
        if self._settings[suite.name].common.goldens is GoldenLayout.NONE:
            case_names = []
            cause = 'is not compared, because the suite has goldens = "none"'
        for file_name in list(store.others_than(case_names)):
            label = store.file_label(file_name)
            if reason:
                message = f"{label} {cause}; {reason.message}"
                self.problems.append(Problem(ProblemKind.ORPHAN, message, reason.fix))
                continue
            try:
                store.remove(file_name)
            except UserError as error:
                self.problems.append(Problem(ProblemKind.ORPHAN, str(error)))
            else:
                self.removed.append(label)

    def _reason_to_keep_orphans(
        self, suite: SuitePlan, results: list[Result]
    ) -> _ReasonToKeep | None:
        if suite.unimported:
            return _ReasonToKeep(
                f"it is kept while {suite.unimported[0]} cannot be imported; "
                "delete it if its case is gone"
            )
        if not self._project.options.takes_everything:
            message = "if the case is gone for good, remove its golden with a plain --update-golden"
            return _ReasonToKeep(message, Fix.UPDATE)

        ran_everything = {result.id for result in results}.issuperset(suite.check_ids())
        statuses = {result.status for result in results}
        if not ran_everything or Status.ERROR in statuses or statuses == {Status.SKIPPED}:
            return _ReasonToKeep(
                "an update removes it only after the whole suite ran without an error"
            )
        return None

    def _folders_without_suite(self) -> list[Problem]:
        """Report what a renamed suite leaves. It is never removed: other settings may own it."""
        golden_folder = self._project.settings.golden
        if not golden_folder.is_dir():
            return []
        problems = []
        for folder in sorted(golden_folder.iterdir()):
            if folder.name in self._stores:
                continue
            goldens = list(GoldenStore(folder, self._project.root).others_than([]))
            if goldens:
                message = (
                    f"{self._project.relative(folder)} holds {pluralize(len(goldens), 'golden')} "
                    "but no suite has that name; rename or delete the folder"
                )
                problems.append(Problem(ProblemKind.ORPHAN, message))
        return problems
