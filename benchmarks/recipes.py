"""The gate beside syrupy, pytest-regressions and bare pytest, on the same builders.

    python benchmarks/recipes.py [SIZE...]

Each figure is that of the fastest of several runs, in a process of its own with only that tool's plugin.
"""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from library import write_library
from measure import Cost, measure

SIZES = (255, 2550, 10_000)
SCENARIOS = ("update from nothing", "all pass", "one default changed")
MOST_REPEATS = 3
SECONDS_FOR_REPEATS = 20


@dataclass(frozen=True)
class Tool:
    arguments: str
    update: str = ""
    store: str = ""
    #: Above this many recipes it needs minutes.
    largest: int = 10**9
    update_code: int = 0


TOOLS = {
    "perfparity": Tool(
        "-p pytest_perfparity.plugin --perfparity-only", "--update-golden", "golden"
    ),
    "bare pytest": Tool("test_bare.py"),
    "syrupy": Tool("-p syrupy test_syrupy.py", "--snapshot-update", "__snapshots__", largest=2550),
    "pytest-regressions": Tool(
        "-p pytest_regressions.plugin -p pytest_datadir.plugin test_regressions.py",
        "--force-regen",
        "test_regressions",
        largest=255,
        update_code=1,  # it fails each test whose file it writes
    ),
}


def run_once(tool: Tool, scenario: str, folder: Path) -> Cost:
    command = [sys.executable, "-m", "pytest", *tool.arguments.split()]
    shutil.rmtree(folder / ".pytest_cache", ignore_errors=True)
    if scenario == "update from nothing":
        shutil.rmtree(folder / tool.store, ignore_errors=True)
        return measure([*command, tool.update], folder, tool.update_code)
    flipped = scenario == "one default changed"
    return measure(command, folder, int(flipped), FLIPPED="1" * flipped)


def best_costs(tools: dict[str, Tool], scenario: str, folder: Path) -> dict[str, Cost]:
    """The tools take turns, so that a busy minute of the machine does not fall on one alone."""
    costs: dict[str, list[Cost]] = {name: [] for name in tools}
    for _ in range(MOST_REPEATS):
        for name, tool in tools.items():
            if sum(cost.seconds for cost in costs[name]) < SECONDS_FOR_REPEATS:
                costs[name].append(run_once(tool, scenario, folder))
    return {name: min(of_tool) for name, of_tool in costs.items()}


def idle_milliseconds(folder: Path) -> float:
    """The plugin's import and hooks, timed inside the process: a whole run varies by more than they cost."""
    script = """if True:
        import sys, time, pytest
        spent, start = 0.0, time.process_time()
        from pytest_perfparity import plugin
        spent += time.process_time() - start
        from _pytest.config import get_config
        config = get_config([])
        config.parse([])
        start = time.process_time()
        config.pluginmanager.register(plugin)
        plugin.pytest_configure(config)
        open("idle", "w").write(str(spent + time.process_time() - start))
    """
    timings = []
    for _ in range(MOST_REPEATS):
        measure([sys.executable, "-c", script], folder)
        timings.append(float((folder / "idle").read_text()) * 1000)
    return min(timings)


def main(sizes: list[int]) -> None:
    print(
        "| recipes | scenario | tool | CPU s | peak MB | lines printed |\n|--:|---|---|--:|--:|--:|"
    )
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_library(folder, size)
            measure([sys.executable, "-m", "compileall", "-q", "."], folder)
            for scenario in SCENARIOS:
                able = {
                    n: t
                    for n, t in TOOLS.items()
                    if size <= t.largest and (t.store or scenario == "all pass")
                }
                for name, cost in best_costs(able, scenario, folder).items():
                    figures = f"{cost.seconds:.2f} | {cost.megabytes:.0f} | {cost.lines:,}"
                    print(f"| {size:,} | {scenario} | {name} | {figures} |", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        print(f"\nInstalled but not asked for: {idle_milliseconds(Path(scratch)):.1f} ms")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or list(SIZES))
