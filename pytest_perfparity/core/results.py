"""What a run of the gate produces. Everything here is plain data and travels as JSON."""

import math
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any, NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    MISMATCHED = "mismatched"
    SKIPPED = "skipped"
    ERROR = "error"
    WAIVED = "waived"
    UPDATED = "updated"

    @property
    def fails(self) -> bool:
        return self in (Status.MISMATCHED, Status.ERROR)


class Absent(Enum):
    """The side of a difference on which the path does not exist."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Difference:
    path: str
    expected: Any = ABSENT
    actual: Any = ABSENT
    message: str = ""

    def to_json(self) -> dict[str, Any]:
        data = {"path": self.path, "expected": self.expected, "actual": self.actual}
        return {key: value for key, value in data.items() if value is not ABSENT} | drop_empty(
            message=self.message
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Difference":
        sides = data.get("expected", ABSENT), data.get("actual", ABSENT)
        return cls(str(data["path"]), *sides, str(data.get("message", "")))


class CheckId(NamedTuple):
    suite: str
    case: str
    check: str


@dataclass(frozen=True, slots=True)
class Waived:
    """What one waiver covered in one result."""

    #: The waiver's position in its suite.
    waiver: int
    reason: str
    differences: tuple[Difference, ...]

    def to_json(self) -> dict[str, Any]:
        differences = [difference.to_json() for difference in self.differences]
        return {"waiver": self.waiver, "reason": self.reason, "differences": differences}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Waived":
        return cls(
            int(data["waiver"]),
            str(data["reason"]),
            tuple(map(Difference.from_json, data["differences"])),
        )


@dataclass(frozen=True, slots=True)
class Trend:
    """One metric of a run and of its baseline, as (step, value)."""

    metric: str
    baseline: tuple[tuple[int, float], ...]
    now: tuple[tuple[int, float], ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "baseline": list(map(list, self.baseline)),
            "now": list(map(list, self.now)),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Trend":
        sides = [
            tuple((int(step), float(value)) for step, value in data[side])
            for side in ("baseline", "now")
        ]
        if not all(side and all(math.isfinite(value) for _, value in side) for side in sides):
            raise ValueError("a trend needs finite values on both sides")
        return cls(str(data["metric"]), *sides)


@dataclass(frozen=True, slots=True)
class Result:
    suite: str
    case: str
    check: str
    status: Status
    message: str = ""
    differences: tuple[Difference, ...] = ()
    #: Where an error was raised, innermost call last.
    trace: tuple[str, ...] = ()
    #: The changes that an update wrote into the golden.
    accepted: tuple[Difference, ...] = ()
    waived: tuple[Waived, ...] = ()
    #: Paths that hold a secret, and so were not compared.
    redacted: tuple[str, ...] = ()
    #: The `ignore` globs that matched something.
    ignored: tuple[str, ...] = ()
    trend: Trend | None = None
    #: The message only states figures that are as they should be. Summaries leave it out.
    is_routine: bool = False

    @property
    def id(self) -> CheckId:
        return CheckId(self.suite, self.case, self.check)

    def to_json(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "case": self.case,
            "check": self.check,
            "status": self.status.value,
            "message": self.message,
            "differences": [difference.to_json() for difference in self.differences],
        } | drop_empty(
            trace=list(self.trace),
            accepted=[difference.to_json() for difference in self.accepted],
            waived=[entry.to_json() for entry in self.waived],
            redacted=list(self.redacted),
            ignored=list(self.ignored),
            trend=self.trend and self.trend.to_json(),
            routine=self.is_routine,
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return cls(
            str(data["suite"]),
            str(data["case"]),
            str(data["check"]),
            Status(data["status"]),
            str(data.get("message", "")),
            tuple(map(Difference.from_json, data["differences"])),
            trace=str_tuple(data, "trace"),
            accepted=tuple(map(Difference.from_json, data.get("accepted", ()))),
            waived=tuple(map(Waived.from_json, data.get("waived", ()))),
            redacted=str_tuple(data, "redacted"),
            ignored=str_tuple(data, "ignored"),
            trend=Trend.from_json(data["trend"]) if "trend" in data else None,
            is_routine=bool(data.get("routine")),
        )


@dataclass(frozen=True, slots=True)
class GoldenChange:
    """How one golden differs from the one at the merge base."""

    suite: str
    case: str
    #: "removed", "changed" or "added".
    kind: str
    differences: tuple[Difference, ...] = ()


@dataclass(frozen=True, slots=True)
class Problem:
    """A failure of the run that belongs to no check."""

    kind: str
    message: str


def drop_empty(**values: Any) -> dict[str, Any]:
    """The keys that have something to say."""
    return {key: value for key, value in values.items() if value}


def str_tuple(data: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(str, data.get(key, ())))
