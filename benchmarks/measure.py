"""Measures the CPU time, peak memory and output of one command."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# These variables would make a command behave as in CI, or stop Python from caching bytecode.
DROPPED_VARIABLE_PREFIXES = ("GITHUB_", "CI", "PYTHONDONT")
# macOS reports peak memory in bytes, and Linux in kibibytes.
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, order=True)
class Cost:
    """What one run of a command took. Costs sort by CPU time first."""

    seconds: float
    megabytes: float
    #: The number of lines that the command printed.
    lines: int


def measure(command: list[str], folder: Path, expected_code: int = 0, **variables: str) -> Cost:
    """Run a command in `folder` with these extra environment variables, and return its cost."""
    environment = clean_environment() | variables
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        # Unlike `process.wait`, `wait4` also returns the resources that the process used.
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)

        output.seek(0)
        if process.returncode != expected_code:
            end_of_output = output.read()[-2000:].decode()
            raise SystemExit(f"{command} exited with {process.returncode}:\n{end_of_output}")
        lines = sum(1 for _ in output)

    return Cost(
        seconds=usage.ru_utime + usage.ru_stime,
        megabytes=usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6,
        lines=lines,
    )


def clean_environment() -> dict[str, str]:
    environment = {}
    for name, value in os.environ.items():
        if not name.startswith(DROPPED_VARIABLE_PREFIXES):
            environment[name] = value
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    environment["COLUMNS"] = "80"
    return environment
