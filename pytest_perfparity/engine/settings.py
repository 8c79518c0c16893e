"""The settings of a whole project."""

from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.engine.suite_settings import SuiteSettings, hook_module
from pytest_perfparity.goldens.store import GoldenStore
from pytest_perfparity.training.devices import Devices


@dataclass(frozen=True)
class Settings:
    """The validated content of the settings file. Its paths are absolute."""

    file: Path
    golden: Path
    models: Path | None
    pythonpath: tuple[Path, ...]
    env: dict[str, str]
    setup: str | None
    redact: tuple[str, ...]
    devices: Devices
    suites: tuple[SuiteSettings, ...]

    @property
    def root(self) -> Path:
        """The folder of the settings file. The user's code runs with it as working directory."""
        return self.file.parent

    def user_modules(self) -> list[str]:
        modules = [hook_module(self.setup)] if self.setup else []
        for suite in self.suites:
            modules += suite.user_modules()
        return modules

    def is_read_by_another_suite(self, suite: SuiteSettings) -> bool:
        return any(other.suite_that_it_builds() == suite.name for other in self.suites)

    def golden_store(self, suite: SuiteSettings) -> GoldenStore:
        return GoldenStore(self.golden / suite.golden_folder, self.root)
