"""How the goldens in the working tree differ from those at the merge base with a revision."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from pytest_perfparity.core.config_paths import ROOT
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import decode, read_bytes
from pytest_perfparity.core.git import (
    DEPTH_HINT,
    git,
    git_line,
    is_shallow,
    repository_of,
    resolve_commit,
    revision_label,
)
from pytest_perfparity.core.results import Difference, GoldenChange, GoldenChangeKind
from pytest_perfparity.goldens.file_format import HEADER_SEARCH_LIMIT, format_version, parse_both
from pytest_perfparity.goldens.store import SUFFIX, case_name_of, is_golden
from pytest_perfparity.snapshot.diff import differences
from pytest_perfparity.snapshot.tree import Tree

#: Turns a golden's tree into the metrics that a reviewer should see.
Summarise = Callable[[Tree], Tree]

_SHA1_HEX_LENGTH = 40


class GoldenHistory:
    """Compares the golden folder with its state at the merge base of HEAD and `ref`.

    A golden's `name` is its path in that folder, such as `perf/llama3_8b.yaml`. A `blob` is the
    hash under which git stores a file's contents.
    """

    def __init__(self, golden: Path, root: Path, ref: str) -> None:
        self._repository = repository_of(root)
        self._folder = golden.resolve()
        if not self._folder.is_relative_to(self._repository):
            raise UserError(
                "--perfparity-base needs the goldens inside the repository, "
                f"and {golden} is outside it"
            )
        self._base = _merge_base(self._repository, ref)
        self.label = revision_label(ref, self._base)

    def changes(self, summaries: Mapping[str, Summarise]) -> list[GoldenChange]:
        """Return the goldens that were added, removed or changed, sorted by suite and case.

        `summaries` has a function for each suite whose raw goldens would tell a reviewer nothing.
        """
        old_blobs = self._blobs_at_base()
        files = self._files_in_worktree()

        changes = []
        for name, path in files.items():
            if name not in old_blobs and _is_in_a_suite(name) and is_golden(path):
                changes.append(_golden_change(name, GoldenChangeKind.ADDED))

        outdated_blobs = {}
        for name, blob in old_blobs.items():
            if name not in files or not _matches_blob(files[name], blob):
                outdated_blobs[name] = blob
        old_contents = self._read_blobs(list(outdated_blobs.values()))

        for name, old_data in zip(outdated_blobs, old_contents, strict=True):
            if name in files:
                suite, _, _ = name.partition("/")
                found = _compare_versions(name, old_data, files[name], summaries.get(suite))
                if found:
                    changes.append(_golden_change(name, GoldenChangeKind.CHANGED, found))
            elif _has_golden_header(old_data):
                changes.append(_golden_change(name, GoldenChangeKind.REMOVED))
        return sorted(changes, key=lambda change: (change.suite, change.case))

    def _files_in_worktree(self) -> dict[str, Path]:
        files = {}
        for path in self._folder.rglob(f"*{SUFFIX}"):
            if path.is_file():
                name = path.relative_to(self._folder).as_posix()
                files[name] = path
        return files

    def _blobs_at_base(self) -> dict[str, str]:
        """Return the blob of each YAML file that was in a suite's folder, by name."""
        folder = self._folder.relative_to(self._repository)
        command = ["--literal-pathspecs", "ls-tree", "-r", "-z", self._base]
        listing = git(self._repository, *command, "--", folder.as_posix())

        blobs = {}
        for entry in os.fsdecode(listing).split("\0"):
            if not entry:
                continue
            details, _, path = entry.partition("\t")
            _mode, object_type, blob = details.split()
            name = Path(path).relative_to(folder).as_posix()
            if object_type == "commit":
                raise UserError(
                    f"{path} is a submodule; "
                    "--perfparity-base reads goldens from this repository only"
                )
            if name.endswith(SUFFIX) and _is_in_a_suite(name):
                blobs[name] = blob
        return blobs

    def _read_blobs(self, blobs: list[str]) -> Iterator[bytes]:
        """Yield the contents of each blob, using a single git process."""
        request = "".join(f"{blob}\n" for blob in blobs)
        output = git(self._repository, "cat-file", "--batch", stdin=request.encode())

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


def _merge_base(repository: Path, ref: str) -> str:
    base = git_line(repository, "merge-base", "HEAD", resolve_commit(repository, ref))
    if base:
        return base
    if is_shallow(repository):
        fix = f"run `git fetch --unshallow`. {DEPTH_HINT}"
    else:
        fix = "name a branch that shares history with HEAD"
    raise UserError(f"HEAD and {ref} have no merge base in this clone; {fix}")


def _is_in_a_suite(name: str) -> bool:
    """Every golden is in the folder of its suite, never directly in the golden folder."""
    return "/" in name


def _has_golden_header(data: bytes) -> bool:
    start = data[:HEADER_SEARCH_LIMIT].decode("utf-8-sig", "replace")
    return bool(format_version(start))


def _matches_blob(path: Path, blob: str) -> bool:
    """Return whether the file has exactly the blob's contents, without running git.

    This is only a shortcut. A file that git stores differently, for example with other line
    endings, does not match and is then compared by value.
    """
    data = read_bytes(path, path.name)
    algorithm = "sha1" if len(blob) == _SHA1_HEX_LENGTH else "sha256"
    git_object = b"blob %d\0" % len(data) + data
    return hashlib.new(algorithm, git_object, usedforsecurity=False).hexdigest() == blob


def _compare_versions(
    name: str, old_data: bytes, path: Path, summarise: Summarise | None
) -> tuple[Difference, ...]:
    """Return how the file at `path` differs from its old contents."""
    try:
        old_text = decode(old_data, name)
        new_text = decode(read_bytes(path, name), name)
        if not format_version(old_text) and not format_version(new_text):
            return ()  # The file is not a golden.

        old_tree, new_tree = parse_both(old_text, new_text, name, whole=summarise is not None)
        found = differences(old_tree, new_tree)
        if summarise is None or not found:
            return found

        found_in_summary = differences(summarise(old_tree), summarise(new_tree))
        if found_in_summary:
            return found_in_summary
        return (Difference(ROOT, message="replaced, with the same overall metrics"),)
    except UserError as error:
        return (Difference(ROOT, message=f"changed, and one side cannot be read: {error}"),)


def _golden_change(
    name: str, kind: GoldenChangeKind, found: tuple[Difference, ...] = ()
) -> GoldenChange:
    suite, _, file_name = name.partition("/")
    return GoldenChange(suite, case_name_of(file_name), kind, found)
