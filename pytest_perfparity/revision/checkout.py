"""A revision's files, with those of its submodules, written out without touching the repository."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.git import git, git_line, repository_of, resolve

# With these on, even an index of our own would leave files in .git, or leave out part of the tree.
_PLAIN_INDEX = (
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.sparseCheckout=false",
    "-c",
    "core.fsmonitor=false",
)


@dataclass(frozen=True)
class _Tree:
    repository: Path
    commit: str
    place: Path


class Checkout:
    def __init__(self, folder: Path, ref: str) -> None:
        self.top = repository_of(folder)
        self.commit = resolve(self.top, ref)
        self._trees = list(self._with_submodules(_Tree(self.top, self.commit, Path())))

    def _with_submodules(self, tree: _Tree) -> Iterator[_Tree]:
        yield tree
        for entry in git(tree.repository, "ls-tree", "-r", "-z", tree.commit).split(b"\0"):
            if not entry.startswith(b"160000"):
                continue
            header, _, name = os.fsdecode(entry).partition("\t")
            module = _Tree(tree.repository / name, header.split()[2], tree.place / name)
            if not (module.repository / ".git").exists():
                continue  # today's code does without it; if the old code does not, its import fails by name
            if git_line(module.repository, "cat-file", "-e", module.commit) is None:
                place = os.path.relpath(module.repository)
                raise UserError(
                    f"the submodule {place} lacks the commit that this revision pins; "
                    f"run `git -C {place} fetch origin {module.commit}`"
                )
            yield from self._with_submodules(module)

    def write_to(self, folder: Path, scratch: Path) -> None:
        # Not `git worktree`, which registers itself, nor `git archive`, which obeys export-ignore.
        (folder / ".git").mkdir(parents=True)  # marks the top, for the <repository> placeholder
        for number, tree in enumerate(self._trees):
            variables = {
                "GIT_INDEX_FILE": str(scratch / f"index{number}"),
                "GIT_LFS_SKIP_SMUDGE": "1",
            }
            prefix = f"--prefix={(folder / tree.place).as_posix()}/"
            git(tree.repository, *_PLAIN_INDEX, "read-tree", tree.commit, variables=variables)
            git(
                tree.repository,
                *_PLAIN_INDEX,
                "checkout-index",
                "--all",
                prefix,
                variables=variables,
            )
