"""From settings to suites that have found their cases."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import Suite
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.suites.flops.suite import FlopSuite
from pytest_perfparity.suites.recipes.suite import RecipeSuite
from pytest_perfparity.suites.runs.suite import RunSuite

SUITE_TYPES: Mapping[str, Callable[[Any, Project], Suite[SuiteSettings]]] = MappingProxyType(
    {"recipes": RecipeSuite, "flops": FlopSuite, "runs": RunSuite}
)


def find_suites(project: Project) -> dict[str, Suite[SuiteSettings]]:
    """Every suite of an opened project. What went wrong is in each suite's `errors`."""
    suites: dict[str, Suite[SuiteSettings]] = {}
    for settings in project.settings.suites:
        suite = SUITE_TYPES[settings.kind](settings, project)
        suite.load_hooks()
        try:
            suite.find_cases(suites)
        except UserError as error:
            suite.errors.append(str(error))
        suites[suite.name] = suite
    return suites
