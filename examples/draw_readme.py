"""Draw the README's terminal report and comment from real runs of the gate on a copy of the example."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from incidents.replay import REPOSITORY, apply, copy_example, incidents

NEW_DEFAULT = {
    "edit": [{"file": "minitrain/config.py", "old": "128 * 2**20", "new": "256 * 2**20"}]
}
GATE = (sys.executable, "-m", "pytest", "--perfparity-only")


def run(folder: Path, *command: str) -> str:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")
    }
    done = subprocess.run(
        command, cwd=folder, env=environment | {"COLUMNS": "100"}, capture_output=True, text=True
    )
    return done.stdout


def drawings() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        copy_example(folder)
        run(folder, "git", "init", "-b", "main")
        run(folder, "git", "add", "-A")
        run(
            folder,
            "git",
            "-c",
            "user.name=example",
            "-c",
            "user.email=example@example.invalid",
            "commit",
            "-m",
            "Base",
        )
        apply(NEW_DEFAULT, folder)
        run(folder, *GATE, "--update-golden")
        run(folder, *GATE, "--perfparity-base=main", "--perfparity-report=comment.md")
        comment = (folder / "comment.md").read_text().partition("\n<details><summary>Waived")[0]
        run(folder, "git", "checkout", "golden")
        apply(incidents()["fp8_runs_bf16"], folder)
        terminal = run(folder, *GATE).partition("= perfparity =")[2].partition("\n")[2]
    # The README keeps the rows and sections that fail, and marks each cut.
    terminal = re.sub(r"(^\w+ +\S+ +\d+ +·.*\n)+", "…\n", terminal, flags=re.MULTILINE)
    terminal = re.sub(r"^Waived.*?(?=^If the)", "…\n\n", terminal, flags=re.MULTILINE | re.DOTALL)
    quoted = "".join(f"> {line}".rstrip() + "\n" for line in comment.splitlines())
    return {"terminal": f"```text\n{terminal.rpartition('-vv')[0]}-vv\n```\n", "comment": quoted}


def redrawn(readme: str) -> str:
    for name, drawing in drawings().items():
        before, start, rest = readme.partition(f"<!-- {name}: drawn by `make readme` -->\n")
        readme = before + start + drawing + rest[rest.index("\n<!-- end -->") :]
    return readme


if __name__ == "__main__":
    path = REPOSITORY / "README.md"
    path.write_text(redrawn(path.read_text()))
