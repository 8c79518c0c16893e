"""The plugin in each process that runs tests. It opens the project, and adds the checks."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from types import ModuleType
from warnings import WarningMessage

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import CheckId, Problem, ProblemKind, Status
from pytest_perfparity.core.wording import closest_match, comma_list, pluralize
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.runner import CheckOutput, skip_check
from pytest_perfparity.engine.suite import AnySuite
from pytest_perfparity.session import transport
from pytest_perfparity.session.compat import discarding_output, is_xdist_worker, worker_output
from pytest_perfparity.session.nodes import MARKER, CheckItem, SettingsNode
from pytest_perfparity.session.selection import Deselections, inherited_deselections
from pytest_perfparity.session.transport import CollectionResult
from pytest_perfparity.snapshot.stubs import stubbed_modules
from pytest_perfparity.suites.collection_errors import BRIEF_LIMIT, summarize_errors
from pytest_perfparity.suites.registry import find_suites, open_project

_LONGEST_OUTPUT = 4000


@dataclass(frozen=True)
class _Collected:
    result: CollectionResult
    suites: dict[str, AnySuite] = field(default_factory=dict)
    #: The reasons why no check can run.
    errors: list[str] = field(default_factory=list)


class WorkerPlugin:
    """Collects and runs the checks. Without pytest-xdist it shares the controller's process."""

    def __init__(
        self,
        config: pytest.Config,
        project: Project,
        node_id: str,
        selection: list[str],
        adds_checks: bool = True,
    ) -> None:
        """`selection` holds the node ids on the command line, without the settings file's part."""
        self._config = config
        self._project = project
        self._node_id = node_id
        self._selection = selection
        self._adds_checks = adds_checks
        self._collected: _Collected | None = None
        self._teardown_problems: list[Problem] = []
        self._deselections = Deselections()
        self._inapplicable: set[CheckId] = set()
        config.addinivalue_line("markers", f"{MARKER}: a check of the perfparity gate")

    def collection_result(self) -> CollectionResult | None:
        """Return None in a process that has not collected, such as the xdist controller."""
        if self._collected is None:
            return None
        result = self._collected.result
        return CollectionResult(
            suites=[plan.without(self._inapplicable) for plan in result.suites],
            problems=result.problems + self._deselections.problems + self._teardown_problems,
            notes=self._deselections.notes + self._project.isolator.notes(),
        )

    def suite_with_case(self, name: str, case: str) -> AnySuite:
        assert self._collected, "it is called after collection"
        if self._collected.errors:
            raise UserError(self._collected.errors[0])
        suite = self._collected.suites[name]
        if case not in suite.cases:
            raise UserError(f"no case is called {case}")
        return suite

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        if not isinstance(collector, pytest.Session):
            return (yield)
        # This comes first, so that `env` and `setup` apply before any test module is imported.
        if self._collected is None:
            self._collected = self._collect()
        check_ids = self._select(self._collected) if self._adds_checks else []

        report = yield
        node = SettingsNode.from_parent(
            collector,
            path=self._project.settings.file,
            nodeid=self._node_id,
            suites=self._collected.suites,
            check_ids=check_ids,
            errors=self._collected.errors,
        )
        node.add_marker(MARKER)
        report.result.append(node)
        return report

    def _collect(self) -> _Collected:
        try:
            open_project(self._project)
            suites = find_suites(self._project, self._project.settings.suites)
        except UserError as error:
            return self._failed_collection([str(error)], case_names=set())

        errors = []
        problems = []
        case_names: set[str] = set()
        for suite in suites.values():
            case_names.update(suite.cases)
            errors.extend(suite.collection_errors())
            problems.extend(suite.found.problems)
        if errors:
            return self._failed_collection(errors, case_names)
        plans = [suite.plan() for suite in suites.values()]
        return _Collected(CollectionResult(plans, problems), suites)

    def _failed_collection(self, errors: list[str], case_names: set[str]) -> _Collected:
        setup = self._project.settings.setup
        messages = summarize_errors(
            self._project,
            errors,
            where_to_stub=f"in {setup}" if setup else "in a `setup` hook",
            case_names=case_names,
            limit=None if self._config.get_verbosity() >= 2 else BRIEF_LIMIT,
        )
        problems = [Problem(ProblemKind.COLLECTION, message) for message in messages]
        return _Collected(CollectionResult(problems=problems), errors=messages)

    def _select(self, collected: _Collected) -> list[CheckId]:
        """Return the checks that the command line names, or all if it names none."""
        check_ids = collected.result.check_ids()
        if not self._selection or collected.errors:
            return check_ids

        selected = []
        known_names: set[str] = set()
        for check_id in check_ids:
            names = _selecting_names(check_id)
            known_names.update(names)
            if not names.isdisjoint(self._selection):
                selected.append(check_id)
        for name in self._selection:
            if name not in known_names:
                hint = f"did you mean {closest_match(name, known_names)}?"
                raise pytest.UsageError(f"perfparity: not found: {self._node_id}::{name}; {hint}")
        return selected

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        checks = [item for item in items if isinstance(item, CheckItem)]
        self._deselections = inherited_deselections(self._config, checks)
        yield
        # This comes after all selection, so that only the selected cases are built.
        with discarding_output(self._config):
            items[:] = [item for item in _grouped_by_case(items) if self._applies(item)]
        self._project.isolator.expect_outside_changes()  # Other collection hooks follow.

    def _applies(self, item: pytest.Item) -> bool:
        if not isinstance(item, CheckItem):
            return True
        check = item.suite.checks[item.check_id.check]
        if not check.builds_to_apply or check.applies(item.check_id.case):
            return True
        self._inapplicable.add(item.check_id)
        return False

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        ordinary_tests = [item for item in session.items if not isinstance(item, CheckItem)]
        stubs = stubbed_modules()
        if not ordinary_tests or not stubs:
            return
        warning = pytest.PytestWarning(
            f"perfparity: the stubs for {comma_list(stubs)} also hold for "
            f"{pluralize(len(ordinary_tests), 'ordinary test')} in this run; "
            "run the gate separately, with --perfparity-only"
        )
        self._config.issue_config_time_warning(warning, stacklevel=2)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._has_user_plugins or not isinstance(item, CheckItem):
            self._project.isolator.expect_outside_changes()

    @cached_property
    def _has_user_plugins(self) -> bool:
        """Whether there is a conftest or plugin of the user's, whose code may run at any time."""
        for plugin in self._config.pluginmanager.get_plugins():
            module = plugin.__name__ if isinstance(plugin, ModuleType) else type(plugin).__module__
            if self._project.isolator.is_user_module(module):
                return True
        return False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, CheckItem):
            return report
        output = item.take_output()
        if output is None and report.skipped:
            # A mark or another plugin skipped the check before it ran.
            check_id = item.check_id
            output = skip_check(item.suite, check_id.case, check_id.check, _skip_reason(report))
        scrub = self._project.secrets.scrub
        report.sections = [(title, scrub(text)) for title, text in report.sections]
        if output is not None:
            transport.attach(report, self._with_clues(output, report))
        return report

    def _with_clues(self, output: CheckOutput, report: pytest.TestReport) -> CheckOutput:
        """Add to an error what may explain it: the code's output, and the state that was reset."""
        if output.result.status is not Status.ERROR:
            return output
        printed = "".join(text.rstrip("\n") + "\n" for text in dict(report.sections).values())
        result = replace(
            output.result,
            output=printed[-_LONGEST_OUTPUT:].rstrip(),
            notes=(*output.result.notes, *self._project.isolator.notes_on_failure()),
        )
        return replace(output, result=result)

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: WarningMessage, nodeid: str) -> None:
        """Hide secrets in the warnings that imports and builders raise."""
        file_id = nodeid.partition("::")[0]
        if file_id not in ("", self._node_id):
            return
        text = str(warning_message.message)
        scrubbed = self._project.secrets.scrub(text)
        if scrubbed != text:
            warning_message.message = scrubbed

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        try:
            self._project.close()
        except UserError as error:
            self._teardown_problems.append(Problem(ProblemKind.TEARDOWN, str(error)))
        result = self.collection_result()
        if result and is_xdist_worker(self._config):
            worker_output(self._config)[transport.KEY] = result.dumps()


def _grouped_by_case(items: list[pytest.Item]) -> list[pytest.Item]:
    """A case's checks share one build only if they run together, and a plugin may shuffle them."""
    groups: dict[object, list[pytest.Item]] = {}
    for position, item in enumerate(items):
        key: object = position
        if isinstance(item, CheckItem):
            key = (item.check_id.suite, item.check_id.case)
        groups.setdefault(key, []).append(item)
    return list(chain.from_iterable(groups.values()))


def _selecting_names(check_id: CheckId) -> set[str]:
    """Return the node ids that select this check: its suite's, its case's and its own."""
    case_id = f"{check_id.suite}::{check_id.case}"
    return {check_id.suite, case_id, f"{case_id}::{check_id.check}"}


def _skip_reason(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        _file, _line, reason = report.longrepr
        return reason
    return "marked as an expected failure"
