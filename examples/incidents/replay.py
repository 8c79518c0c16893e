"""Replay a real failure on a copy of the example, and show what the gate says.

    python examples/incidents/replay.py                # list the incidents
    python examples/incidents/replay.py top_k_one      # replay one; more arguments go to pytest

The replay runs with --update-golden, as a hurried author would. The gate must stay red.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
SIMULATOR = "simulate_runs.py"


def incidents() -> dict[str, dict]:
    return {path.stem: tomllib.loads(path.read_text()) for path in sorted(HERE.glob("*.toml"))}


def copy_example(folder: Path) -> None:
    for name in ("examples", "golden"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    shutil.copy(REPOSITORY / "pyproject.toml", folder)
    (folder / "tests").mkdir()  # pyproject.toml names it


def apply(incident: dict, folder: Path) -> None:
    for edit in incident["edit"]:
        path = folder / "examples" / edit["file"]
        text = path.read_text()
        if text.count(edit["old"]) != 1:
            raise ValueError(f"{edit['file']} must hold {edit['old']!r} exactly once")
        path.write_text(text.replace(edit["old"], edit["new"]))
    if any(edit["file"] == SIMULATOR for edit in incident["edit"]):
        subprocess.run([sys.executable, folder / "examples" / SIMULATOR], check=True)


def main(name: str = "", *arguments: str) -> int:
    if name not in incidents():
        print(
            __doc__,
            *(f"{key:<24}{incident['story']}" for key, incident in incidents().items()),
            sep="\n",
        )
        return 2 if name else 0
    incident = incidents()[name]
    print(incident["story"], "\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        copy_example(Path(folder))
        apply(incident, Path(folder))
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "--perfparity-only",
            "--update-golden",
            *arguments,
        ]
        return subprocess.run(command, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
