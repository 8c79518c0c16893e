"""The settings of a flops suite."""

from dataclasses import dataclass

from pytest_perfparity.files.table import Table
from pytest_perfparity.settings.suite import COMMON_KEYS, SuiteSettings, read_common, read_hook

KEYS = ("configs", "from_recipes", "describe", "new", "legacy")


@dataclass(frozen=True)
class FlopSettings(SuiteSettings):
    kind = "flops"
    configs: tuple[str, ...]
    from_recipes: str | None
    describe: str | None
    new: str
    legacy: str | None

    def hooks(self) -> list[str]:
        return [hook for hook in (self.describe, self.new, self.legacy) if hook]


def read_flops(name: str, table: Table) -> FlopSettings:
    table.allow(*KEYS, *COMMON_KEYS)
    if ("configs" in table) == ("from_recipes" in table):
        raise table.error("", 'needs one of `configs` (such as "flops/*.yaml") and `from_recipes` (a suite\'s name)')
    if "describe" in table and "configs" in table:
        raise table.error("describe", "goes with `from_recipes`; a FLOP config describes itself")
    table.require("new", 'new = "hooks:new_flops"')
    return FlopSettings(
        name,
        read_common(table),
        configs=table.one_or_more("configs"),
        from_recipes=table.text("from_recipes", None),
        describe=read_hook(table, "describe"),
        new=read_hook(table, "new") or "",
        legacy=read_hook(table, "legacy"),
    )
