"""Makes the checkout of an old revision a git repository, because builders may call git.

It looks like the user's repository after `git reset --hard` to that revision. It reads the user's
objects where they are, and everything else is its own, so nothing done in it reaches the original.
"""

import os
import shutil
from pathlib import Path

from pytest_perfparity.core.git import git, git_line

# Git exports these to its hooks. They would send a builder's git to the user's repository.
_LOCATION_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)
# What a builder may record about its origin. Other settings could point into the working tree.
_COPIED_SETTINGS = r"^(remote\..*\.(url|fetch)|user\.(name|email))$"
_SHA1_LENGTH = 40
_SHA1_CONFIG = "[core]\nrepositoryformatversion = 0\nbare = false\n"
_SHA256_CONFIG = (
    "[core]\nrepositoryformatversion = 1\nbare = false\n[extensions]\nobjectformat = sha256\n"
)


def forget_outer_repository() -> None:
    """Make git find its repository by the working directory, also when a git hook runs pytest."""
    for name in _LOCATION_VARIABLES:
        os.environ.pop(name, None)


def create_repository(folder: Path, original: Path, commit: str) -> None:
    """Create `folder/.git`, with `commit` as its HEAD and no index yet.

    `git clone --shared` would copy all objects of a shallow clone, and would run the user's hooks.
    """
    git_folder = folder / ".git"
    (git_folder / "refs/heads").mkdir(parents=True)
    (git_folder / "objects/info").mkdir(parents=True)

    objects = _git_path(original, "objects")
    (git_folder / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    shallow = _git_path(original, "shallow")
    if shallow.exists():
        shutil.copyfile(shallow, git_folder / "shallow")

    _write_refs(git_folder, original, commit)
    _write_config(git_folder / "config", original, commit)


def _git_path(repository: Path, name: str) -> Path:
    path = git(repository, "rev-parse", "--git-path", name).removesuffix(b"\n")
    return repository / os.fsdecode(path)


def _write_refs(git_folder: Path, original: Path, commit: str) -> None:
    """Copy the branches and tags, and move the current branch back to the commit."""
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    refs = git(original, "for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    (git_folder / "packed-refs").write_bytes(refs)

    branch = git_line(original, "symbolic-ref", "--quiet", "HEAD")
    if not branch:
        (git_folder / "HEAD").write_text(f"{commit}\n")
        return
    (git_folder / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n"))
    # A branch's own file takes precedence over its line in packed-refs.
    branch_file = git_folder / branch
    branch_file.parent.mkdir(parents=True, exist_ok=True)
    branch_file.write_text(f"{commit}\n")


def _write_config(file: Path, original: Path, commit: str) -> None:
    file.write_text(_SHA1_CONFIG if len(commit) == _SHA1_LENGTH else _SHA256_CONFIG)
    listing = git_line(original, "config", "--local", "--null", "--get-regexp", _COPIED_SETTINGS)
    for setting in (listing or "").split("\0"):
        key, _, value = setting.partition("\n")
        if value:
            git(original, "config", "--file", str(file), "--add", key, value)
