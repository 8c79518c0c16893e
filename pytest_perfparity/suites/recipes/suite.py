"""A recipes suite: its cases, and how each side of a case is built."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import Problem
from pytest_perfparity.core.wording import closest_match
from pytest_perfparity.engine.project import Project, is_builtin_hook
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.engine.suite import Suite, Verdict
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.suites.recipes.case import RecipeCase
from pytest_perfparity.suites.recipes.config_copy import private_copy
from pytest_perfparity.suites.recipes.discovery import Builder, Discovery, located
from pytest_perfparity.suites.recipes.rule_runner import run_rule
from pytest_perfparity.suites.recipes.settings import RecipeSettings


class RecipeSuite(SnapshotSuite[RecipeSettings]):
    duplicate_name_hint = ", or name the cases in a `builders` hook in the place of `modules`"

    def __init__(self, settings: RecipeSettings, project: Project) -> None:
        super().__init__(settings, project)
        self._builders: dict[str, Callable[..., Any]] = {}
        self._built: tuple[str, Any] | None = None

    def find_cases(self, earlier: Mapping[str, Suite[SuiteSettings]]) -> None:
        discovery = Discovery(self.settings, self.project, self.is_excluded)
        self._add(discovery.builders())
        self.errors += discovery.errors
        self.name_errors += discovery.name_errors
        self.unimported += discovery.unimported
        if self.settings.builders:
            self._add(self._listed_builders(self.settings.builders))
        if self.settings.legacy_names:
            self._find_dropped(self.settings.legacy_names)

    def _add(self, builders: Iterable[Builder]) -> None:
        for builder in builders:
            if (
                self._builders.get(builder.name) != builder.build
            ):  # `builders` may list what `modules` found
                self._builders[builder.name] = builder.build
                fields = self.parse_name(builder.name, f"{builder.file}:{builder.line}")
                self.add_case(builder.name, fields, builder.file, builder.line)

    def _listed_builders(self, hook: str) -> list[Builder]:
        with self.project.wrap_user_errors(f"the builders hook {hook}"):
            listed = self.project.hook(hook)()
        if not isinstance(listed, Mapping):
            raise UserError(
                f"the builders hook {hook} must return {{name: builder}}, not a {type(listed).__name__}"
            )
        for name, build in listed.items():
            if not isinstance(name, str) or not callable(build):
                raise UserError(
                    f"the builders hook {hook} must map names to functions that return a config, "
                    f"and maps {name!r} to a {type(build).__name__}; wrap it in a lambda"
                )
        return [
            located(name, build, self.project)
            for name, build in listed.items()
            if not self.is_excluded(name)
        ]

    def _find_dropped(self, hook: str) -> None:
        with self.project.wrap_user_errors(f"the legacy_names hook {hook}"):
            listed = self.project.hook(hook)()
            names = (
                list(listed) if isinstance(listed, Iterable) and not isinstance(listed, str) else []
            )
        if not names or not all(isinstance(name, str) for name in names):
            raise UserError(
                f"the legacy_names hook {hook} must return the old recipes' names, as a list of strings"
            )
        unclaimed = self.cases.keys() - set(names)
        for name in dict.fromkeys(names):
            if name not in self.cases and not self.is_excluded(name):
                renamed = closest_match(name, sorted(unclaimed), cutoff=0.9)
                fix = (
                    f"was it renamed to {renamed}?"
                    if renamed
                    else "port it, or list it in `exclude`"
                )
                self.problems.append(
                    Problem("dropped", f"{self.name}: the legacy recipe {name} has no case; {fix}")
                )

    def no_cases_hint(self) -> str:
        if not self.settings.modules:
            return f"{self.settings.builders} returned no builder"
        return f"no public function in {', '.join(self.settings.modules)} matches {self.settings.match}"

    def configured_checks(self) -> list[str]:
        return [*(["legacy"] if self.settings.legacy else []), *self.settings.rules]

    def checks_of(self, case: str) -> list[str]:
        return [*self.comparisons(bool(self.settings.legacy)), *self.settings.rules]

    def run(self, case: str, check: str) -> Verdict:
        if check in self.settings.rules:
            return self._check_rule(case, self.settings.rules[check])
        return self.check_golden(case) if check == "golden" else self.check_legacy(case)

    def _check_rule(self, case: str, hook: str) -> Verdict:
        with suppress(UserError):  # the golden check reports a config that cannot be captured
            self.new_snapshot(
                case
            )  # it finds the config's secrets, which the rule's words must not show
        with self.project.isolated():
            config = (
                self._shared_config(case) if is_builtin_hook(hook) else self.private_config(case)
            )  # ours only read
            return run_rule(self.project.hook(hook), config, self._case(case))

    def private_config(self, case: str) -> Any:
        """The case's config, for a hook that may change it."""
        return private_copy(self._shared_config(case))

    def _shared_config(self, case: str) -> Any:
        if self._built is None or self._built[0] != case:
            self._built = case, self.new_value(case)
        return self._built[1]

    def new_value(self, case: str) -> Any:
        if self.settings.new:
            return self.project.hook(self.settings.new)(self._case(case))
        return self._builders[case]()

    def legacy_value(self, case: str) -> Any:
        return self.project.hook(self.settings.legacy or "")(self._case(case))

    def _case(self, name: str) -> RecipeCase:
        def build(*args: Any, **kwargs: Any) -> Any:
            return private_copy(self._builders[name](*args, **kwargs))

        return RecipeCase(name, dict(self.cases[name].fields), build)
