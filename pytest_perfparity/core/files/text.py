"""Text files: any usual encoding and line ending in, whole files out."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import Path

from pytest_perfparity.core.errors import UserError

#: Settings, configs and goldens. A real golden is about 40 kB.
LARGEST_FILE = 64 * 2**20

CONFLICT = "holds merge-conflict markers; resolve the conflict"

_CONFLICT_MARKER = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_DRAFT = ".perfparity-draft"
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts with these bytes."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = start[0:8:2], start[1:8:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    if odd and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8-sig"


def read_bytes(path: Path, label: str, limit: int = LARGEST_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= limit:
                return file.read()
    except OSError as error:
        raise unreadable(label, error) from None
    raise UserError(
        f"{label}: is larger than the limit of {limit // 2**20} MiB; is it the right file?"
    )


def unreadable(label: str, error: OSError) -> UserError:
    return UserError(
        f"{label}: cannot be read ({error.strerror or error}); check the path and its permissions"
    )


def read_text(path: Path, label: str, limit: int = LARGEST_FILE) -> str:
    return decode(read_bytes(path, label, limit), label)


def decode(data: bytes, label: str) -> str:
    """The text of a file with `\\n` line ends. Refuses what git leaves in the place of a file's content."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{label}:{line}: is not UTF-8 text; save it as UTF-8") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    refuse_git_leftovers(text, label)
    return text


def refuse_git_leftovers(text: str, label: str) -> None:
    if text.startswith(_LFS_POINTER):
        raise UserError(f"{label}: is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if "<<<<<<<" in text and (marker := _CONFLICT_MARKER.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        raise UserError(f"{label}: line {line}: {CONFLICT}")


def write_atomically(path: Path, text: str, label: str) -> None:
    """Replace the file whole or not at all, whenever the process dies or the disk fills."""
    draft = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}{_DRAFT}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if not isinstance(error, OSError):
            raise
        raise UserError(
            f"{label}: cannot be written ({error.strerror or error}) and was left as it was; "
            "check the folder's permissions and the free space"
        ) from None


def sweep_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left, but not those of an update that is running now."""
    for draft in folder.rglob(f".*-*{_DRAFT}") if os.name == "posix" else ():
        with suppress(OSError, ValueError, OverflowError):
            try:
                os.kill(int(draft.name[1:].partition("-")[0]), 0)  # signal 0 only asks
            except ProcessLookupError:
                draft.unlink()
