"""Running one revision in one subprocess, in a temporary folder that is gone afterwards."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.git import revision_label
from pytest_perfparity.engine.settings import Settings
from pytest_perfparity.revision.builds import Builds, Request
from pytest_perfparity.revision.checkout import Checkout


class Revision:
    def __init__(self, settings: Settings, ref: str) -> None:
        self._settings = settings
        self._checkout = Checkout(settings.root, ref)
        # As it is before `env`, `setup` and today's imports change it: the old code makes its own changes.
        self._environment = dict(os.environ)
        self.label = revision_label(ref, self._checkout.commit)

    def build(self, wanted: set[tuple[str, str]] | None) -> Builds:
        try:
            with tempfile.TemporaryDirectory(prefix="perfparity-") as scratch:
                builds = self._build_in(Path(scratch).resolve(), wanted)
        except (UserError, OSError) as error:
            builds = Builds(fault=str(error))
        builds.label = self.label
        return builds

    def _build_in(self, scratch: Path, wanted: set[tuple[str, str]] | None) -> Builds:
        top = self._checkout.top
        then, request, answer = scratch / "tree" / top.name, scratch / "request", scratch / "answer"
        self._checkout.write_to(then, scratch)
        search_path = [str(Path(entry).absolute()) for entry in sys.path]
        request.write_bytes(
            pickle.dumps(Request(self._settings.file, top, then, search_path, wanted))
        )
        # -P keeps the working directory off the import path, and -B keeps bytecode out of the working tree.
        done = subprocess.run(
            [sys.executable, "-P", "-B", "-m", "pytest_perfparity.revision.child", request, answer],
            cwd=self._settings.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if not answer.exists():
            last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(
                f"the process that builds it ended with code {done.returncode}. {last_words}".strip()
            )
        builds: Builds = pickle.loads(answer.read_bytes())
        return builds
