"""A recipes suite: its cases, its checks, and how each side of a case is built."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import Problem, ProblemKind
from pytest_perfparity.core.wording import closest_match
from pytest_perfparity.engine.case_collector import CaseCollector
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.engine.suite import AnySuite, Check, load_hooks
from pytest_perfparity.engine.suite_settings import is_builtin_hook
from pytest_perfparity.engine.verdict import Verdict
from pytest_perfparity.snapshot.config_copy import private_copy
from pytest_perfparity.suites.recipes.builders import Builder, call_builders_hook
from pytest_perfparity.suites.recipes.case import RecipeCase
from pytest_perfparity.suites.recipes.discovery import Discovery
from pytest_perfparity.suites.recipes.rule_runner import run_rule
from pytest_perfparity.suites.recipes.settings import RecipeSettings

_DUPLICATE_NAME_HINT = "rename one, or name the cases in a `builders` hook instead of `modules`"


class RecipeSuite(SnapshotSuite[RecipeSettings]):
    """Each case is a builder. It gets `golden`, `legacy` and one check for each rule."""

    def __init__(
        self,
        settings: RecipeSettings,
        project: Project,
        found: CaseCollector,
        builders: Mapping[str, Builder],
    ) -> None:
        super().__init__(settings, project, found)
        self._builders = builders
        project.isolator.watch((builder.build, name) for name, builder in builders.items())

    @classmethod
    def find(
        cls, settings: RecipeSettings, project: Project, earlier: Mapping[str, AnySuite]
    ) -> Self:
        found = CaseCollector(settings.common, _DUPLICATE_NAME_HINT)
        load_hooks(settings, project, found)
        builders: dict[str, Builder] = {}
        with found.catching_errors():
            for builder in Discovery(settings, project, found).find_builders():
                _add_case(builder, builders, found)
            if settings.builders:
                for builder in call_builders_hook(settings.builders, project):
                    if not found.is_excluded(builder.name):
                        _add_case(builder, builders, found)
            if settings.legacy_names:
                legacy_names = _call_legacy_names_hook(settings.legacy_names, project)
                _report_dropped(settings.name, legacy_names, found)
        return cls(settings, project, found, builders)

    def no_cases_hint(self) -> str:
        if not self.settings.modules:
            return f"{self.settings.builders} returned no builder"
        modules = ", ".join(self.settings.modules)
        return f"no public function in {modules} matches {self.settings.match}"

    def list_checks(self) -> list[Check]:
        checks = self.snapshot_checks(self.settings.legacy)
        for name, hook in self.settings.rules.items():
            checks.append(Check(name, partial(self._check_rule, hook), is_configured=True))
        return checks

    def new_value(self, case: str) -> Any:
        if self.settings.new:
            return self.project.hook(self.settings.new)(self._hook_case(case))
        return self._builders[case].build()

    def legacy_value(self, hook: str, case: str) -> Any:
        return self.project.hook(hook)(self._hook_case(case))

    def private_config(self, case: str) -> Any:
        """Return the case's config, for a hook that may change it."""
        return private_copy(self.new_build(case).value)

    def _check_rule(self, hook: str, case: str) -> Verdict:
        rule = self.project.hook(hook)
        config = self.new_build(case).value
        if is_builtin_hook(hook):  # Our own rules only read.
            with self.project.isolated():
                return run_rule(rule, config, self._hook_case(case))
        with self.project.isolated_state(case):
            return run_rule(rule, private_copy(config), self._hook_case(case))

    def _hook_case(self, name: str) -> RecipeCase:
        def build(*args: Any, **kwargs: Any) -> Any:
            return private_copy(self._builders[name].build(*args, **kwargs))

        return RecipeCase(name, dict(self.cases[name].fields), build)


def _add_case(builder: Builder, builders: dict[str, Builder], found: CaseCollector) -> None:
    known = builders.get(builder.name)
    if known and known.build == builder.build:
        return  # The `builders` hook may list a function that `modules` found too.
    builders[builder.name] = builder
    fields = found.parse_name(builder.name, builder.place)
    found.add(builder.name, fields, builder.file, builder.line)


def _call_legacy_names_hook(hook: str, project: Project) -> list[str]:
    subject = f"the legacy_names hook {hook}"
    names = []
    with project.wrap_user_errors(subject):
        listed = project.hook(hook)()
        if isinstance(listed, Iterable) and not isinstance(listed, str):
            names = list(listed)
    if not names or not all(isinstance(name, str) for name in names):
        raise UserError(f"{subject} must return the old recipes' names, as a list of strings")
    return names


def _report_dropped(suite: str, legacy_names: list[str], found: CaseCollector) -> None:
    """Report each recipe of the old code path that the new one lacks."""
    new_names = sorted(found.cases.keys() - set(legacy_names))
    for name in dict.fromkeys(legacy_names):
        if name in found.cases or found.is_excluded(name):
            continue
        hint = "port it, or list it in `exclude`"
        renamed = closest_match(name, new_names, cutoff=0.9)
        if renamed:
            hint = f"was it renamed to {renamed}?"
        message = f"{suite}: the legacy recipe {name} has no case; {hint}"
        found.problems.append(Problem(ProblemKind.DROPPED, message))
