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
    resolve,
    revision_label,
)
from pytest_perfparity.core.results import Difference, GoldenChange, GoldenChangeKind
from pytest_perfparity.goldens.file_format import format_version, parse_both
from pytest_perfparity.goldens.store import SUFFIX, case_name_of, is_golden
from pytest_perfparity.snapshot.diff import differences
from pytest_perfparity.snapshot.tree import Tree

#: From a golden's tree to the figures that a reviewer should see.
Summarise = Callable[[Tree], Tree]


class GoldenHistory:
    def __init__(self, golden: Path, root: Path, ref: str) -> None:
        self._top = repository_of(root)
        self._golden = golden.resolve()
        if not self._golden.is_relative_to(self._top):
            raise UserError(
                f"--perfparity-base needs the goldens inside the repository, and {golden} is outside it"
            )
        base = git_line(self._top, "merge-base", "HEAD", resolve(self._top, ref))
        if not base:
            fix = (
                f"run `git fetch --unshallow`. {DEPTH_HINT}"
                if is_shallow(self._top)
                else "name an ancestor's branch"
            )
            raise UserError(f"HEAD and {ref} have no merge base in this clone; {fix}")
        self._base = base
        self.label = revision_label(ref, base)

    def changes(self, summaries: Mapping[str, Summarise]) -> list[GoldenChange]:
        """`summaries` are by suite, for goldens whose raw content would tell a reviewer nothing."""
        then = self._blobs_at_base()
        files = (path for path in self._golden.rglob(f"*{SUFFIX}") if path.is_file())
        now = {path.relative_to(self._golden).as_posix(): path for path in files}
        stale = {
            name: blob
            for name, blob in then.items()
            if name not in now or not _has_hash(now[name], blob)
        }
        found = [
            _change(name, "added")
            for name in now.keys() - then.keys()
            if "/" in name and is_golden(now[name])
        ]
        for name, old in zip(stale, self._contents(list(stale.values())), strict=True):
            if name not in now:
                if format_version(old[:4096].decode("utf-8-sig", "replace")):
                    found.append(_change(name, "removed"))
            elif changed := _compared(name, old, now[name], summaries.get(name.partition("/")[0])):
                found.append(_change(name, "changed", changed))
        return sorted(found, key=lambda change: (change.suite, change.case))

    def _blobs_at_base(self) -> dict[str, str]:
        folder = self._golden.relative_to(self._top)
        listed = git(
            self._top,
            "--literal-pathspecs",
            "ls-tree",
            "-r",
            "-z",
            self._base,
            "--",
            folder.as_posix(),
        )
        blobs = {}
        for entry in filter(None, os.fsdecode(listed).split("\0")):
            header, _, path = entry.partition("\t")
            name = Path(path).relative_to(folder).as_posix()
            if header.split()[1] == "commit":
                raise UserError(
                    f"{path} is a submodule; --perfparity-base reads goldens from this repository only"
                )
            if name.endswith(SUFFIX) and "/" in name:
                blobs[name] = header.split()[2]
        return blobs

    def _contents(self, blobs: list[str]) -> Iterator[bytes]:
        output = git(
            self._top, "cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in blobs).encode()
        )
        position = 0
        for blob in blobs:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise UserError(
                    f"this clone lacks the golden {blob} of the merge base; run `git fetch --refetch`"
                )
            yield output[start : start + int(size)]
            position = start + int(size) + 1


def _has_hash(path: Path, blob: str) -> bool:
    """A shortcut for the usual case. A file that git stores differently is compared by value."""
    data = read_bytes(path, path.name)
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return (
        hashlib.new(algorithm, b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()
        == blob
    )


def _compared(
    name: str, old: bytes, path: Path, summarise: Summarise | None
) -> tuple[Difference, ...]:
    try:
        texts = decode(old, name), decode(read_bytes(path, name), name)
        if not any(map(format_version, texts)):
            return ()
        trees = parse_both(*texts, name, whole=summarise is not None)
        found = differences(*trees)
        if not summarise or not found:
            return found
        before, after = map(summarise, trees)
        return differences(before, after) or (
            Difference(ROOT, message="replaced, with the same overall figures"),
        )
    except UserError as error:
        return (Difference(ROOT, message=f"changed, and one side cannot be read: {error}"),)


def _change(name: str, kind: str, found: tuple[Difference, ...] = ()) -> GoldenChange:
    suite, _, file_name = name.partition("/")
    return GoldenChange(suite, case_name_of(file_name), GoldenChangeKind(kind), found)
