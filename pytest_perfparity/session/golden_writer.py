"""The only code that writes goldens. Under pytest-xdist it runs in the controller."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import GOLDEN_CHECK, CheckId, Problem, Result, Status
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.verdict import CompactTree, NewGolden
from pytest_perfparity.goldens.compact.packing import CompactPacker, remove_unused_defaults
from pytest_perfparity.goldens.file_format import GoldenLayout
from pytest_perfparity.session.accept_clash import AcceptClash
from pytest_perfparity.session.orphans import Orphans


@dataclass(frozen=True)
class Written:
    """The outcome of a run, once the golden folder is up to date."""

    results: list[Result]
    #: The goldens that were removed because they belong to no case.
    removed: list[str]
    problems: list[Problem]
    notes: list[str]


class GoldenWriter:
    """Stores the goldens that checks send: a whole one at once, and compact ones at the end."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._suites = {suite.name: suite for suite in project.settings.suites}
        self._stores = {
            suite.name: project.settings.golden_store(suite) for suite in project.settings.suites
        }
        self._clash = AcceptClash(project.settings.suites, project.options)
        self._pending: dict[CheckId, NewGolden] = {}

    def take(self, result: Result, golden: NewGolden) -> Result:
        """Return the result, or an error if the file could not be written."""
        if isinstance(golden, CompactTree) or self._clash.is_possible:
            self._pending[result.id] = golden
            return result
        return self._write_whole(result, golden)

    def finish(self, plans: Sequence[SuitePlan], results: Sequence[Result]) -> Written:
        by_id = {result.id: result for result in results}
        refusal = self._clash.refusal(results)
        for check_id, golden in self._pending.items():
            if refusal:
                by_id[check_id] = _not_written(by_id[check_id], refusal)
            elif isinstance(golden, str):
                by_id[check_id] = self._write_whole(by_id[check_id], golden)

        # Orphans go first, so that they have no say in a compact suite's defaults.
        orphans = Orphans(self._project)
        orphans.clean_up(plans, list(by_id.values()))
        if self._project.options.update and not refusal:
            for plan in plans:
                self._finish_suite(plan, by_id)
        return Written(list(by_id.values()), orphans.removed, orphans.problems, orphans.notes)

    def _write_whole(self, result: Result, text: str) -> Result:
        try:
            self._stores[result.suite].write(result.case, text)
        except UserError as error:
            return _not_written(result, str(error))
        return result

    def _finish_suite(self, plan: SuitePlan, results: dict[CheckId, Result]) -> None:
        store = self._stores[plan.name]
        if self._suites[plan.name].common.goldens is not GoldenLayout.COMPACT:
            remove_unused_defaults(store)
            return

        trees = {}
        for check_id, golden in self._pending.items():
            if check_id.suite == plan.name and isinstance(golden, CompactTree):
                trees[check_id.case] = golden.pickled
        if not trees:
            return

        packer = CompactPacker(store, trees)
        golden_checks = [CheckId(plan.name, case.name, GOLDEN_CHECK) for case in plan.cases]
        try:
            if all(check_id in results for check_id in golden_checks):
                packer.write_all()
            else:
                packer.write_some()
        except UserError as error:
            for case in trees:
                check_id = CheckId(plan.name, case, GOLDEN_CHECK)
                results[check_id] = _not_written(results[check_id], str(error))


def _not_written(result: Result, reason: str) -> Result:
    return replace(result, status=Status.ERROR, message=reason, differences=(), accepted=())
