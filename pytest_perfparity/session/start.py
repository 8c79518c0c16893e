"""From pytest's command line to the plugins that run the gate."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

import pytest

from pytest_perfparity.errors import UserError
from pytest_perfparity.gate.project import Options, Project
from pytest_perfparity.report.files import check_report_path
from pytest_perfparity.report.model import Report
from pytest_perfparity.session.collection import Collection
from pytest_perfparity.session.summary import Summary
from pytest_perfparity.session.tally import Tally
from pytest_perfparity.settings.load import OWN_FILE, find_settings, load_settings


def start(config: pytest.Config, required: bool, update: bool) -> None:
    try:
        if file := _settings_file(config):
            _register(config, Project(load_settings(file), Options(update=update)))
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
    named = [_absolute(here, argument.partition("::")[0]) for argument in config.args if ".toml::" in argument]
    return find_settings([*(file.parent for file in named), here, config.rootpath])


def _register(config: pytest.Config, project: Project) -> None:
    file = project.settings.file
    base = config.rootpath if file.is_relative_to(config.rootpath) else config.invocation_params.dir
    node_id = Path(os.path.relpath(file, base)).as_posix()
    collection = Collection(config, project, node_id, _take_selection(config, file))
    config.pluginmanager.register(collection, "perfparity-collection")
    additions: list[Callable[[Report], None]] = []
    if ref := config.option.perfparity_legacy_ref:
        from pytest_perfparity.session.legacy_ref import LegacyRef

        legacy_ref = LegacyRef(config, project, ref)
        config.pluginmanager.register(legacy_ref, "perfparity-legacy-ref")
        additions.append(legacy_ref.add_to)
    if hasattr(config, "workerinput"):
        return  # an xdist worker only runs checks; the controller counts, writes and reports

    report_paths = [_absolute(config.invocation_params.dir, path) for path in config.option.perfparity_report]
    for path in report_paths:
        check_report_path(path)
    command = "pytest --perfparity-only"
    if given := config.option.perfparity_settings:
        command += f" --perfparity-settings={shlex.quote(given)}"
    if ref:
        command += f" --perfparity-legacy-ref={shlex.quote(ref)}"
    tally = Tally(project, collection, report_paths, command, additions)
    config.pluginmanager.register(tally, "perfparity-tally")
    config.pluginmanager.register(Summary(tally, node_id), "perfparity-summary")


def _take_selection(config: pytest.Config, file: Path) -> list[str]:
    """Take the gate's node ids out of pytest's arguments. The gate adds its own node to the session.

    Left to pytest, the settings file could be dropped by `--ignore` or `norecursedirs` without a word.
    """
    selection, others = [], []
    for argument in config.args:
        path, _, below = argument.partition("::")
        if file in (_absolute(config.invocation_params.dir, path), _absolute(config.rootpath, path)):
            selection.append(below)
        else:
            others.append(argument)
    config.args = [] if config.option.perfparity_only else others
    return [] if "" in selection else selection


def _absolute(base: Path, path: str) -> Path:
    return Path(os.path.normpath(base / path))
