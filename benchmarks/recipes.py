"""Compares perfparity with syrupy, pytest-regressions and bare pytest on the same recipes.

    python benchmarks/recipes.py [SIZE...]

Each row shows the fastest of several runs. Each run is a new process with only that tool's plugin.
"""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from library import write_library
from measure import Cost, measure

import pytest_perfparity

DEFAULT_SIZES = (255, 2550, 10_000)
MAX_REPEATS = 3
# A tool is not run again in a scenario once it has used this much CPU time.
REPEAT_BUDGET_SECONDS = 20

# Times the plugin's import and hooks from inside the process, because the time of a whole run
# varies by more than they cost.
IDLE_COST_SCRIPT = """
import time
from pathlib import Path

import pytest

start = time.process_time()
from pytest_perfparity import plugin
import_seconds = time.process_time() - start

from _pytest.config import get_config
config = get_config([])
config.parse([])

start = time.process_time()
config.pluginmanager.register(plugin)
plugin.pytest_configure(config)
hook_seconds = time.process_time() - start

Path("idle").write_text(str(import_seconds + hook_seconds))
"""


class Scenario(StrEnum):
    """The situations to measure, in order: the first writes the snapshots that the others read."""

    FIRST_UPDATE = "update from nothing"
    ALL_PASS = "all pass"
    DEFAULT_CHANGED = "one default changed"


@dataclass(frozen=True)
class Tool:
    """How to run one of the compared tools through pytest."""

    arguments: str
    update_flag: str = ""
    #: The folder in which the tool stores its snapshots. Bare pytest has none.
    snapshot_folder: str = ""
    #: With more recipes than this the tool needs minutes, so it is left out.
    max_recipes: int = sys.maxsize
    update_exit_code: int = 0

    def can_run(self, scenario: Scenario, recipes: int) -> bool:
        if recipes > self.max_recipes:
            return False
        return bool(self.snapshot_folder) or scenario is Scenario.ALL_PASS


GATE = "-p pytest_perfparity.plugin --perfparity-only"
TOOLS = {
    "perfparity": Tool(
        arguments=GATE,
        update_flag="--update-golden",
        snapshot_folder="golden",
    ),
    "perfparity, compact": Tool(
        arguments=f"{GATE} --perfparity-settings=compact.toml",
        update_flag="--update-golden",
        snapshot_folder="compact",
    ),
    "bare pytest": Tool(arguments="test_bare.py"),
    "syrupy": Tool(
        arguments="-p syrupy test_syrupy.py",
        update_flag="--snapshot-update",
        snapshot_folder="__snapshots__",
        max_recipes=2550,
    ),
    "pytest-regressions": Tool(
        arguments="-p pytest_regressions.plugin -p pytest_datadir.plugin test_regressions.py",
        update_flag="--force-regen",
        snapshot_folder="test_regressions",
        max_recipes=255,
        update_exit_code=1,  # It fails each test whose file it writes.
    ),
}


def run_once(tool: Tool, scenario: Scenario, folder: Path) -> Cost:
    command = [sys.executable, "-m", "pytest", *tool.arguments.split()]
    shutil.rmtree(folder / ".pytest_cache", ignore_errors=True)
    if scenario is Scenario.FIRST_UPDATE:
        shutil.rmtree(folder / tool.snapshot_folder, ignore_errors=True)
        return measure([*command, tool.update_flag], folder, expected_code=tool.update_exit_code)
    if scenario is Scenario.DEFAULT_CHANGED:
        return measure(command, folder, expected_code=1, FLIPPED="1")
    return measure(command, folder, FLIPPED="")


def best_costs(tools: dict[str, Tool], scenario: Scenario, folder: Path) -> dict[str, Cost]:
    """Return each tool's fastest run. The tools take turns, so a busy machine slows them alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in tools}
    for _ in range(MAX_REPEATS):
        for name, tool in tools.items():
            seconds_used = sum(cost.seconds for cost in costs[name])
            if seconds_used < REPEAT_BUDGET_SECONDS:
                costs[name].append(run_once(tool, scenario, folder))
    return {name: min(costs[name]) for name in tools}


def print_rows(size: int, folder: Path) -> None:
    """Measure every tool in every scenario on a library of `size` recipes."""
    write_library(folder, size)
    measure([sys.executable, "-m", "compileall", "-q", ".", *pytest_perfparity.__path__], folder)
    for scenario in Scenario:
        tools = {name: tool for name, tool in TOOLS.items() if tool.can_run(scenario, size)}
        for name, cost in best_costs(tools, scenario, folder).items():
            metrics = f"{cost.seconds:.2f} | {cost.megabytes:.0f} | {cost.lines:,}"
            print(f"| {size:,} | {scenario} | {name} | {metrics} |", flush=True)


def idle_milliseconds(folder: Path) -> float:
    """Return what the plugin adds to a pytest run that does not use it."""
    timings = []
    for _ in range(MAX_REPEATS):
        measure([sys.executable, "-c", IDLE_COST_SCRIPT], folder)
        seconds = float((folder / "idle").read_text())
        timings.append(seconds * 1000)
    return min(timings)


def main(sizes: list[int]) -> None:
    print("| recipes | scenario | tool | CPU s | peak MB | lines printed |")
    print("|--:|---|---|--:|--:|--:|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            print_rows(size, Path(scratch))
    with tempfile.TemporaryDirectory() as scratch:
        print(f"\nInstalled but not asked for: {idle_milliseconds(Path(scratch)):.1f} ms")


if __name__ == "__main__":
    requested_sizes = [int(argument) for argument in sys.argv[1:]]
    main(requested_sizes or list(DEFAULT_SIZES))
