"""Starts a fresh pytest process with the same command line, and talks to it."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.session.fresh.server import Reply, Request

_SCRIPT = Path(__file__).with_name("main.py")
_SECONDS_TO_EXIT = 10
_ALMOST_A_DAY = 24 * 3600 - 30


@dataclass(frozen=True)
class Invocation:
    """How this pytest was started, before any conftest or setting changed the process."""

    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    import_path: Sequence[str]


class FreshProcess:
    """It is a whole pytest, so that what a conftest sets up holds there too."""

    def __init__(self, invocation: Invocation, seed: int, not_before: float) -> None:
        self.seed = seed
        environment = {**invocation.environment, "PYTHONHASHSEED": str(seed)}
        if os.name == "posix":
            environment["TZ"] = _time_zone_of_another_day()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", _SCRIPT],
            cwd=invocation.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
        )
        self._send(
            {
                "arguments": list(invocation.arguments),
                "argv": sys.argv,
                "import_path": list(invocation.import_path),
                "not_before": not_before,
            }
        )

    def ask(self, request: Request) -> Reply:
        assert self._process.stdout, "it is a pipe"
        self._send(request)
        try:
            reply: Reply = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise UserError(self._why_it_ended()) from None
        return reply

    def close(self) -> None:
        """Closing its input tells the process to finish."""
        try:
            self._process.communicate(timeout=_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()
        self._output.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin, "it is a pipe"
        with suppress(OSError):  # If the process has ended, reading its reply says why.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _why_it_ended(self) -> str:
        code = self._process.wait()
        self._output.seek(0)
        lines = self._output.read().decode(errors="replace").strip().splitlines()
        last_line = lines[-1] if lines else "no output"
        return (
            "no golden was written, because the fresh pytest process that confirms the values "
            f"ended with exit code {code} ({last_line}); make sure that the same command can run "
            "twice at once"
        )


def _time_zone_of_another_day() -> str:
    """Return a TZ value in which the date differs, so that a config that holds today's shows."""
    seconds_west = -time.localtime().tm_gmtoff
    if seconds_west > 0:
        seconds_west -= _ALMOST_A_DAY
    else:
        seconds_west += _ALMOST_A_DAY
    sign = "+" if seconds_west >= 0 else "-"
    return f"FRESH{sign}{time.strftime('%H:%M:%S', time.gmtime(abs(seconds_west)))}"
