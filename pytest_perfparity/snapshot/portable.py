"""Strings made the same in every checkout and safe to commit."""

import os
import re
from pathlib import Path

from pytest_perfparity.core.git import enclosing_repository
from pytest_perfparity.core.secrets import REDACTED, Secrets

ROOT_PLACEHOLDER = "<root>"
REPOSITORY_PLACEHOLDER = "<repository>"


class Portable:
    def __init__(self, root: Path, secrets: Secrets) -> None:
        self._secrets = secrets
        self._values: tuple[str, ...] = ()
        self._placeholders = _placeholders(root)
        folders = (
            "|".join(map(re.escape, sorted(self._placeholders, key=len, reverse=True))) or "(?!)"
        )
        # /work must match neither /workspace nor /mnt/work.
        self._folders = re.compile(
            rf"(?:(?<![\w.~/-])|(?<=://)|(?<=(?<!\S)-[A-Za-z]))(?:{folders})(?![\w-]|\.\w)"
        )

    def read_environment(self) -> bool:
        """Take note of the secrets in the environment now. True if they changed."""
        before, self._values = self._values, self._secrets.in_environment()
        return before != self._values

    def without_folders(self, text: str) -> str:
        return self._folders.sub(lambda found: self._placeholders[found[0]], text)

    def convert(self, text: str) -> tuple[str, bool]:
        """The portable text, and whether a secret was taken out."""
        text = self._secrets.hide(text, self._values)
        return self.without_folders(text), REDACTED in text


def _placeholders(root: Path) -> dict[str, str]:
    folders = {root: ROOT_PLACEHOLDER}
    if repository := enclosing_repository(root):
        folders.setdefault(repository, REPOSITORY_PLACEHOLDER)
    # Builders run in the root. A working directory above or below it would make one string read
    # differently depending on where pytest was started.
    here = Path.cwd()
    if not (here.is_relative_to(root.resolve()) or root.resolve().is_relative_to(here)):
        folders.setdefault(here, ROOT_PLACEHOLDER)
    return {
        spelling: placeholder
        for folder, placeholder in folders.items()
        if folder != folder.parent
        for spelling in _spellings(folder)
    }


def _spellings(folder: Path) -> list[str]:
    """In a checkout that is reached through a symlink, $PWD names it differently."""
    typed = Path(os.environ.get("PWD", ""))
    linked = [
        path
        for path in (typed, *typed.parents)
        if path.is_absolute() and path.resolve() == folder.resolve()
    ]
    return [folder.as_posix(), *map(str, (folder, folder.resolve(), *linked))]
