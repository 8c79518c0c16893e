"""Compares the gate on Megatron-Bridge's recipes with only importing and building them.

    .venv-real/bin/python benchmarks/bridge_recipes.py

The gate is the example's recipes suite, with its goldens and all of its rules. `make real` installs
that environment.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from measure import measure

EXAMPLE = Path(__file__).parents[1] / "examples/megatron_bridge"
REPEATS = 2

BUILD_EACH_RECIPE = """
import importlib
import inspect
import pkgutil
from contextlib import suppress
from pathlib import Path

from pytest_perfparity.frameworks.megatron_bridge.cpu_machine import cpu_machine

with cpu_machine(Path("models")):
    import megatron.bridge.perf_recipes as package

    builders = {}
    for found in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        module = importlib.import_module(found.name)
        for name, function in inspect.getmembers(module, inspect.isfunction):
            is_own = function.__module__.startswith(package.__name__)
            if is_own and name.endswith("_config") and not name.startswith("_"):
                builders[name] = function
    assert len(builders) == 450

    for build in builders.values():
        with suppress(OSError, ValueError):  # The example skips the ten that cannot be built.
            build()
"""


def copy_recipes_suite(folder: Path) -> None:
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    settings = folder / "perfparity.toml"
    recipes_suite, _, _ = settings.read_text().partition("[flops.")
    settings.write_text(recipes_suite)


def main(folder: Path) -> None:
    copy_recipes_suite(folder)
    build = [sys.executable, "-c", BUILD_EACH_RECIPE]
    gate = [sys.executable, "-m", "pytest", "-p", "pytest_perfparity.plugin", "--perfparity-only"]
    measure([*gate, "--update-golden"], folder)

    # The two take turns, so that a busy machine slows them alike.
    build_seconds = []
    gate_seconds = []
    for _ in range(REPEATS):
        build_seconds.append(measure(build, folder).seconds)
        gate_seconds.append(measure(gate, folder).seconds)

    print("| import and build, CPU s | gate, CPU s | ratio |")
    print("|--:|--:|--:|")
    ratio = min(gate_seconds) / min(build_seconds)
    print(f"| {min(build_seconds):.1f} | {min(gate_seconds):.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
