"""The settings of a whole project."""

from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.training.devices import Devices


@dataclass(frozen=True)
class Settings:
    file: Path
    golden: Path
    pythonpath: tuple[Path, ...]
    env: dict[str, str]
    setup: str | None
    redact: tuple[str, ...]
    devices: Devices
    suites: tuple[SuiteSettings, ...]

    @property
    def root(self) -> Path:
        return self.file.parent
