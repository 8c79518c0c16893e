"""Hydra: a primary config, or an option of one of its groups."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pytest_perfparity.frameworks.framework import FileCase, Framework, LoadedFile
from pytest_perfparity.frameworks.hydra.checkout import suites_in
from pytest_perfparity.frameworks.hydra.composition import compose
from pytest_perfparity.frameworks.hydra.config_folder import ConfigFolder
from pytest_perfparity.frameworks.hydra.defaults_list import layers_of
from pytest_perfparity.frameworks.hydra.hydra_core import using_hydra
from pytest_perfparity.recipe_files.interpolation import Resolvers, resolve
from pytest_perfparity.recipe_files.interpolation.omegaconf_files import OmegaConfFiles


class Hydra(Framework):
    """Hydra says which files go where, and in which order. They are merged here, with lines."""

    options = ("primary",)
    #: Any other resolver stays as it is written. A subclass can name the project's own here.
    resolvers: ClassVar[Resolvers] = {}

    @classmethod
    def suites_for_checkout(cls, root: Path) -> dict[str, dict[str, Any]]:
        return suites_in(root)

    def load(self, case: FileCase) -> LoadedFile:
        primary = self.suite.primary
        if primary is None or primary.parent.resolve() == case.path.parent.resolve():
            primary = case.path
        with using_hydra():
            layers = layers_of(case.path, self._folder_of(primary))
        merged, ignored_keys = compose(layers, case.path, self.resolvers)
        return LoadedFile(resolve(merged, self.resolvers), ignored_keys)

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
