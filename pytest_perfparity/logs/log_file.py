"""A file as a stream of lines, whatever its compression, encoding and line ends."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import encoding_of

#: A JSON document is read whole, unlike logs, CSV and JSON Lines.
LARGEST_DOCUMENT = 256 * 2**20

_CHUNK = 2**18
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class LogFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        #: Set once reading has met the end of a gzip file too early.
        self.is_cut = False
        #: Enough of the file to tell its format.
        self.head = next(self._chunks(), "")

    def lines(self, longest: int = 2**20) -> Iterator[str]:
        """Each line with its `\\n`, which a cut last line lacks. Only the end of an overlong line is kept."""
        rest = ""
        for chunk in self._chunks():
            *whole, rest = (rest[-longest:] + chunk).split("\n")
            for line in whole:
                yield line + "\n"
        if rest:
            yield rest

    def text(self) -> str:
        chunks = []
        for number, chunk in enumerate(self._chunks()):
            if number * _CHUNK > LARGEST_DOCUMENT:
                raise UserError(
                    f"is larger than the limit of {LARGEST_DOCUMENT // 2**20} MiB for JSON; use JSON Lines"
                )
            chunks.append(chunk)
        return "".join(chunks)

    def _chunks(self) -> Iterator[str]:
        with ExitStack() as files:
            binary: Any = files.enter_context(self._path.open("rb"))
            if binary.peek(2)[:2] == b"\x1f\x8b":
                binary = io.BufferedReader(_UntilCut(files.enter_context(gzip.open(binary)), self))
            text = files.enter_context(
                io.TextIOWrapper(binary, encoding_of(binary.peek(8)[:8]), errors="replace")
            )
            while chunk := text.read(_CHUNK):
                yield chunk


class _UntilCut(io.RawIOBase):
    """A job that is killed leaves its gzip stream without an end. What came before is still its log."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, source: LogFile) -> None:
        self._stream: Any = stream
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto1(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self._source.is_cut = True
            return 0


def without_colours(line: str) -> str:
    return _COLOUR.sub("", line) if "\x1b" in line else line
