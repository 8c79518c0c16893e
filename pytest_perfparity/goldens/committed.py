"""The goldens of a git commit. A `blob` is the hash under which git stores a file's contents."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.git import git
from pytest_perfparity.goldens.store import SUFFIX

_SHA1_HEX_LENGTH = 40


class CommittedFolder:
    """The YAML files that one suite's folder had in a commit."""

    def __init__(self, repository: Path, suite: str, blobs: dict[str, str]) -> None:
        self._repository = repository
        self._suite = suite
        self._blobs = blobs
        self._contents: dict[str, bytes] = {}

    def file_names(self) -> list[str]:
        return list(self._blobs)

    def file_label(self, file_name: str) -> str:
        return f"{self._suite}/{file_name}"

    def has(self, file_name: str, data: bytes | None) -> bool:
        """Return whether the file had exactly these contents, without running git.

        This is only a shortcut. A file that git stores differently, for example with other line
        endings, does not match and is then compared by value.
        """
        blob = self._blobs.get(file_name)
        if blob is None or data is None:
            return blob is None and data is None
        algorithm = "sha1" if len(blob) == _SHA1_HEX_LENGTH else "sha256"
        git_object = b"blob %d\0" % len(data) + data
        return hashlib.new(algorithm, git_object, usedforsecurity=False).hexdigest() == blob

    def read_file(self, file_name: str) -> bytes | None:
        self.fetch([file_name])
        return self._contents.get(file_name)

    def fetch(self, file_names: Iterable[str]) -> None:
        """Read these files with a single git process, ahead of `read_file`."""
        wanted = [name for name in file_names if name in self._blobs and name not in self._contents]
        if wanted:
            contents = _read_blobs(self._repository, [self._blobs[name] for name in wanted])
            self._contents.update(zip(wanted, contents, strict=True))


def committed_suites(repository: Path, commit: str, golden: Path) -> dict[str, CommittedFolder]:
    """Return the folders that the golden folder had in this commit, by name."""
    folder = golden.relative_to(repository)
    command = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit]
    listing = git(repository, *command, "--", folder.as_posix())

    blobs_by_suite: dict[str, dict[str, str]] = {}
    for entry in os.fsdecode(listing).split("\0"):
        if not entry:
            continue
        details, _, path = entry.partition("\t")
        _mode, object_type, blob = details.split()
        if object_type == "commit":
            raise UserError(
                f"{path} is a submodule; --perfparity-base reads goldens from this repository only"
            )
        suite, _, file_name = Path(path).relative_to(folder).as_posix().partition("/")
        if file_name.endswith(SUFFIX):
            blobs_by_suite.setdefault(suite, {})[file_name] = blob

    suites = {}
    for suite, blobs in blobs_by_suite.items():
        suites[suite] = CommittedFolder(repository, suite, blobs)
    return suites


def _read_blobs(repository: Path, blobs: list[str]) -> Iterator[bytes]:
    request = "".join(f"{blob}\n" for blob in blobs)
    output = git(repository, "cat-file", "--batch", stdin=request.encode())

    # For each blob, git prints "HASH blob SIZE\nCONTENTS\n" or "HASH missing\n".
    position = 0
    for blob in blobs:
        start = output.index(b"\n", position) + 1
        size = output[position:start].split()[-1]
        if not size.isdigit():
            raise UserError(
                f"the golden {blob} of the merge base is missing from this clone; "
                "run `git fetch --refetch`"
            )
        end = start + int(size)
        yield output[start:end]
        position = end + 1
