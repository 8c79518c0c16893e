"""Measures a run with one waiver for each recipe, and every report format.

    python benchmarks/waivers.py [SMALL LARGE]

Time should grow no faster than the count.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import measure

DEFAULT_SIZES = (400, 1600)
COMMAND = [
    *(sys.executable, "-m", "pytest", "-p", "pytest_perfparity.plugin", "--update-golden", "-vv"),
    *(f"--perfparity-report=report.{suffix}" for suffix in ("json", "md", "html")),
]
SETTINGS = """
pythonpath = ["."]

[recipes.perf]
builders = "recipes:builders"
legacy = "recipes:legacy"
name_pattern = "model{model}_{gpu}"
"""
# Each recipe differs from its legacy side in `tp`, and in one key that no other recipe has.
RECIPES = """
def builder(number):
    return lambda: {{"tp": number, "own": {{f"key{{number}}": 1}}}}

def builders():
    return {{f"model{{n // 2}}_gpu{{n % 2}}": builder(n) for n in range({size})}}

def legacy(case):
    return {{"tp": -1, "own": {{}}}}
"""


@dataclass(frozen=True)
class Scenario:
    #: The keys of recipe `number`'s waiver.
    waiver: str
    #: The paths that one more waiver covers in every case.
    other_paths: str = '"own"'
    exit_code: int = 0


SCENARIOS = {
    "exact cases": Scenario('path = "tp"\ncases = "model{model}_gpu{gpu}"'),
    "globs of cases": Scenario('path = "tp"\ncases = "*l{model}_gpu?"'),
    "paths, in every case": Scenario('path = "own.key{number}"', other_paths='"tp"'),
    "values, in every case": Scenario('path = "tp"\nactual = {number}'),
    "all stale": Scenario('path = "gone"\ncases = "*l{model}_gpu?"', exit_code=1),
}


def write_project(folder: Path, scenario: Scenario, size: int) -> None:
    waivers = [f"path = {scenario.other_paths}"]
    for number in range(size):
        waivers.append(scenario.waiver.format(number=number, model=number // 2, gpu=number % 2))

    settings = [SETTINGS]
    for keys in waivers:
        settings.append(f'[[recipes.perf.waive]]\ncheck = "legacy"\nreason = "known"\n{keys}\n')
    (folder / "perfparity.toml").write_text("\n".join(settings))
    (folder / "recipes.py").write_text(RECIPES.format(size=size))


def cpu_seconds(scenario: Scenario, size: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        write_project(Path(scratch), scenario, size)
        return measure(COMMAND, Path(scratch), expected_code=scenario.exit_code).seconds


def main(small: int, large: int) -> None:
    print(f"| waivers that name | CPU s for {small:,} | CPU s for {large:,} |")
    print("|---|--:|--:|")
    for name, scenario in SCENARIOS.items():
        seconds = f"{cpu_seconds(scenario, small):.1f} | {cpu_seconds(scenario, large):.1f}"
        print(f"| {name} | {seconds} |", flush=True)


if __name__ == "__main__":
    requested_sizes = [int(argument) for argument in sys.argv[1:]]
    main(*(requested_sizes or DEFAULT_SIZES))
