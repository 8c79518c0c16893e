"""The settings of a flops suite."""

from dataclasses import dataclass, replace

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.wording import did_you_mean
from pytest_perfparity.engine.suite_settings import (
    COMMON_KEYS,
    SuiteSettings,
    read_common,
    read_hook,
)
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.conventions import Convention, read_convention

KEYS = (
    "configs",
    "from_recipes",
    "describe",
    "new",
    "legacy",
    "convention",
    "reference_tolerance",
    "laws",
)
LAWS = ("layout", "packing", "sensitivity", "lora")


@dataclass(frozen=True)
class FlopSettings(SuiteSettings):
    kind = "flops"
    configs: tuple[str, ...]
    from_recipes: str | None
    describe: str | None
    new: str
    legacy: str | None
    convention: Convention | None
    reference_tolerance: float
    laws: tuple[str, ...]

    def hooks(self) -> list[str]:
        return [hook for hook in (self.describe, self.new, self.legacy) if hook]

    def new_side(self) -> "FlopSettings":
        return replace(self, legacy=None)


def read_flops(name: str, table: Table) -> FlopSettings:
    table.allow(*KEYS, *COMMON_KEYS)
    if ("configs" in table) == ("from_recipes" in table):
        raise table.error(
            "",
            'needs one of `configs` (such as "flops/*.yaml") and `from_recipes` (a suite\'s name)',
        )
    if "describe" in table and "configs" in table:
        raise table.error("describe", "goes with `from_recipes`; a FLOP config describes itself")
    table.require("new", 'new = "hooks:new_flops"')
    for law in table.texts("laws"):
        if law not in LAWS:
            raise table.error("laws", f"unknown law {law!r}; {did_you_mean(law, LAWS)}")
    if (
        "from_recipes" in table
        and "describe" not in table
        and ("convention" in table or table.texts("laws"))
    ):
        raise table.error(
            "describe", "is missing; `convention` and `laws` need it to know each recipe's model"
        )
    if "reference_tolerance" in table and "convention" not in table:
        raise table.error(
            "reference_tolerance", 'has no effect without a `convention`, such as "megatron-lm"'
        )
    return FlopSettings(
        name,
        read_common(table, ["legacy", "reference", "accounting", *LAWS]),
        configs=table.one_or_more("configs"),
        from_recipes=table.text("from_recipes", None),
        describe=read_hook(table, "describe"),
        new=read_hook(table, "new") or "",
        legacy=read_hook(table, "legacy"),
        convention=read_convention(table, CONVENTIONS),
        reference_tolerance=table.fraction("reference_tolerance", 1e-4),
        laws=tuple(law for law in LAWS if law in table.texts("laws")),
    )
