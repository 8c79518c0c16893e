"""The only code that writes or removes goldens. Under pytest-xdist it runs in the controller."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import unreadable_file_error
from pytest_perfparity.core.files.writing import sweep_drafts
from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import Fix, Problem, ProblemKind, Result, Status
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.engine.project import Project
from pytest_perfparity.goldens.store import GoldenStore


@dataclass
class Cleanup:
    """What became of the orphans: the goldens that belong to no case."""

    removed: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class _ReasonToKeep:
    message: str
    fix: Fix | None = None


class GoldenWriter:
    """Stores the goldens that checks send, and deals with orphans at the end of the run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._settings = {suite.name: suite for suite in project.settings.suites}
        self._stores = {
            suite.name: project.settings.golden_store(suite) for suite in project.settings.suites
        }

    def write(self, result: Result, text: str) -> Result:
        """Store the golden. Return the result, or an error if the file could not be written."""
        try:
            self._stores[result.suite].write(result.case, text)
        except UserError as error:
            return replace(
                result, status=Status.ERROR, message=str(error), differences=(), accepted=()
            )
        return result

    def clean_up(self, suites: Sequence[SuitePlan], results: Sequence[Result]) -> Cleanup:
        """Remove orphans where that is safe, and report the others."""
        cleanup = Cleanup()
        golden_folder = self._project.settings.golden
        try:
            for suite in suites:
                if not self._settings[suite.name].goldens_are_cases:
                    suite_results = [result for result in results if result.suite == suite.name]
                    self._remove_or_report_orphans(suite, suite_results, cleanup)
            if suites:
                cleanup.problems.extend(self._folders_without_suite())
            if self._project.options.update:
                sweep_drafts(golden_folder)
        except OSError as error:
            label = self._project.relative(error.filename or golden_folder)
            cleanup.problems.append(
                Problem(ProblemKind.ORPHAN, str(unreadable_file_error(label, error)))
            )
        return cleanup

    def _remove_or_report_orphans(
        self, suite: SuitePlan, results: list[Result], cleanup: Cleanup
    ) -> None:
        store = self._stores[suite.name]
        reason = self._reason_to_keep_orphans(suite, results)
        case_names = [case.name for case in suite.cases]
        for file_name in list(store.others_than(case_names)):
            label = store.file_label(file_name)
            if reason:
                message = f"{label} has no case; {reason.message}"
                cleanup.problems.append(Problem(ProblemKind.ORPHAN, message, reason.fix))
                continue
            try:
                store.remove(file_name)
            except UserError as error:
                cleanup.problems.append(Problem(ProblemKind.ORPHAN, str(error)))
            else:
                cleanup.removed.append(label)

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
