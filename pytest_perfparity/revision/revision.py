"""Building one revision in one subprocess, in a temporary folder that is removed afterwards."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.git import revision_label
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.revision.builds import BuildRequest, RevisionBuilds
from pytest_perfparity.revision.checkout import Checkout


class Revision:
    """A git revision of the user's project."""

    def __init__(self, settings: Settings, ref: str) -> None:
        self._settings = settings
        self._checkout = Checkout(settings.root, ref)
        # It is saved before `env`, `setup` and today's imports change it. The old code makes its
        # own changes.
        self._environment = dict(os.environ)
        self.label = revision_label(ref, self._checkout.commit)

    def build(self, wanted: set[tuple[str, str]] | None) -> RevisionBuilds:
        """Build these (suite, case) pairs, or all. A failure is returned as the builds' `error`."""
        try:
            with tempfile.TemporaryDirectory(prefix="perfparity-") as scratch:
                return self._build_in(Path(scratch).resolve(), wanted)
        except (UserError, OSError) as error:
            return RevisionBuilds(self.label, error=str(error))

    def _build_in(self, scratch: Path, wanted: set[tuple[str, str]] | None) -> RevisionBuilds:
        worktree = self._checkout.top
        old_checkout = scratch / "tree" / worktree.name
        self._checkout.write_to(old_checkout, scratch)

        request = BuildRequest(
            label=self.label,
            settings_file=self._settings.file,
            worktree=worktree,
            old_checkout=old_checkout,
            import_path=[str(Path(entry).absolute()) for entry in sys.path],
            wanted=wanted,
        )
        request_file = scratch / "request"
        answer_file = scratch / "answer"
        request_file.write_bytes(pickle.dumps(request))

        # -P keeps the working directory off the import path. -B keeps bytecode out of the worktree.
        python = [sys.executable, "-P", "-B"]
        process = subprocess.run(
            [*python, "-m", "pytest_perfparity.revision.child", request_file, answer_file],
            cwd=self._settings.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if not answer_file.exists():
            last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            message = f"the process that builds it ended with code {process.returncode}."
            raise UserError(f"{message} {last_line}".strip())
        builds: RevisionBuilds = pickle.loads(answer_file.read_bytes())
        return builds
