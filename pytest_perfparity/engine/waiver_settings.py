"""The `waive` entries of a suite."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pytest_perfparity.core.case_names import matches_any
from pytest_perfparity.core.config_paths import parse_path
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.plans import WaiverPlan
from pytest_perfparity.core.results import ABSENT
from pytest_perfparity.core.wording import did_you_mean

KEYS = ("reason", "check", "path", "cases", "expected", "actual", "until")


@dataclass(frozen=True)
class Waiver:
    plan: WaiverPlan
    #: ABSENT where the value is not pinned.
    expected: Any
    actual: Any


def read_waiver(table: Table, checks: Collection[str]) -> Waiver:
    """`checks` are those of the suite that may be waived."""
    table.allow(*KEYS)
    table.require("reason", 'reason = "retuned on purpose"')
    table.require("check", 'check = "legacy"')
    check, paths = table.text("check", ""), table.one_or_more("path")
    if check == "golden":
        raise table.error(
            "check",
            "`golden` cannot be waived; accept the change with --update-golden, or `ignore` it",
        )
    if not any(matches_any(known, [check]) for known in checks):
        raise table.error(
            "check", f"this suite has no check {check!r}; {did_you_mean(check, checks)}"
        )
    table.checked("path", lambda: list(map(parse_path, paths)))
    if not paths and ("expected" in table or "actual" in table):
        raise table.error("path", "is missing; `expected` and `actual` pin the values at a path")
    pins = table.content.get("expected", ABSENT), table.content.get("actual", ABSENT)
    reason, cases, until = table.text("reason", ""), table.one_or_more("cases"), _read_date(table)
    has_expired = until is not None and until < datetime.date.today()
    return Waiver(
        WaiverPlan(reason, check, paths, cases, until.isoformat() if until else "", has_expired),
        *pins,
    )


def _read_date(table: Table) -> datetime.date | None:
    given = table.content.get("until")
    try:
        return None if given is None else datetime.datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise table.error("until", f"must be a date, such as 2027-03-31, not {given!r}") from None
