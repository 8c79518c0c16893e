"""From pytest's command line to the plugins that run the gate."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from pytest_perfparity.core.config_paths import parse_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.results import Problem
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.engine.project import Options, Project
from pytest_perfparity.engine.runner import without_secrets
from pytest_perfparity.goldens.history import GoldenHistory
from pytest_perfparity.report.files import check_report_path
from pytest_perfparity.report.model import Report
from pytest_perfparity.session.controller import ControllerPlugin
from pytest_perfparity.session.legacy_ref import LegacyRef
from pytest_perfparity.session.summary import Summary
from pytest_perfparity.session.worker import WorkerPlugin
from pytest_perfparity.suites.runs.metrics import summarize_baseline
from pytest_perfparity.suites.runs.settings import RunSettings
from pytest_perfparity.suites.settings_file import OWN_FILE, find_settings, load_settings


def start(config: pytest.Config, required: bool, update: bool) -> None:
    try:
        if file := _settings_file(config):
            _register(config, Project(load_settings(file), _options(config, update)))
        elif required:
            raise UserError(
                f"no settings: found neither {OWN_FILE} nor [tool.perfparity] in a pyproject.toml, here or above; "
                "write them with `perfparity init MODULE`, or pass --perfparity-settings=FILE"
            )
    except UserError as error:
        raise pytest.UsageError(f"perfparity: {error}") from None


def _settings_file(config: pytest.Config) -> Path | None:
    here = config.invocation_params.dir
    if given := config.option.perfparity_settings:
        return _absolute(here, given)
    named = [
        _absolute(here, argument.partition("::")[0])
        for argument in config.args
        if ".toml::" in argument
    ]
    return find_settings([*(file.parent for file in named), here, config.rootpath])


def _options(config: pytest.Config, update: bool) -> Options:
    for flag in ("--perfparity-base", "--perfparity-legacy-ref", "--perfparity-settings"):
        if config.getoption(flag) == "":  # as from a CI variable that is not set
            raise UserError(f"{flag} is empty; give it a value, or leave it out")
    accept = tuple(config.option.perfparity_accept)
    if accept and not update:
        raise UserError("--perfparity-accept says what an update takes; add --update-golden")
    for glob in accept:
        parse_path(glob)
    return Options(update, accept)


def _register(config: pytest.Config, project: Project) -> None:
    file, here = project.settings.file, config.invocation_params.dir
    node_id = Path(
        os.path.relpath(file, config.rootpath if file.is_relative_to(config.rootpath) else here)
    ).as_posix()
    collection = WorkerPlugin(config, project, node_id, _take_selection(config, file))
    config.pluginmanager.register(collection, "perfparity-collection")
    additions: list[Callable[[Report], None]] = []
    if ref := config.option.perfparity_legacy_ref:
        legacy_ref = LegacyRef(config, project, ref)
        config.pluginmanager.register(legacy_ref, "perfparity-legacy-ref")
        additions.append(legacy_ref.add_to)
    if hasattr(config, "workerinput"):
        return  # an xdist worker only runs checks; the controller counts, writes and reports

    if base := config.option.perfparity_base:
        additions.append(
            partial(
                _add_history,
                GoldenHistory(project.settings.golden, project.root, base),
                project.secrets,
            )
        )
    report_paths = [_absolute(here, path) for path in config.option.perfparity_report]
    for path in report_paths:
        check_report_path(path)
    tally = ControllerPlugin(project, collection, report_paths, _command(config), additions)
    config.pluginmanager.register(tally, "perfparity-tally")
    config.pluginmanager.register(Summary(tally, node_id), "perfparity-summary")


def _add_history(history: GoldenHistory, secrets: Secrets, report: Report) -> None:
    summaries = {
        suite.name: summarize_baseline
        for suite in report.suites
        if suite.kind.name == RunSettings.kind
    }
    try:
        changes, report.base = history.changes(summaries), history.label
        report.golden_changes = [
            replace(c, differences=without_secrets(c.differences, secrets)) for c in changes
        ]
    except UserError as error:
        report.problems.append(Problem("base", str(error)))


def _command(config: pytest.Config) -> str:
    """The command that runs the same gate again."""
    values = {
        flag: config.getoption(flag)
        for flag in ("--perfparity-settings", "--perfparity-legacy-ref")
    }
    return shlex.join(
        [
            "pytest",
            "--perfparity-only",
            *(f"{flag}={value}" for flag, value in values.items() if value),
        ]
    )


def _take_selection(config: pytest.Config, file: Path) -> list[str]:
    """Take the gate's node ids out of pytest's arguments. The gate adds its own node to the session.

    Left to pytest, the settings file could be dropped by `--ignore` or `norecursedirs` without a word.
    """
    selection, others = [], []
    for argument in config.args:
        path, _, below = argument.partition("::")
        if file in (
            _absolute(config.invocation_params.dir, path),
            _absolute(config.rootpath, path),
        ):
            selection.append(below)
        else:
            others.append(argument)
    config.args = [] if config.option.perfparity_only else others
    return [] if "" in selection else selection


def _absolute(base: Path, path: str) -> Path:
    return Path(os.path.normpath(base / path))
