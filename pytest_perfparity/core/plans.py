"""Every check that exists, whether or not a run selects it. Like results, plans travel as JSON."""

from dataclasses import dataclass, field
from typing import Any

from pytest_perfparity.core.case_names import Fields, matches_any
from pytest_perfparity.core.results import CheckId, drop_empty, str_tuple


@dataclass(frozen=True, slots=True)
class CasePlan:
    name: str
    checks: tuple[str, ...]
    fields: Fields = field(default_factory=dict)
    #: Where the case is defined, relative to the settings file.
    file: str = ""
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def to_json(self) -> dict[str, Any]:
        place = drop_empty(fields=self.fields, file=self.file, line=self.line)
        return {"name": self.name, "checks": list(self.checks)} | place

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "CasePlan":
        fields = {
            key: v if v is None or type(v) is int else str(v)
            for key, v in data.get("fields", {}).items()
        }
        place = fields, str(data.get("file", "")), int(data.get("line", 0))
        return cls(str(data["name"]), str_tuple(data, "checks"), *place)


@dataclass(frozen=True)
class WaiverPlan:
    """As much of a waiver as it takes to tell, from results alone, that it is stale."""

    reason: str
    check: str
    paths: tuple[str, ...]
    cases: tuple[str, ...]
    until: str
    expired: bool

    def names(self, check: CheckId) -> bool:
        named = check.check != "golden" and matches_any(check.check, [self.check])
        return named and (not self.cases or matches_any(check.case, self.cases))

    def to_json(self) -> dict[str, Any]:
        scope = drop_empty(
            paths=list(self.paths), cases=list(self.cases), until=self.until, expired=self.expired
        )
        return {"reason": self.reason, "check": self.check} | scope

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "WaiverPlan":
        scope = (
            str_tuple(data, "paths"),
            str_tuple(data, "cases"),
            str(data.get("until", "")),
            bool(data.get("expired")),
        )
        return cls(str(data["reason"]), str(data["check"]), *scope)


@dataclass(frozen=True)
class SuitePlan:
    """Every check that a suite has, whether or not this run selected it."""

    name: str
    kind: str
    cases: tuple[CasePlan, ...]
    excluded: tuple[str, ...] = ()
    #: Modules that a `skip` entry left out, so that their cases may not all be known.
    unimported: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: The checks that the settings ask for, each of which must judge at least one case.
    configured: tuple[str, ...] = ()
    waivers: tuple[WaiverPlan, ...] = ()

    def check_ids(self) -> list[CheckId]:
        return [
            CheckId(self.name, case.name, check) for case in self.cases for check in case.checks
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "cases": [case.to_json() for case in self.cases],
        } | drop_empty(
            excluded=list(self.excluded),
            unimported=list(self.unimported),
            ignore=list(self.ignore),
            configured=list(self.configured),
            waivers=[waiver.to_json() for waiver in self.waivers],
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SuitePlan":
        return cls(
            str(data["name"]),
            str(data["kind"]),
            tuple(map(CasePlan.from_json, data["cases"])),
            str_tuple(data, "excluded"),
            str_tuple(data, "unimported"),
            str_tuple(data, "ignore"),
            str_tuple(data, "configured"),
            tuple(map(WaiverPlan.from_json, data.get("waivers", ()))),
        )
