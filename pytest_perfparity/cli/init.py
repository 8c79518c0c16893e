"""Write a perfparity.toml for the modules that hold your recipes.

It imports them to see what is there, and builds nothing.
"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.escaping import escape_for_terminal
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.text import write_atomically
from pytest_perfparity.core.wording import comma_list, pluralize
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.suites.recipes.settings import DEFAULT_MATCH, RecipeSettings
from pytest_perfparity.suites.settings_file import OWN_FILE, read_settings, settings_in

_SKIPPED_FOLDERS = ("build", "dist", "node_modules", "site-packages", "venv", "__pycache__")
_DEEPEST_SEARCH = 3
_TEMPLATE = """\
# Settings for `pytest --perfparity`. Paths are relative to this file, and a hook is "module:function".

pythonpath = {pythonpath}
# env = {{ HF_HUB_OFFLINE = "1" }}  # set before your code is imported
{setup}

[recipes.{suite}]
modules = {modules}  # packages are walked
match = {match}  # the public functions that are recipes
{exclude}

# With a grammar, a misspelt name fails at once, and reports say who is hit: "every gpu=h100 recipe".
# name_pattern = "{{model}}_{{task}}_{{gpus}}gpu_{{gpu}}[_{{variant}}]_config"
# fields = {{ task = ["pretrain", "sft"], gpus = "int", gpu = ["h100", "b200"] }}

# ignore = ["logger.run_id"]  # paths that differ from build to build
# new = "hooks:launched"  # new(case): pass case.build() through your launcher, as production does
# legacy = "hooks:legacy_recipe"  # legacy(case): the old path's config, during a migration
# legacy_names = "hooks:legacy_names"  # lists the old path's recipes, so that none is dropped
# waive = [{{ check = "legacy", path = "optimizer.lr", reason = "retuned on purpose" }}]
# builders = "hooks:variants"  # returns {{name: builder}}, for classmethods, arguments and registries
# rules = ["pytest_perfparity.rules:no_stray_attributes"]
"""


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
    here = Path.cwd()
    if existing := settings_in(here):
        raise UserError(
            f"{existing.name} already holds perfparity settings and was left as it is; add a suite there"
        )
    places = [_locate(name, here) for name in options.modules]
    modules = list(dict.fromkeys(name for name, _ in places))
    homes = [folder for _, folder in places] + (
        [_locate(options.setup.partition(":")[0], here)[1]] if options.setup else []
    )
    pythonpath = list(
        dict.fromkeys(Path(os.path.relpath(folder, here)).as_posix() for folder in homes if folder)
    ) or ["."]
    suite = modules[0].rpartition(".")[2].strip("_") or "recipes"
    content = {
        "pythonpath": pythonpath,
        "setup": options.setup,
        "recipes": {suite: {"modules": modules}},
    }
    match, names, excluded = _survey(
        read_settings(here / OWN_FILE, Table(content, "perfparity init")), options.match
    )

    stubbing = '# setup = "hooks:without_gpus"  # called before that too; it may call pytest_perfparity.stub_modules'
    text = _TEMPLATE.format(
        pythonpath=_toml(pythonpath),
        setup=f"setup = {_toml(options.setup)}" if options.setup else stubbing,
        suite=suite if suite.isascii() else _toml(suite),
        modules=_toml(modules),
        match=_toml(match),
        exclude=f"exclude = {_toml(sorted(excluded))}  # not gated: see `builders` below"
        if excluded
        else "# exclude = []",
    )
    write_atomically(here / OWN_FILE, text, OWN_FILE)
    lines = [f"Found {pluralize(len(names), 'recipe')} matching {match}: {comma_list(names, 5)}"]
    for reason in dict.fromkeys(excluded.values()):
        lines.append(
            f"Excluded, as {reason}: {comma_list((name for name in excluded if excluded[name] == reason), 5)}"
        )
    lines += [
        f"Wrote {OWN_FILE}. Next:\n",
        "  pytest --perfparity-only --update-golden   # record golden/, then commit it",
        "  pytest --perfparity-only                   # from then on, and in CI",
    ]
    print(escape_for_terminal("\n".join(lines)))
    return 0


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _locate(given: str, here: Path) -> tuple[str, Path | None]:
    """The module's name, and the folder to put on the path. None for a package that is installed elsewhere."""
    if given.endswith(".py") or "/" in given or os.sep in given:
        path = Path(os.path.normpath(here / given))
        if not path.exists():
            raise UserError(f"{given}: does not exist; name a module, or its file or folder")
        path = path.parent if path.name == "__init__.py" else path
        above = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        return ".".join(path.with_suffix("").relative_to(above).parts), above
    top = given.partition(".")[0]
    folders = [here, here / "src", *_folders_below(here, _DEEPEST_SEARCH)]
    specs = [(folder, PathFinder.find_spec(top, [str(folder)])) for folder in folders]
    # Any folder of that name is a namespace package to Python, so a real package further down comes first.
    if home := next((folder for folder, spec in specs if spec and spec.has_location), None):
        return given, home
    installed = find_spec(top) if top.isidentifier() else None
    if installed and installed.has_location:
        return given, None
    has_code = (
        folder for folder, spec in specs if spec and _has_code(folder.joinpath(*given.split(".")))
    )
    if (home := next(has_code, None)) or installed:
        return given, home
    raise UserError(
        f"there is no module {given!r} in or below this folder, or installed; check its name, or give its path"
    )


def _has_code(path: Path) -> bool:
    return path.with_suffix(".py").is_file() or any(path.rglob("*.py"))


def _folders_below(folder: Path, depth: int) -> list[Path]:
    children = [
        path
        for path in (sorted(folder.iterdir()) if depth and os.access(folder, os.R_OK) else ())
        if path.is_dir()
        and path.name[0] != "."
        and path.name not in _SKIPPED_FOLDERS
        and not (path / "__init__.py").exists()
    ]
    return children + [below for child in children for below in _folders_below(child, depth - 1)]


def _survey(settings: Settings, wanted: str | None) -> tuple[str, list[str], dict[str, str]]:
    """The glob that finds the recipes, their names, and why each other name that it would trip over is excluded."""
    # These load pytest, which no other command needs.
    from pytest_perfparity.engine.project import Options, Project
    from pytest_perfparity.suites.recipes.discovery import Builder, Discovery, needs_no_argument

    [suite] = settings.suites
    assert isinstance(suite, RecipeSettings)
    project = Project(settings, Options())

    def discovered(match: str) -> tuple[list[Builder], list[str]]:
        discovery = Discovery(replace(suite, match=match), project, lambda _: False)
        builders = discovery.builders()
        if discovery.errors:
            raise UserError(
                discovery.errors[0].replace("in `setup`", "in a hook, and pass it with --setup")
            )
        return builders, discovery.near_misses

    project.open()
    try:
        match = wanted or _guess_match(
            [b.name for b in discovered("*")[0] if needs_no_argument(b.build)]
        )
        builders, near_misses = discovered(match)
    finally:
        project.close()
    names = [builder.name for builder in builders if needs_no_argument(builder.build)]
    if not names:
        raise UserError(
            f"no public function in {comma_list(suite.modules)} matches {match} and needs no argument; "
            "pass another --match, or write a module of functions that each return one config"
        )
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(
            f"several modules define {comma_list(twice, 3)}, and a case needs a name of its own; write {OWN_FILE} "
            'with [recipes.NAME] and builders = "hooks:recipes", a function that returns {name: builder}'
        )
    excluded = {
        builder.name: "they need arguments" for builder in builders if builder.name not in names
    }
    return (
        match,
        names,
        excluded | dict.fromkeys(near_misses, f"they look like recipes but miss {match}"),
    )


def _guess_match(names: list[str]) -> str:
    """The default where it finds something. Else a first or last word that all names share, else all names."""
    if not names or any(name.endswith("_config") for name in names):
        return DEFAULT_MATCH
    words = [name.split("_") for name in names]
    globs = Counter(
        glob for parts in words if len(parts) > 1 for glob in (f"*_{parts[-1]}", f"{parts[0]}_*")
    )
    return next((glob for glob, count in globs.most_common(1) if count == len(names) > 1), "*")
