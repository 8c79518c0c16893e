"""Hydra: a primary config, or an option of one of its groups."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pytest_perfparity.frameworks.framework import FileCase, Framework, LoadedFile, Recipe
from pytest_perfparity.frameworks.hydra.checkout import suites_in
from pytest_perfparity.frameworks.hydra.composition import compose
from pytest_perfparity.frameworks.hydra.config_folder import ConfigFolder
from pytest_perfparity.frameworks.hydra.defaults_list import layers_of
from pytest_perfparity.frameworks.hydra.hydra_core import require_hydra, using_hydra
from pytest_perfparity.recipe_files.interpolation import Resolvers, resolve
from pytest_perfparity.recipe_files.interpolation.omegaconf_files import OmegaConfFiles
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.rules.findings import Findings


class Hydra(Framework):
    """Hydra says which files go where, and in which order. They are merged here, with lines."""

    options = ("primary",)
    #: Any other resolver stays as it is written. A subclass can name the project's own here.
    resolvers: ClassVar[Resolvers] = {}

    @classmethod
    def suites_for_checkout(cls, root: Path) -> dict[str, dict[str, Any]]:
        return suites_in(root)

    def load(self, case: FileCase) -> LoadedFile:
        require_hydra()
        primary = self.suite.primary
        if primary is None or primary.parent.resolve() == case.path.parent.resolve():
            primary = case.path
        with using_hydra():
            layers = layers_of(case.path, self._folder_of(primary))
        merged, ignored_keys = compose(layers, case.path, self.resolvers)
        return LoadedFile(resolve(merged, self.resolvers), ignored_keys)

    def options_agree(self, recipe: Recipe) -> Findings:
        raise Unknown("Hydra knows nothing of your options; check them with a hook in `rules`")

    def _folder_of(self, primary: Path) -> ConfigFolder:
        if primary not in self._folders:
            self._folders[primary] = ConfigFolder(primary, self.suite.files, self._files)
        return self._folders[primary]

    @cached_property
    def _folders(self) -> dict[Path, ConfigFolder]:
        return {}

    @cached_property
    def _files(self) -> OmegaConfFiles:
        return OmegaConfFiles(self.suite.files)
