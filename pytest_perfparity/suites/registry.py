"""The kinds of suite that the settings can hold. To add one, list it here."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import AnySuite, Suite
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.suites.flops.settings import FlopSettings
from pytest_perfparity.suites.flops.suite import FlopSuite
from pytest_perfparity.suites.recipes.settings import RecipeSettings
from pytest_perfparity.suites.recipes.suite import RecipeSuite
from pytest_perfparity.suites.runs.settings import RunSettings
from pytest_perfparity.suites.runs.suite import RunSuite

#: Suites are read and found in this order, so a later kind may refer to an earlier one.
SUITE_TYPES: Mapping[type[SuiteSettings], type[Suite[Any]]] = MappingProxyType(
    {
        RecipeSettings: RecipeSuite,
        FlopSettings: FlopSuite,
        RunSettings: RunSuite,
    }
)


def open_project(project: Project) -> None:
    project.open(_set_up_machine)


def _set_up_machine(project: Project) -> None:
    for settings in project.settings.suites:
        SUITE_TYPES[type(settings)].set_up_machine(settings, project)


def find_suites(project: Project, suite_settings: Iterable[SuiteSettings]) -> dict[str, AnySuite]:
    """Find the cases of these suites in an opened project. Each suite keeps its own errors."""
    suites: dict[str, AnySuite] = {}
    for settings in suite_settings:
        suite_type = SUITE_TYPES[type(settings)]
        suites[settings.name] = suite_type.find(settings, project, suites)
    return suites
