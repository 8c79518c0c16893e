"""Read text files in any common encoding and with any line ending."""

import codecs
import os
import re
from pathlib import Path

from pytest_perfparity.core.errors import UserError, with_label

_MIB = 2**20

#: The size limit for settings, configs and goldens. A real golden is about 40 kB.
LARGEST_FILE = 64 * _MIB

MERGE_CONFLICT_MESSAGE = "contains merge-conflict markers; resolve the conflict"

_CONFLICT_MARKER = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


def encoding_of(start: bytes) -> str:
    """Return the encoding of a file that starts with these bytes."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Without a byte order mark, ASCII text in UTF-16 has a zero in every second byte.
    even_bytes = start[0:8:2]
    odd_bytes = start[1:8:2]
    if odd_bytes and all(even_bytes) and not any(odd_bytes):
        return "utf-16-le"
    if odd_bytes and all(odd_bytes) and not any(even_bytes):
        return "utf-16-be"
    return "utf-8-sig"


def read_bytes(path: Path, label: str, limit: int = LARGEST_FILE) -> bytes:
    """Read a file of at most `limit` bytes. Error messages refer to the file as `label`."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise UserError(
                    f"{label}: is larger than the limit of {limit // _MIB} MiB; "
                    "is it the right file?"
                )
            return file.read()
    except OSError as error:
        raise unreadable_file_error(label, error) from None


def unreadable_file_error(label: str, error: OSError) -> UserError:
    """Return the error to raise for a file that cannot be read."""
    return UserError(
        f"{label}: cannot be read ({error.strerror or error}); check the path and its permissions"
    )


def read_text(path: Path, label: str, limit: int = LARGEST_FILE) -> str:
    return decode(read_bytes(path, label, limit), label)


def decode(data: bytes, label: str) -> str:
    """Decode the content of a file, and convert its line endings to newlines."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{label}:{line}: is not UTF-8 text; save it as UTF-8") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    reject_git_leftovers(text, label)
    return text


def reject_git_leftovers(text: str, label: str) -> None:
    """Raise if the text is a Git LFS pointer or has an unresolved merge conflict.

    The message starts with the label, unless the label is empty.
    """
    if text.startswith(_LFS_POINTER):
        cause = "is a Git LFS pointer, not the file itself; run `git lfs pull`"
        raise UserError(with_label(label, cause))
    if "<<<<<<<" not in text:  # This is much faster than the regular expression.
        return
    marker = _CONFLICT_MARKER.search(text)
    if marker:
        line = text.count("\n", 0, marker.start()) + 1
        raise UserError(with_label(label, f"line {line}: {MERGE_CONFLICT_MESSAGE}"))
