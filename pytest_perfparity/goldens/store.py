"""The folder that holds one suite's goldens."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import encoding_of, read_bytes
from pytest_perfparity.core.files.writing import write_atomically
from pytest_perfparity.goldens.file_format import HEADER_SEARCH_LIMIT, format_version

SUFFIX = ".yaml"
LONGEST_FILE_NAME = 255

# A leading dot is unsafe too: it would hide the file, or lead out of the folder.
_UNSAFE_CHARACTER = re.compile(r"[^\w.+=@,()\[\]-]|^\.")


def golden_file_name(case: str) -> str:
    """Return a relative path that stays inside the folder, and that no other case shares."""
    parts = case.split("/")
    if "" in parts:
        # A path cannot have an empty part, so this name's slashes are escaped instead.
        parts = [case]
    safe_parts = [_UNSAFE_CHARACTER.sub(_percent_encode, part) for part in parts]
    return "/".join(safe_parts) + SUFFIX


def case_name_of(file_name: str) -> str:
    """Return the case that a golden belongs to. This reverses `golden_file_name`."""
    return unquote(file_name.removesuffix(SUFFIX))


def _percent_encode(match: re.Match[str]) -> str:
    character = match[0]
    encoded = quote(character, safe="", errors="surrogatepass")
    if encoded == character:  # `quote` never encodes "." or "~".
        return f"%{ord(character):02X}"
    return encoded


class GoldenStore:
    """Reads, writes and lists the goldens of one suite."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self._folder_label = Path(os.path.relpath(folder, root)).as_posix()

    def label(self, case: str) -> str:
        """Return the path of the case's golden, as messages show it."""
        return self.file_label(golden_file_name(case))

    def file_label(self, file_name: str) -> str:
        """Return the path of a file in the folder, as messages show it."""
        return f"{self._folder_label}/{file_name}"

    def exists(self, case: str) -> bool:
        return (self.folder / golden_file_name(case)).exists()

    def read(self, case: str) -> bytes | None:
        """Return the contents of the case's golden, or None if it has none."""
        file_name = golden_file_name(case)
        path = self.folder / file_name
        if not path.exists():
            return None
        return read_bytes(path, self.file_label(file_name))

    def write(self, case: str, text: str) -> None:
        write_atomically(self.folder / golden_file_name(case), text, self.label(case))

    def remove(self, file_name: str) -> None:
        """Delete a golden, and also its subfolder if that is now empty."""
        path = self.folder / file_name
        try:
            path.unlink(missing_ok=True)
            if path.parent != self.folder and not any(path.parent.iterdir()):
                path.parent.rmdir()
        except OSError as error:
            label = self.file_label(file_name)
            raise UserError(f"{label}: cannot be removed ({error.strerror})") from None

    def own_cases(self) -> list[str]:
        """Return the cases that have a golden directly in the folder, sorted."""
        cases = []
        for path in self.folder.glob(f"*{SUFFIX}"):
            if path.is_file() and is_golden(path):
                cases.append(case_name_of(path.name))
        return sorted(cases)

    def others_than(self, cases: list[str]) -> Iterator[str]:
        """Yield the file names of the goldens that belong to none of these cases."""
        known_names = set(map(golden_file_name, cases))
        known_by_lower_case = {name.lower(): name for name in known_names}
        for file_name in self._yaml_file_names():
            if file_name in known_names:
                continue
            # If the file system ignores letter case, a renamed case still owns its old file.
            known_name = known_by_lower_case.get(file_name.lower())
            if known_name is not None and self._is_alias(known_name, file_name):
                continue
            if is_golden(self.folder / file_name):
                yield file_name

    def _yaml_file_names(self) -> Iterator[str]:
        """Yield the relative path of every YAML file in the folder and its subfolders."""
        for folder, _, names in sorted(os.walk(self.folder)):
            prefix = Path(folder).relative_to(self.folder).as_posix() + "/"
            for name in sorted(names):
                if name.endswith(SUFFIX):
                    yield (prefix + name).removeprefix("./")

    def _is_alias(self, name: str, file_name: str) -> bool:
        """Return whether `name` is a different path to the existing file `file_name`."""
        alias = self.folder / name
        path = self.folder / file_name
        return alias != path and alias.exists() and alias.samefile(path)


def is_golden(path: Path) -> bool:
    """Return whether the file can be read and has a golden's header."""
    try:
        with path.open("rb") as file:
            start = file.read(HEADER_SEARCH_LIMIT)
    except OSError:
        return False
    text = start.decode(encoding_of(start), "replace")
    return format_version(text) is not None
