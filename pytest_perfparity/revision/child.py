"""The subprocess: it builds the new side of every case from an old revision's code, under today's settings."""

import pickle
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pytest_perfparity.core.errors import UserError, format_exception
from pytest_perfparity.engine.project import MissingModule, Options, Project
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.engine.skips import skip_reason
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.goldens.store import case_name_of
from pytest_perfparity.revision.builds import Builds, Request, SuiteBuilds
from pytest_perfparity.revision.imports import ImportRedirect
from pytest_perfparity.suites.recipes.settings import RecipeSettings
from pytest_perfparity.suites.registry import find_suites
from pytest_perfparity.suites.settings_file import load_settings


def main(request_file: str, answer_file: str) -> None:
    Path(answer_file).write_bytes(
        pickle.dumps(build_all(pickle.loads(Path(request_file).read_bytes())))
    )


def build_all(request: Request) -> Builds:
    todays = load_settings(request.settings_file)
    suites = tuple(filter(None, (suite.new_side() for suite in todays.suites)))
    hooks = [*filter(None, [todays.setup]), *(hook for suite in suites for hook in suite.hooks())]
    redirect = ImportRedirect(
        request.today,
        request.then,
        todays.root.resolve(),
        {hook.partition(":")[0] for hook in hooks},
    )
    redirect.install([*map(str, todays.pythonpath), *request.search_path])
    root = request.then / todays.root.resolve().relative_to(request.today)
    root.mkdir(parents=True, exist_ok=True)
    settings = replace(
        todays,
        file=root / todays.file.name,
        golden=redirect.moved(todays.golden),
        pythonpath=(),
        suites=suites,
    )

    builds, project = Builds(), Project(settings, Options())
    try:
        project.open()
        project.settings = _without_absent_modules(settings, project, redirect, request.then)
        for name, suite in find_suites(project).items():
            assert isinstance(suite, SnapshotSuite)
            builds.suites[name] = _build_suite(suite, request)
        project.close()
    except UserError as error:
        builds.fault = str(error)
    redirect.note_changed_data()
    if any(suite.snapshots for suite in builds.suites.values()):
        redirect.note_if_all_borrowed(settings.golden)
    builds.fault = redirect.faults[0] if redirect.faults else builds.fault
    builds.borrowed = sorted(redirect.borrowed)
    return builds


def _without_absent_modules(
    settings: Settings, project: Project, redirect: ImportRedirect, then: Path
) -> Settings:
    """A module that did not exist yet holds only new cases. One from outside the repository has no history."""

    def existed(name: str) -> bool:
        with suppress(BaseException):  # discovery meets any other failure again, and reports it
            try:
                module = project.import_module(name)
            except MissingModule:
                return False
            places = getattr(module, "__path__", None) or [module.__file__]
            if name not in redirect.borrowed and not any(
                Path(place).is_relative_to(then) for place in places
            ):
                redirect.faults.append(
                    f"{name} is not in this repository, so it would be compared with itself"
                )
        return name not in redirect.borrowed

    return replace(
        settings,
        suites=tuple(
            replace(suite, modules=tuple(filter(existed, suite.modules)))
            if isinstance(suite, RecipeSettings)
            else suite
            for suite in settings.suites
        ),
    )


def _build_suite(suite: SnapshotSuite[SuiteSettings], request: Request) -> SuiteBuilds:
    builds = SuiteBuilds(list(suite.cases), blind_spot="; ".join(suite.errors))
    builds.lost = {case_name_of(name) for name in suite.store.others_than(builds.cases)}
    for case in suite.cases:
        if request.wanted is not None and (suite.name, case) not in request.wanted:
            continue
        try:
            builds.add(case, suite.new_snapshot(case))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if (reason := skip_reason(error, suite.skips, case)) is not None:
                builds.skips[case] = reason
            else:
                builds.errors[case] = suite.project.secrets.scrub(format_exception(error))
    return builds


if __name__ == "__main__":
    main(*sys.argv[1:])
