"""Makes strings the same in every checkout."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pytest_perfparity.core.git import enclosing_repository
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.core.secrets.text import Redactor

ROOT_PLACEHOLDER = "<root>"
REPOSITORY_PLACEHOLDER = "<repository>"

# A folder counts only as a whole path: /app matches neither /mnt/app nor /application.
_PATH_START = (
    r"(?:(?<![\w.~/-])"  # Not in the middle of another path,
    r"|(?<=://)"  # or after a URL's scheme, as in file:///app,
    r"|(?<=(?<!\S)-[A-Za-z]))"  # or after a short flag, as in -I/app.
)
_PATH_END = r"(?![\w-]|\.\w)"
_NEVER_MATCHES = "(?!)"


class PortableText:
    """Knows what differs between machines: the checkout's folders, and the secret variables."""

    def __init__(self, root: Path, secrets: Secrets) -> None:
        self._secrets = secrets
        self._environment_secrets: tuple[str, ...] = ()
        self._placeholders = _placeholders_by_folder(root)
        self._folder_pattern = _folder_pattern(self._placeholders)

    def refresh_secrets(self) -> bool:
        """Read the secrets in the environment again, and return whether they changed."""
        previous = self._environment_secrets
        self._environment_secrets = self._secrets.distinctive_in_environment()
        return self._environment_secrets != previous

    def redactor(self) -> Redactor:
        """Return a new redactor for one config."""
        return Redactor(self._secrets.names, self._environment_secrets, hides_unset=True)

    def replace_folders(self, text: str) -> str:
        """Return the text with placeholders for this checkout's folders."""
        if os.sep not in text and "/" not in text:
            return text
        return self._folder_pattern.sub(self._placeholder_for, text)

    def _placeholder_for(self, match: re.Match[str]) -> str:
        return self._placeholders[match[0]]


def _folder_pattern(folders: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(folders, key=len, reverse=True)
    any_folder = "|".join(map(re.escape, longest_first)) or _NEVER_MATCHES
    return re.compile(f"{_PATH_START}(?:{any_folder}){_PATH_END}")


def _placeholders_by_folder(root: Path) -> dict[str, str]:
    folders = {root: ROOT_PLACEHOLDER}
    repository = enclosing_repository(root)
    if repository:
        folders.setdefault(repository, REPOSITORY_PLACEHOLDER)

    # Builders run in the root. If a working directory above or below the root were replaced too,
    # the same string would be captured differently depending on where pytest was started.
    cwd = Path.cwd()
    real_root = root.resolve()
    if not cwd.is_relative_to(real_root) and not real_root.is_relative_to(cwd):
        folders.setdefault(cwd, ROOT_PLACEHOLDER)

    placeholders = {}
    for folder, placeholder in folders.items():
        if folder == folder.parent:
            continue  # The root of the file system is part of every path.
        for spelling in _spellings(folder):
            placeholders[spelling] = placeholder
    return placeholders


def _spellings(folder: Path) -> list[str]:
    """Return every way in which a config may name this folder."""
    real_folder = folder.resolve()
    spellings = [folder.as_posix(), str(folder), str(real_folder)]
    # If the checkout was reached through a symlink, $PWD has another name for it.
    shell_cwd = Path(os.environ.get("PWD", ""))
    for path in (shell_cwd, *shell_cwd.parents):
        if path.is_absolute() and path.resolve() == real_folder:
            spellings.append(str(path))
    return spellings
