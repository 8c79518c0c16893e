"""The settings of a recipes suite."""

from dataclasses import dataclass, replace

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.engine.suite_settings import (
    COMMON_KEYS,
    SuiteSettings,
    is_hook,
    read_common,
    read_hook,
)

KEYS = ("modules", "match", "builders", "new", "legacy", "legacy_names", "rules")
DEFAULT_MATCH = "*_config"


@dataclass(frozen=True)
class RecipeSettings(SuiteSettings):
    kind = "recipes"
    modules: tuple[str, ...]
    match: str
    builders: str | None
    new: str | None
    legacy: str | None
    legacy_names: str | None
    #: Hooks by the name of their check.
    rules: dict[str, str]

    def hooks(self) -> list[str]:
        return [
            hook
            for hook in (
                self.builders,
                self.new,
                self.legacy,
                self.legacy_names,
                *self.rules.values(),
            )
            if hook
        ]

    def asserting_hooks(self) -> list[str]:
        return list(self.rules.values())

    def new_side(self) -> "RecipeSettings":
        return replace(self, legacy=None, legacy_names=None, rules={})


def read_recipes(name: str, table: Table) -> RecipeSettings:
    table.allow(*KEYS, *COMMON_KEYS)
    modules = table.texts("modules")
    for module in modules:
        if not all(map(str.isidentifier, module.split("."))):
            raise table.error(
                "modules", f'{module!r} is not a module name; write it as in "acme.recipes"'
            )
    if not modules and "builders" not in table:
        fix = 'add modules = ["acme.recipes"] or a `builders` hook; if its keys are for another suite, mend its name'
        raise table.error("", f"finds no cases; {fix}")
    rules = _read_rules(table)
    return RecipeSettings(
        name,
        read_common(table, ["legacy", *rules]),
        modules=modules,
        match=table.text("match", DEFAULT_MATCH),
        builders=read_hook(table, "builders"),
        new=read_hook(table, "new"),
        legacy=read_hook(table, "legacy"),
        legacy_names=read_hook(table, "legacy_names"),
        rules=rules,
    )


def _read_rules(table: Table) -> dict[str, str]:
    rules: dict[str, str] = {}
    for hook in table.texts("rules"):
        if not is_hook(hook):
            raise table.error("rules", f'{hook!r} must be a hook, written "module:function"')
        check = f"rule.{hook.partition(':')[2]}"
        if check in rules:
            raise table.error(
                "rules", f"{rules[check]} and {hook} would both be called {check}; rename one"
            )
        rules[check] = hook
    return rules
