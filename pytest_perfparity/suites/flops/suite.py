"""A flops suite: its cases, from FLOP configs or from recipes, and their checks."""

from collections.abc import Mapping
from functools import partial

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.results import Status
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.engine.suite import Suite, Verdict
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.suites.flops.calculator import Calculator, FlopContext, Outputs
from pytest_perfparity.suites.flops.case import FlopCase
from pytest_perfparity.suites.flops.checks import CHECKS
from pytest_perfparity.suites.flops.configs import read_config
from pytest_perfparity.suites.flops.settings import FlopSettings
from pytest_perfparity.suites.recipes.suite import RecipeSuite
from pytest_perfparity.training.hf_config import Uncountable
from pytest_perfparity.training.workload import WORKLOAD_KEYS, Workload, read_model, read_workload


class FlopSuite(SnapshotSuite[FlopSettings]):
    # Two spellings of one formula round differently.
    default_tolerance = 1e-9

    def __init__(self, settings: FlopSettings, project: Project) -> None:
        super().__init__(settings, project)
        self._workloads: dict[str, Workload] = {}
        self._recipes: RecipeSuite | None = None

    def find_cases(self, earlier: Mapping[str, Suite[SuiteSettings]]) -> None:
        if isinstance(recipes := earlier.get(self.settings.from_recipes or ""), RecipeSuite):
            self._find_in_recipes(recipes)
        else:
            self._find_in_configs()

    def no_cases_hint(self) -> str:
        if self._recipes:
            return f"suite {self._recipes.name} gave it none"
        return f"no file matches {', '.join(self.settings.configs)}"

    def _find_in_recipes(self, recipes: RecipeSuite) -> None:
        self._recipes = recipes
        self.skips += recipes.skips  # a recipe that cannot be built there cannot be built here
        self.unimported += recipes.unimported
        self.errors += recipes.errors
        for name, recipe in recipes.cases.items():
            if not self.is_excluded(name):
                self.add_case(
                    name,
                    recipe.fields | self.parse_name(name, recipe.place),
                    recipe.file,
                    recipe.line,
                )

    def _find_in_configs(self) -> None:
        for glob in self.settings.configs:
            if not self.project.files((glob,)):
                self.errors.append(
                    f"suite {self.name} has no case from `configs`: no file matches {glob}"
                )
        for path in self.project.files(self.settings.configs):
            if self.is_excluded(path.stem):
                continue
            label = self.project.relative(path)
            fields = self.parse_name(path.stem, label)
            entries, errors = read_config(path, label)
            self.errors += errors
            for entry in entries:
                name = f"{path.stem}/{entry.name}"
                if not self.is_excluded(name):
                    self._workloads[name] = entry.workload
                    self.add_case(name, fields, label, entry.line)

    def configured_checks(self) -> list[str]:
        asked = {"legacy": self.settings.legacy, "reference": self.settings.convention}
        return [*(check for check, setting in asked.items() if setting), *self.settings.laws]

    def checks_of(self, case: str) -> list[str]:
        checks, configured = self.comparisons(bool(self.settings.legacy)), self.configured_checks()
        try:
            workload = self._workload(case)
        except KeyboardInterrupt:
            raise
        except BaseException:  # each check meets it again, and reports it as its own error or skip
            return list(dict.fromkeys(checks + configured))
        for name, check in CHECKS.items():
            if workload and check.applies(workload) and (name in configured or not check.opt_in):
                checks.append(name)
        return checks

    def run(self, case: str, check: str) -> Verdict:
        if check not in CHECKS:
            return self.check_golden(case) if check == "golden" else self.check_legacy(case)
        workload = self._workload(case)
        assert workload is not None, (
            "the settings allow these checks only where workloads are known"
        )
        calculator = Calculator(self.settings.new, self.project, partial(self._case, case))
        try:
            return CHECKS[check].run(
                FlopContext(calculator, workload, self.settings, self.project.settings.devices)
            )
        except Uncountable as reason:
            return Verdict(Status.SKIPPED, str(reason))

    def new_value(self, case: str) -> Outputs:
        return self._outputs(self.settings.new, case)

    def legacy_value(self, case: str) -> Outputs:
        return self._outputs(self.settings.legacy or "", case)

    def _outputs(self, hook: str, case: str) -> Outputs:
        return Calculator(hook, self.project, partial(self._case, case)).outputs(
            self._workload(case)
        )

    def _case(self, name: str, workload: Workload | None) -> FlopCase:
        build = partial(self._recipes.private_config, name) if self._recipes else None
        return FlopCase(name, self.cases[name].fields, workload, build)

    def _workload(self, name: str) -> Workload | None:
        if name not in self._workloads and self.settings.describe:
            with self.project.isolated():
                described = self.project.hook(self.settings.describe)(self._case(name, None))
            table = Table(described, f"what {self.settings.describe} returned")
            table.allow("model", *WORKLOAD_KEYS)
            self._workloads[name] = read_workload(table, read_model(table, self.project.root))
        return self._workloads.get(name)
