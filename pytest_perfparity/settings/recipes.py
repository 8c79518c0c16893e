"""The settings of a recipes suite."""

from dataclasses import dataclass

from pytest_perfparity.files.table import Table
from pytest_perfparity.settings.suite import COMMON_KEYS, SuiteSettings, read_common, read_hook

KEYS = ("modules", "match", "builders", "new", "legacy", "legacy_names")


@dataclass(frozen=True)
class RecipeSettings(SuiteSettings):
    kind = "recipes"
    modules: tuple[str, ...]
    match: str
    builders: str | None
    new: str | None
    legacy: str | None
    legacy_names: str | None

    def hooks(self) -> list[str]:
        return [hook for hook in (self.builders, self.new, self.legacy, self.legacy_names) if hook]


def read_recipes(name: str, table: Table) -> RecipeSettings:
    table.allow(*KEYS, *COMMON_KEYS)
    modules = table.texts("modules")
    for module in modules:
        if not all(map(str.isidentifier, module.split("."))):
            raise table.error("modules", f'{module!r} is not a module name; write it as in "acme.recipes"')
    if not modules and "builders" not in table:
        raise table.error("", 'finds no cases; add modules = ["acme.recipes"], or a `builders` hook')
    return RecipeSettings(
        name,
        read_common(table),
        modules=modules,
        match=table.text("match", "*_config"),
        builders=read_hook(table, "builders"),
        new=read_hook(table, "new"),
        legacy=read_hook(table, "legacy"),
        legacy_names=read_hook(table, "legacy_names"),
    )
