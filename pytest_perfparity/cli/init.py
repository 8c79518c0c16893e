"""Write a perfparity.toml for the modules that hold your recipes.

It imports them to see what is there, and builds nothing.
"""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_perfparity.cli.locate_module import LocatedModule, locate_module
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.writing import write_atomically
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.engine.suite_settings import hook_module
from pytest_perfparity.suites.recipes.settings import DEFAULT_MATCH

_MOST_NAMES_SHOWN = 5
_TEMPLATE = """\
# Settings for `pytest --perfparity`.
# Paths are relative to this file, and a hook is written "module:function".

pythonpath = {pythonpath}
# env = {{ HF_HUB_OFFLINE = "1" }}  # set before your code is imported
{setup}

[recipes.{suite}]
modules = {modules}  # packages are walked
match = {match}  # the public functions that are recipes
{exclude}

# With a pattern, a misspelt name fails at once, and reports can say "every gpu=h100 recipe".
# name_pattern = "{{model}}_{{task}}_{{gpus}}gpu_{{gpu}}[_{{variant}}]_config"
# fields = {{ task = ["pretrain", "sft"], gpus = "int", gpu = ["h100", "b200"] }}

# ignore = ["logger.run_id"]  # paths that differ from build to build
# new = "hooks:launched"  # new(case): pass case.build() through your launcher, as production does
# legacy = "hooks:legacy_recipe"  # legacy(case): the old path's config, during a migration
# legacy_names = "hooks:legacy_names"  # lists the old path's recipes, so that none is dropped
# waive = [{{ check = "legacy", path = "optimizer.lr", reason = "retuned on purpose" }}]
# builders = "hooks:variants"  # returns {{name: builder}}, as for classmethods and registries
# rules = ["pytest_perfparity.rules:no_stray_attributes"]
"""
_SETUP_EXAMPLE = (
    '# setup = "hooks:without_gpus"  # called before that too; '
    "it may call pytest_perfparity.stub_modules"
)
_NEXT_STEPS = """
  pytest --perfparity-only --update-golden   # record golden/, then commit it
  pytest --perfparity-only                   # from then on, and in CI"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "modules", metavar="MODULE", nargs="+", help="such as acme.recipes, or its file or folder"
    )
    parser.add_argument(
        "--match",
        metavar="GLOB",
        help=f"the names of recipes (default: {DEFAULT_MATCH}, or a guess)",
    )
    parser.add_argument(
        "--setup", metavar="HOOK", help="a module:function to call first, as to stub GPU packages"
    )


def run(options: Namespace) -> int:
    # These import pytest, which no other command needs.
    from pytest_perfparity.cli.survey import survey_modules
    from pytest_perfparity.suites.settings_file import SETTINGS_FILE, read_settings, settings_in

    here = Path.cwd()
    existing = settings_in(here)
    if existing:
        raise UserError(
            f"{existing.name} already holds perfparity settings and was left as it is; "
            "add a suite there"
        )

    located = [locate_module(name, here) for name in options.modules]
    modules = list(dict.fromkeys(module.name for module in located))
    if options.setup:
        located.append(locate_module(hook_module(options.setup), here))
    pythonpath = _pythonpath_for(located, here)
    suite = modules[0].rpartition(".")[2].strip("_") or "recipes"

    draft = {
        "pythonpath": pythonpath,
        "setup": options.setup,
        "recipes": {suite: {"modules": modules}},
    }
    settings = read_settings(here / SETTINGS_FILE, Table(draft, "perfparity init"))
    survey = survey_modules(settings, options.match or None)

    text = _TEMPLATE.format(
        pythonpath=_toml(pythonpath),
        setup=f"setup = {_toml(options.setup)}" if options.setup else _SETUP_EXAMPLE,
        suite=suite if suite.isascii() else _toml(suite),
        modules=_toml(modules),
        match=_toml(survey.match),
        exclude=_exclude_line(survey.need_arguments + survey.near_misses),
    )
    write_atomically(settings.file, text, SETTINGS_FILE)

    count = pluralize(len(survey.recipes), "recipe")
    lines = [f"Found {count} matching {survey.match}: {_some(survey.recipes)}"]
    if survey.need_arguments:
        lines.append(f"Excluded, as they need arguments: {_some(survey.need_arguments)}")
    if survey.near_misses:
        reason = f"they look like recipes but miss {survey.match}"
        lines.append(f"Excluded, as {reason}: {_some(survey.near_misses)}")
    lines.append(f"Wrote {SETTINGS_FILE}. Next:\n{_NEXT_STEPS}")
    print(escape_for_terminal("\n".join(lines)))
    return 0


def _pythonpath_for(modules: list[LocatedModule], here: Path) -> list[str]:
    entries = []
    for module in modules:
        if module.import_folder:
            entries.append(Path(os.path.relpath(module.import_folder, here)).as_posix())
    return list(dict.fromkeys(entries)) or ["."]


def _exclude_line(names: list[str]) -> str:
    if not names:
        return "# exclude = []"
    return f"exclude = {_toml(sorted(set(names)))}  # not gated: see `builders` below"


def _some(names: list[str]) -> str:
    return comma_list(names, _MOST_NAMES_SHOWN)


def _toml(value: object) -> str:
    """Return a string or a list of strings in TOML, which spells them as JSON does."""
    return json.dumps(value, ensure_ascii=False)
