"""Asking git."""

import os
import subprocess
from pathlib import Path

from pytest_perfparity.errors import UserError


class GitError(UserError):
    pass


def git(folder: Path, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    # Inside a git hook these point at the outer repository, whatever folder git is run in.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=inherited | variables,
            input=stdin,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror}); install it") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def git_line(folder: Path, *arguments: str) -> str | None:
    """What git answers, or None if it refuses."""
    try:
        return os.fsdecode(git(folder, *arguments)).strip()
    except GitError:
        return None


def current_commit(folder: Path) -> str | None:
    return git_line(folder, "rev-parse", "--verify", "--quiet", "HEAD")
