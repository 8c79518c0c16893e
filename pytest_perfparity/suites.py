"""From settings to suites that have found their cases."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from pytest_perfparity.errors import UserError
from pytest_perfparity.flops.suite import FlopSuite
from pytest_perfparity.gate.project import Project
from pytest_perfparity.gate.suite import Suite
from pytest_perfparity.recipes.suite import RecipeSuite
from pytest_perfparity.runs.suite import RunSuite
from pytest_perfparity.settings.suite import SuiteSettings

GATES: Mapping[str, Callable[[Any, Project], Suite[SuiteSettings]]] = MappingProxyType(
    {"recipes": RecipeSuite, "flops": FlopSuite, "runs": RunSuite}
)


def find_suites(project: Project) -> dict[str, Suite[SuiteSettings]]:
    """Every suite of an opened project. What went wrong is in each suite's `errors`."""
    suites: dict[str, Suite[SuiteSettings]] = {}
    for settings in project.settings.suites:
        suite = GATES[settings.kind](settings, project)
        suite.load_hooks()
        try:
            suite.find_cases(suites)
        except UserError as error:
            suite.errors.append(str(error))
        suites[suite.name] = suite
    return suites
