"""The folder that holds one suite's goldens."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import encoding_of, read_bytes, write_atomically
from pytest_perfparity.goldens.file_format import format_version

SUFFIX = ".yaml"
LONGEST_FILE_NAME = 255

_UNSAFE = re.compile(r"[^\w.+=@,()\[\]-]|^\.")


def golden_file_name(case: str) -> str:
    """A relative path that stays inside the folder, and that no other name shares."""
    parts = case.split("/")
    return (
        "/".join(_UNSAFE.sub(_percent_encoded, part) for part in (parts if all(parts) else [case]))
        + SUFFIX
    )


def case_name_of(file_name: str) -> str:
    return unquote(file_name.removesuffix(SUFFIX))


def _percent_encoded(found: re.Match[str]) -> str:
    text = quote(found[0], safe="", errors="surrogatepass")
    return text if text != found[0] else f"%{ord(text):02X}"


class GoldenStore:
    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self._label = Path(os.path.relpath(folder, root)).as_posix()

    def label(self, case: str) -> str:
        return self.file_label(golden_file_name(case))

    def exists(self, case: str) -> bool:
        return (self.folder / golden_file_name(case)).exists()

    def read(self, case: str) -> bytes | None:
        name = golden_file_name(case)
        path = self.folder / name
        return read_bytes(path, self.file_label(name)) if path.exists() else None

    def write(self, case: str, text: str) -> None:
        write_atomically(self.folder / golden_file_name(case), text, self.label(case))

    def remove(self, file_name: str) -> None:
        path = self.folder / file_name
        try:
            path.unlink(missing_ok=True)
            if path.parent != self.folder and not any(path.parent.iterdir()):
                path.parent.rmdir()
        except OSError as error:
            raise UserError(
                f"{self.file_label(file_name)}: cannot be removed ({error.strerror})"
            ) from None

    def own_cases(self) -> list[str]:
        """The cases that have a golden directly in the folder."""
        return sorted(
            case_name_of(path.name)
            for path in self.folder.glob(f"*{SUFFIX}")
            if path.is_file() and is_golden(path)
        )

    def others_than(self, cases: list[str]) -> Iterator[str]:
        """The file names of the goldens that belong to none of these cases."""
        known = set(map(golden_file_name, cases))
        by_lower_case = {name.lower(): name for name in known}
        for folder, _, names in sorted(os.walk(self.folder)):
            prefix = Path(folder).relative_to(self.folder).as_posix() + "/"
            for name in sorted(names):
                file_name = (prefix + name).removeprefix("./")
                if file_name in known or not name.endswith(SUFFIX):
                    continue
                path = self.folder / file_name
                # Where the file system ignores letter case, a renamed case still owns its old file.
                twin = self.folder / by_lower_case.get(file_name.lower(), file_name)
                if (twin == path or not (twin.exists() and twin.samefile(path))) and is_golden(
                    path
                ):
                    yield file_name

    def file_label(self, file_name: str) -> str:
        return f"{self._label}/{file_name}"


def is_golden(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return format_version(start.decode(encoding_of(start), "replace")) is not None
