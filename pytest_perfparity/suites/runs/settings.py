"""The settings of a runs suite."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from string import Template

from pytest_perfparity.core.files.table import Table
from pytest_perfparity.engine.suite_settings import (
    COMMON_KEYS,
    SuiteSettings,
    read_common,
    read_hook,
)
from pytest_perfparity.frameworks.conventions import CONVENTIONS
from pytest_perfparity.training.conventions import Convention, read_convention

KEYS = ("files", "describe", "baseline", "limits", "convention")
DEFAULT_LIMITS = (("speed", 0.05), ("memory", 0.02), ("loss", 0.01), ("accounting", 0.01))


@dataclass(frozen=True)
class RunSettings(SuiteSettings):
    kind = "runs"
    files: tuple[str, ...]
    describe: str | None
    baseline: str
    limits: dict[str, float]
    convention: Convention | None

    def hooks(self) -> list[str]:
        return [self.describe] if self.describe else []

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.name, self.baseline)


def parse_run_settings(name: str, table: Table, variables: Mapping[str, str]) -> RunSettings:
    table.allow(*KEYS, *COMMON_KEYS)
    table.require("files", 'files = "results/*.log"')
    if "tolerance" in table:
        raise table.error(
            "tolerance", "does not apply to measured runs; use `limits`, such as { speed = 0.1 }"
        )
    if "convention" in table and "describe" not in table:
        raise table.error(
            "describe", "is missing; `convention` needs it to know each run's model and batch"
        )
    limits, checks = table.table("limits"), dict(DEFAULT_LIMITS)
    limits.allow(*checks)
    return RunSettings(
        name,
        read_common(table, ["health", *checks]),
        files=table.one_or_more("files"),
        describe=read_hook(table, "describe"),
        baseline=_read_baseline(table, variables),
        limits={check: limits.fraction(check, default) for check, default in checks.items()},
        convention=read_convention(table, CONVENTIONS),
    )


def _read_baseline(table: Table, variables: Mapping[str, str]) -> str:
    try:
        folder = Template(table.text("baseline", "")).substitute(
            {key: v for key, v in variables.items() if v}
        )
    except KeyError as unset:
        raise table.error(
            "baseline", f"the variable {unset.args[0]} is not set; set it to this cluster's name"
        ) from None
    except ValueError:
        raise table.error(
            "baseline", "has a stray `$`; write a variable as $NAME or ${NAME}"
        ) from None
    if folder.startswith("/") or "\\" in folder or ".." in folder.split("/"):
        raise table.error(
            "baseline", f"is {folder!r}; it must name a folder inside the suite's goldens"
        )
    return folder
