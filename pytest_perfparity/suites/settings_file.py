"""Finding the settings file, and reading its top level."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.core.wording import did_you_mean
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.engine.suite_settings import SuiteSettings, read_hook
from pytest_perfparity.suites.flops.settings import FlopSettings, read_flops
from pytest_perfparity.suites.recipes.settings import RecipeSettings, read_recipes
from pytest_perfparity.suites.runs.settings import parse_run_settings
from pytest_perfparity.training.devices import Devices

OWN_FILE = "perfparity.toml"
KEYS = ("golden", "pythonpath", "env", "setup", "redact", "peaks")
KINDS = ("recipes", "flops", "runs")

_SUITE_NAME = re.compile(r"\w[\w.-]*")


def find_settings(starts: Iterable[Path]) -> Path | None:
    """The nearest settings file at or above the first of these folders that has one."""
    folders = (folder for start in starts for folder in (start, *start.parents))
    return next(filter(None, map(settings_in, folders)), None)


def settings_in(folder: Path) -> Path | None:
    own, shared = folder / OWN_FILE, folder / "pyproject.toml"
    if not (shared.is_file() and _has_our_table(shared)):
        return own if own.is_file() else None
    if own.is_file():
        raise UserError(
            f"both {_label(own)} and {_label(shared)} hold perfparity settings; keep one"
        )
    return shared


def load_settings(file: Path) -> Settings:
    return read_settings(file, _top_table(file))


def read_settings(file: Path, table: Table) -> Settings:
    table.allow(*KEYS, *KINDS)
    root = file.parent
    for entry in table.texts("pythonpath"):
        if not (root / entry).exists():
            raise table.error(
                "pythonpath", f"{entry!r} does not exist; paths are relative to {file.name}"
            )
    return Settings(
        file=file,
        golden=Path(os.path.normpath(root / table.text("golden", "golden"))),
        pythonpath=tuple(
            Path(os.path.normpath(root / entry)) for entry in table.texts("pythonpath")
        ),
        env=_read_env(table.table("env")),
        setup=read_hook(table, "setup"),
        redact=table.texts("redact"),
        devices=Devices(table.table("peaks")),
        suites=_read_suites(table),
    )


def _label(file: Path) -> str:
    return os.path.relpath(file)


def _parse(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file, _label(file)))
    except tomllib.TOMLDecodeError as error:
        repeated = str(error).startswith(("Cannot overwrite", "Cannot declare", "Duplicate"))
        fix = "a duplicate key or table; keep one of the two" if repeated else "mend that line"
        raise UserError(f"{_label(file)}: is not valid TOML: {error}: {fix}") from None
    except RecursionError:
        raise UserError(f"{_label(file)}: nests too deeply to be read; flatten it") from None


def _has_our_table(file: Path) -> bool:
    return "perfparity" in read_text(file, _label(file)) and _our_table(_parse(file)) is not None


def _our_table(document: dict[str, Any]) -> object:
    tools = document.get("tool")
    return tools.get("perfparity") if isinstance(tools, dict) else None


def _top_table(file: Path) -> Table:
    document = _parse(file)
    if (ours := _our_table(document)) is not None:
        return Table(ours, _label(file), "tool.perfparity")
    if file.name == "pyproject.toml":
        raise UserError(
            f"{_label(file)}: has no [tool.perfparity] table; add one, or name another file"
        )
    return Table(document, _label(file))


def _read_env(table: Table) -> dict[str, str]:
    for name, value in table.content.items():
        if not name or "=" in name or "\0" in f"{name}{value}":
            raise table.error(name, "is not a valid environment variable")
    return {
        name: table.get(name, lambda value: isinstance(value, str), "a string in quotes")
        for name in table.content
    }


def _read_suites(table: Table) -> tuple[SuiteSettings, ...]:
    suites: dict[str, SuiteSettings] = {}
    variables = {**os.environ, **_read_env(table.table("env"))}
    readers: list[Callable[[str, Table], SuiteSettings]] = [
        read_recipes,
        read_flops,
        partial(parse_run_settings, variables=variables),
    ]
    for kind, read in zip(KINDS, readers, strict=True):
        of_kind = table.table(kind)
        for name, content in of_kind.content.items():
            if not isinstance(content, dict):
                header = ".".join(filter(None, (of_kind.prefix, "NAME")))
                raise of_kind.error(name, f"is not a suite; put a suite's keys under [{header}]")
            if not _SUITE_NAME.fullmatch(name):
                raise of_kind.error(
                    name, "a suite names a folder: use letters, digits, '_', '-' and '.'"
                )
            if twin := suites.get(name.lower()):
                raise of_kind.error(
                    name, f"the {twin.kind} suite {twin.name!r} has this name too; rename one"
                )
            for key in content.keys() & KEYS:
                raise of_kind.table(name).error(
                    key, "is no key of a suite; move it to the top, above the first suite"
                )
            suites[name.lower()] = read(name, of_kind.table(name))
    if not suites:
        header = ".".join(filter(None, (table.prefix, "recipes.NAME")))
        raise table.error("", f'defines no suite; add [{header}] with modules = ["acme.recipes"]')
    recipes = [suite.name for suite in suites.values() if isinstance(suite, RecipeSettings)]
    for suite in suites.values():
        if (
            isinstance(suite, FlopSettings)
            and suite.from_recipes
            and suite.from_recipes not in recipes
        ):
            hint = did_you_mean(suite.from_recipes, recipes) if recipes else "define one"
            cause = f"no recipes suite is called {suite.from_recipes!r}; {hint}"
            raise table.error(f"flops.{suite.name}.from_recipes", cause)
    return tuple(suites.values())
