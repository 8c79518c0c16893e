"""The CPU time, peak memory and output of one command."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float
    lines: int


def measure(command: list[str], folder: Path, expected_code: int = 0, **variables: str) -> Cost:
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "CI", "PYTHONDONT"))
    }
    environment = inherited | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "80"} | variables
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode != expected_code:
            raise SystemExit(
                f"{command} exited with {process.returncode}:\n{output.read()[-2000:].decode()}"
            )
        lines = sum(1 for _ in output)
    return Cost(
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        lines,
    )
