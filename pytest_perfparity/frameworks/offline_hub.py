"""Serves the `models` folder to Transformers in place of the Hugging Face hub."""

import importlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

from pytest_perfparity.frameworks.model_folder import CONFIG_FILE, MissingModel, is_hub_id

#: These hold their own references to the functions of huggingface_hub that find a file.
_HUB_CLIENTS = ("huggingface_hub", "transformers.utils.hub")
_REVISION = "0" * 40


@contextmanager
def offline_hub(folder: Path | None) -> Iterator[None]:
    """The user's own cache is not read, so that a recipe builds the same on every machine."""
    with ExitStack() as patches:
        scratch = Path(patches.enter_context(tempfile.TemporaryDirectory()))
        # The project restores the environment when it closes.
        os.environ["HF_HUB_OFFLINE"] = "1"
        # By default, the lock on a config and the copy of a model's code go in the home folder.
        os.environ["MEGATRON_CONFIG_LOCK_DIR"] = str(scratch / "locks")
        os.environ["HF_MODULES_CACHE"] = str(scratch / "modules")

        hub = _Hub(folder, scratch / "models")
        if find_spec("huggingface_hub"):
            # The variable is read once, and a conftest may have imported the library already.
            patches.enter_context(mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", True))
        installed = [name for name in _HUB_CLIENTS if find_spec(name.partition(".")[0])]
        # All are imported first, so that none takes a replacement for the original.
        clients = [importlib.import_module(name) for name in installed]
        for client in clients:
            patches.enter_context(mock.patch.object(client, "hf_hub_download", hub.download))
            patches.enter_context(mock.patch.object(client, "try_to_load_from_cache", hub.look_up))
        yield


class _Hub:
    """The folder holds one version of each model, which stands for any revision."""

    def __init__(self, folder: Path | None, cache: Path) -> None:
        self._folder = folder
        self._cache = cache

    def look_up(self, repo_id: str, filename: str, *_: Any, **__: Any) -> str | None:
        if self._folder is None or not is_hub_id(repo_id):
            return None
        file = self._folder / repo_id / filename
        if not file.is_file():
            return None
        # Transformers reads the revision from the path, and needs one to load a model's own code.
        copy = self._cache / repo_id / "snapshots" / _REVISION / filename
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return str(copy)

    def download(
        self, repo_id: str, filename: str, *, subfolder: str | None = None, **_: Any
    ) -> str:
        filename = Path(subfolder or "", filename).as_posix()
        file = self.look_up(repo_id, filename)
        if file is not None:
            return file
        if not is_hub_id(repo_id):
            raise FileNotFoundError(f"entry not found: {repo_id} is neither a folder nor a hub id")
        if filename == CONFIG_FILE:
            # Unless it reads these words, Megatron-Bridge tries again for seven seconds.
            raise FileNotFoundError(f"repository not found: {repo_id}") from MissingModel(repo_id)

        # Transformers knows this error, and goes on without the file if it is optional.
        errors = importlib.import_module("huggingface_hub.errors")
        raise errors.LocalEntryNotFoundError(
            f"the `models` folder has no {repo_id}/{filename}; copy it there from the hub"
        )
