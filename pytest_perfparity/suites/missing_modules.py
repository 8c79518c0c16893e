"""Finds all the modules that the user's code lacks, so that one run can list them.

An import stops at the first missing module. So it is tried again with that one stubbed, and so on.
This happens in a subprocess, which takes the stubs and the half-imported modules with it.
"""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.core.child_process import ChildFailed, call_in_child
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.engine.failures import Failure
from pytest_perfparity.engine.options import UpdateOptions
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.snapshot.stubs import stub_modules, stubbed_modules
from pytest_perfparity.suites.registry import find_suites, open_project

_MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class MissingModules:
    #: The line that first imports each module, if it is known, in the order of the imports.
    places: dict[str, str | None]
    #: What still went wrong once all of them were stubbed. It may hide more modules.
    obstacle: str | None = None


@dataclass(frozen=True)
class _Request:
    settings: Settings
    import_path: list[str]
    stubs: list[str]


def find_missing_modules(project: Project) -> MissingModules:
    """Return the modules that the project's failures name, and those that they hide."""
    places = _places_of(project.failures)
    request = _Request(project.settings, list(sys.path), [*stubbed_modules(), *places])
    try:
        further = call_in_child(_search, request, cwd=project.root, environment=os.environ)
    except ChildFailed as crash:
        return MissingModules(places, obstacle=str(crash))

    for name, place in further.places.items():
        # The subprocess loads no conftest, so it lacks any module that one has supplied.
        if sys.modules.get(name) is None:
            places[name] = place
    return MissingModules(places, further.obstacle)


def _places_of(failures: list[Failure]) -> dict[str, str | None]:
    places: dict[str, str | None] = {}
    for failure in failures:
        if failure.missing_module:
            places.setdefault(failure.missing_module, failure.place)
    return places


def _search(request: _Request, scratch: Path) -> MissingModules:
    sys.path[:] = request.import_path
    found: dict[str, str | None] = {}
    for _ in range(_MOST_ATTEMPTS):
        stubs = [*request.stubs, *found]
        failures = _import_with_stubs(request.settings, stubs)
        if not failures:
            return MissingModules(found)
        new = {name: place for name, place in _places_of(failures).items() if name not in stubs}
        if not new:
            return MissingModules(found, obstacle=failures[0].message)
        found.update(new)
        _unload_orphans()
    return MissingModules(found, obstacle=f"the search gave up after {_MOST_ATTEMPTS} attempts")


def _import_with_stubs(settings: Settings, stubs: list[str]) -> list[Failure]:
    project = Project(settings, UpdateOptions())
    stub_modules(*stubs)
    with suppress(UserError):  # The project remembers what caused it.
        try:
            open_project(project)
            find_suites(project, settings.suites)
        finally:
            project.close()
    return project.failures


def _unload_orphans() -> None:
    """A package that failed leaves submodules behind, which its next import would not bind."""
    for name in sorted(sys.modules):
        package = name.rpartition(".")[0]
        if package and package not in sys.modules:
            del sys.modules[name]
