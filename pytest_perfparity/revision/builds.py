"""What the subprocess is asked, and what it answers."""

import pickle
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.snapshot.capture import Snapshot


@dataclass(frozen=True)
class Request:
    settings_file: Path
    today: Path
    then: Path
    search_path: list[str]
    #: The suites and cases to build. None is all of them.
    wanted: set[tuple[str, str]] | None


@dataclass
class SuiteBuilds:
    cases: list[str] = field(default_factory=list)
    #: Compressed, because those of a large suite are all held at once.
    snapshots: dict[str, bytes] = field(default_factory=dict)
    skips: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    #: Why a case that is not listed may exist there all the same.
    blind_spot: str = ""
    #: The cases that have a golden there and were not found, so that they cannot be new.
    lost: set[str] = field(default_factory=set)

    def add(self, case: str, snapshot: Snapshot) -> None:
        self.snapshots[case] = zlib.compress(pickle.dumps(snapshot), 1)


@dataclass
class Builds:
    label: str = ""
    suites: dict[str, SuiteBuilds] = field(default_factory=dict)
    borrowed: list[str] = field(default_factory=list)
    #: Why none of it can be used.
    fault: str = ""

    def snapshot(self, suite: str, case: str) -> Snapshot:
        builds = self.suites.get(suite, SuiteBuilds())
        if (
            error := self.fault
            or builds.errors.get(case)
            or (case not in builds.cases and builds.blind_spot)
        ):
            raise UserError(f"at {self.label}: {error}")
        if case in builds.lost:
            raise UserError(
                f"at {self.label} it has a golden, but today's settings do not find it; was its module renamed?"
            )
        if case not in builds.cases:
            pytest.skip(f"new: it does not exist at {self.label}")
        if case in builds.skips:
            pytest.skip(f"at {self.label}: {builds.skips[case]}")
        snapshot: Snapshot = pickle.loads(zlib.decompress(builds.snapshots[case]))
        return snapshot
