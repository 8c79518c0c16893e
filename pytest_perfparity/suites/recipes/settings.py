"""The settings of a recipes suite."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.results import LEGACY_CHECK
from pytest_perfparity.core.suite_kinds import RECIPES
from pytest_perfparity.engine.suite_settings import (
    COMMON_KEYS,
    ReadContext,
    SuiteSettings,
    is_hook,
    read_common,
    read_hook,
)

KEYS = ("modules", "match", "builders", "new", "legacy", "legacy_names", "rules", "goldens")
DEFAULT_MATCH = "*_config"


@dataclass(frozen=True)
class RecipeSettings(SuiteSettings):
    """A `[recipes.NAME]` table. docs/reference.md describes its keys."""

    kind = RECIPES

    modules: tuple[str, ...]
    match: str
    builders: str | None
    new: str | None
    legacy: str | None
    legacy_names: str | None
    #: The rules' hooks, by the name of their check.
    rules: dict[str, str]

    @classmethod
    def read(cls, name: str, table: Table, context: ReadContext) -> Self:
        table.allow(*KEYS, *COMMON_KEYS)
        modules = _read_modules(table)
        if not modules and "builders" not in table:
            raise table.error(
                "",
                'finds no cases; add modules = ["acme.recipes"] or a `builders` hook; '
                "if its keys are for another suite, fix its name",
            )
        rules = _read_rules(table)
        return cls(
            name=name,
            common=read_common(table, [LEGACY_CHECK, *rules]),
            modules=modules,
            match=table.text("match", DEFAULT_MATCH),
            builders=read_hook(table, "builders"),
            new=read_hook(table, "new"),
            legacy=read_hook(table, "legacy"),
            legacy_names=read_hook(table, "legacy_names"),
            rules=rules,
        )

    def hooks(self) -> list[str]:
        hooks = [self.builders, self.new, self.legacy, self.legacy_names, *self.rules.values()]
        return [hook for hook in hooks if hook]

    def user_modules(self) -> list[str]:
        return [*self.modules, *super().user_modules()]

    def asserting_hooks(self) -> list[str]:
        return list(self.rules.values())

    def for_old_revision(self) -> Self:
        return replace(self, legacy=None, legacy_names=None, rules={})

    def keep_modules(self, should_keep: Callable[[str], bool]) -> Self:
        return replace(self, modules=tuple(filter(should_keep, self.modules)))


def _read_modules(table: Table) -> tuple[str, ...]:
    modules = table.texts("modules")
    for module in modules:
        if not all(map(str.isidentifier, module.split("."))):
            cause = f'{module!r} is not a module name; write it as in "acme.recipes"'
            raise table.error("modules", cause)
    return modules


def _read_rules(table: Table) -> dict[str, str]:
    rules: dict[str, str] = {}
    for hook in table.texts("rules"):
        if not is_hook(hook):
            raise table.error("rules", f'{hook!r} must be a hook, written "module:function"')
        function_name = hook.partition(":")[2]
        check = f"rule.{function_name}"
        if check in rules:
            cause = f"{rules[check]} and {hook} would both be called {check}; rename one"
            raise table.error("rules", cause)
        rules[check] = hook
    return rules
