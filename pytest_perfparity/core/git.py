"""Asking git."""

import os
import subprocess
from pathlib import Path

from pytest_perfparity.core.errors import UserError

DEPTH_HINT = "In GitHub Actions, give actions/checkout `fetch-depth: 0`"


class GitError(UserError):
    pass


def git(
    folder: Path, *arguments: str, stdin: bytes = b"", variables: dict[str, str] | None = None
) -> bytes:
    # Inside a git hook these point at the outer repository, whatever folder git is run in.
    inherited = {
        k: v
        for k, v in os.environ.items()
        if k not in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    }
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=inherited | (variables or {}),
            input=stdin,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror}); install it") from None
    if done.returncode:
        raise GitError(f"git failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def git_line(folder: Path, *arguments: str) -> str | None:
    """What git answers, or None if it refuses."""
    try:
        return os.fsdecode(git(folder, *arguments)).strip()
    except GitError:
        return None


def enclosing_repository(folder: Path) -> Path | None:
    """The top of the checkout, found without running git."""
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def folder_in_repository(folder: Path) -> str:
    return folder.relative_to(enclosing_repository(folder) or folder).as_posix()


def current_commit(folder: Path) -> str | None:
    return git_line(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def repository_of(folder: Path) -> Path:
    try:
        return Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel")).strip()).resolve()
    except GitError as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"comparing with a revision needs a git checkout, and {cause}") from None


def revision_label(ref: str, commit: str) -> str:
    return commit[:10] if commit.startswith(ref) else f"{ref} ({commit[:10]})"


def is_shallow(repository: Path) -> bool:
    return git_line(repository, "rev-parse", "--is-shallow-repository") == "true"


def resolve(repository: Path, ref: str) -> str:
    """The commit that `ref` names, or an error with the command that fetches it."""
    if commit := git_line(
        repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
    ):
        return commit
    branch = ref.removeprefix("origin/")
    fetch = (
        f"git fetch origin {branch}:refs/remotes/origin/{branch}"
        if branch != ref
        else f"git fetch origin {ref}"
    )
    if is_shallow(repository):
        also = f", then `{fetch}`" if branch != ref else ""
        raise UserError(
            f"unknown revision {ref!r}, and this clone is shallow; run `git fetch --unshallow`{also}. {DEPTH_HINT}"
        )
    if git_line(repository, "rev-parse", "--verify", "--quiet", f"origin/{ref}"):
        raise UserError(f"unknown revision {ref!r}; did you mean 'origin/{ref}'?")
    raise UserError(f"unknown revision {ref!r}; check its spelling, or run `{fetch}`")
