"""The subprocess that builds each case from an old revision's code, with today's settings."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

from pytest_perfparity.core.errors import UserError, format_exception
from pytest_perfparity.engine.options import UpdateOptions
from pytest_perfparity.engine.project import MissingModule, Project
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.engine.skips import skip_reason
from pytest_perfparity.engine.snapshot_suite import SnapshotSuite
from pytest_perfparity.engine.suite_settings import SuiteSettings, hook_module
from pytest_perfparity.goldens.store import case_name_of
from pytest_perfparity.revision.builds import BuildRequest, RevisionBuilds, SuiteBuilds
from pytest_perfparity.revision.imports import ImportRedirect
from pytest_perfparity.suites.registry import find_suites
from pytest_perfparity.suites.settings_file import load_settings


def main(request_file: str, answer_file: str) -> None:
    request = pickle.loads(Path(request_file).read_bytes())
    builds = build_revision(request)
    Path(answer_file).write_bytes(pickle.dumps(builds))


def build_revision(request: BuildRequest) -> RevisionBuilds:
    settings = _without_legacy_side(load_settings(request.settings_file))
    root = settings.root.resolve()
    redirect = ImportRedirect(request.worktree, request.old_checkout, root, _hook_modules(settings))
    redirect.install([*map(str, settings.pythonpath), *request.import_path])

    old_root = request.old_checkout / root.relative_to(request.worktree)
    old_root.mkdir(parents=True, exist_ok=True)
    old_settings = replace(
        settings,
        file=old_root / settings.file.name,
        golden=redirect.moved(settings.golden),
        pythonpath=(),  # The redirect has already put these folders on the import path.
    )
    builder = _RevisionBuilder(Project(old_settings, UpdateOptions()), redirect, request)
    return builder.build()


def _without_legacy_side(settings: Settings) -> Settings:
    suites = []
    for suite in settings.suites:
        reduced = suite.for_old_revision()
        if reduced:
            suites.append(reduced)
    return replace(settings, suites=tuple(suites))


def _hook_modules(settings: Settings) -> set[str]:
    modules = set()
    if settings.setup:
        modules.add(hook_module(settings.setup))
    for suite in settings.suites:
        modules.update(map(hook_module, suite.hooks()))
    return modules


class _RevisionBuilder:
    def __init__(self, project: Project, redirect: ImportRedirect, request: BuildRequest) -> None:
        self._project = project
        self._redirect = redirect
        self._request = request

    def build(self) -> RevisionBuilds:
        suite_builds = {}
        error = ""
        try:
            self._project.open()
            for name, suite in find_suites(self._project, self._existing_suites()).items():
                assert isinstance(suite, SnapshotSuite), "others have no old revision"
                suite_builds[name] = self._build_suite(suite)
            self._project.close()
        except UserError as failure:
            error = str(failure)

        self._redirect.note_changed_data()
        if any(builds.snapshots for builds in suite_builds.values()):
            self._redirect.note_if_all_borrowed(self._project.settings.golden)
        if self._redirect.faults:
            error = self._redirect.faults[0]
        return RevisionBuilds(
            label=self._request.label,
            suites=suite_builds,
            borrowed_modules=sorted(self._redirect.borrowed),
            error=error,
        )

    def _existing_suites(self) -> list[SuiteSettings]:
        """Leave out the modules that did not exist yet. All their cases are new."""
        return [suite.keep_modules(self._module_existed) for suite in self._project.settings.suites]

    def _module_existed(self, name: str) -> bool:
        try:
            module = self._project.import_module(name)
        except MissingModule:
            return False
        except BaseException:  # Discovery meets this failure again, and reports it.
            return name not in self._redirect.borrowed
        if name in self._redirect.borrowed:
            return False

        places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
        if not any(Path(place).is_relative_to(self._request.old_checkout) for place in places):
            self._redirect.faults.append(
                f"{name} is not in this repository, so it would be compared with itself"
            )
        return True

    def _build_suite(self, suite: SnapshotSuite[SuiteSettings]) -> SuiteBuilds:
        cases = list(suite.cases)
        builds = SuiteBuilds(
            cases=cases,
            discovery_error="; ".join(suite.found.errors),
            not_found=set(map(case_name_of, suite.store.others_than(cases))),
        )
        wanted = self._request.wanted
        for case in cases:
            if wanted is None or (suite.name, case) in wanted:
                self._build_case(suite, case, builds)
        return builds

    def _build_case(
        self, suite: SnapshotSuite[SuiteSettings], case: str, builds: SuiteBuilds
    ) -> None:
        try:
            builds.add(case, suite.new_snapshot(case))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reason = skip_reason(error, suite.skip_entries, case)
            if reason is None:
                builds.errors[case] = self._project.secrets.scrub(format_exception(error))
            else:
                builds.skips[case] = reason


if __name__ == "__main__":
    main(*sys.argv[1:])
