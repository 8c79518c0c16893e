"""The keys that every kind of suite has."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import ClassVar

from pytest_perfparity.core.case_names import FieldRule, NameGrammar
from pytest_perfparity.core.config_paths import parse_path
from pytest_perfparity.core.files.table import Table, is_number, is_text
from pytest_perfparity.engine.waiver_settings import Waiver, read_waiver

COMMON_KEYS = ("name_pattern", "fields", "exclude", "ignore", "tolerance", "skip", "waive")

_HOOK = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*(\.\w+)*")


@dataclass(frozen=True)
class SkipEntry:
    reason: str
    error: str | None
    message: re.Pattern[str] | None
    cases: tuple[str, ...]


@dataclass(frozen=True)
class CommonSettings:
    grammar: NameGrammar | None
    exclude: tuple[str, ...]
    ignore: tuple[str, ...]
    tolerance: dict[str, float]
    skip: tuple[SkipEntry, ...]
    waive: tuple[Waiver, ...]


@dataclass(frozen=True)
class SuiteSettings:
    kind: ClassVar[str]
    name: str
    common: CommonSettings

    @property
    def folder(self) -> PurePosixPath:
        """Where its goldens are, below `golden`."""
        return PurePosixPath(self.name)

    def hooks(self) -> list[str]:
        """Every hook that the suite names."""
        raise NotImplementedError

    def asserting_hooks(self) -> list[str]:
        """The hooks whose `assert` statements pytest should explain."""
        return []

    def new_side(self) -> "SuiteSettings | None":
        """The settings without all that an old revision does not need to build the cases, if it can."""
        return None


def read_common(table: Table, waivable: Collection[str]) -> CommonSettings:
    ignore = table.texts("ignore")
    table.checked("ignore", lambda: list(map(parse_path, ignore)))
    return CommonSettings(
        grammar=_read_grammar(table),
        exclude=table.texts("exclude"),
        ignore=ignore,
        tolerance=_read_tolerance(table.table("tolerance")),
        skip=tuple(map(_read_skip, table.tables("skip"))),
        waive=tuple(read_waiver(entry, waivable) for entry in table.tables("waive")),
    )


def is_hook(value: object) -> bool:
    return isinstance(value, str) and _HOOK.fullmatch(value) is not None


def read_hook(table: Table, key: str) -> str | None:
    hook: str | None = table.get(key, is_hook, 'a hook, written "module:function"')
    return hook


def read_regex(table: Table, key: str) -> re.Pattern[str] | None:
    text = table.text(key, None)
    try:
        return None if text is None else re.compile(text)
    except re.error as error:
        raise table.error(key, f"{text!r} is not a regular expression: {error}") from None


def _read_grammar(table: Table) -> NameGrammar | None:
    pattern, fields = table.text("name_pattern", None), table.table("fields")
    if pattern is None:
        if fields.content:
            raise table.error(
                "fields", 'needs a `name_pattern`, such as "{model}_{gpus}gpu_config"'
            )
        return None
    rules = {name: _read_field(fields, name) for name in fields.content}
    return table.checked("name_pattern", lambda: NameGrammar(pattern, rules))


def _read_field(fields: Table, name: str) -> FieldRule:
    def fits(rule: object) -> bool:
        return (
            rule == "int"
            or isinstance(rule, dict)
            or (isinstance(rule, list) and rule != [] and all(map(is_text, rule)))
        )

    rule = fields.get(name, fits, 'a list of strings, "int" or { regex = "..." }')
    if not isinstance(rule, dict):
        return FieldRule(integer=True) if rule == "int" else FieldRule(choices=tuple(rule))
    table = fields.table(name)
    table.allow("regex")
    table.require("regex", 'regex = "v[0-9]+"')
    read_regex(table, "regex")
    return FieldRule(regex=rule["regex"])


def _read_tolerance(table: Table, prefix: str = "") -> dict[str, float]:
    tolerances = {}
    for key, value in table.content.items():
        if isinstance(value, dict):  # TOML reads an unquoted `optimizer.lr` as nested tables
            tolerances.update(_read_tolerance(table.table(key), f"{prefix}{key}."))
        else:
            table.checked(key, lambda: parse_path(prefix + key))  # noqa: B023 (called at once)
            tolerances[prefix + key] = table.get(
                key, lambda v: is_number(v) and v >= 0, "a number, 0 or more"
            )
    return tolerances


def _read_skip(table: Table) -> SkipEntry:
    table.allow("reason", "error", "message", "cases")
    table.require("reason", 'reason = "needs the model hub"')
    if not any(key in table for key in ("error", "message", "cases")):
        raise table.error("", "would skip every failure; add `error`, `message` or `cases`")
    return SkipEntry(
        table.text("reason", ""),
        table.text("error", None),
        read_regex(table, "message"),
        table.one_or_more("cases"),
    )
