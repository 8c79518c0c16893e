"""Measures the time and memory needed to gate a 1 GB log in which every line is a step."""

import sys
import tempfile
from pathlib import Path

from measure import measure

LOG_SIZE = 10**9
LINE_TEMPLATES = {
    "Megatron": (
        " iteration {step:8d}/99999999 | consumed samples: 4096 |"
        " elapsed time per iteration (ms): 1500.{digit} | learning rate: 6.0E-05 |"
        " global batch size: 32 | lm loss: 7.96867{digit}E+00 | loss scale: 1.0 |"
        " grad norm: 1.040 | number of skipped iterations:   0 | number of nan iterations:   0 |\n"
    ),
    "torchtitan": (
        "[titan] 2026-02-24 19:48:29,513 - root - INFO - step: {step}  loss: 12.6902{digit}"
        "  grad_norm: 10.0625  memory: 66.91GiB(37.51%)  tps: 2,07{digit}  tflops: 64.97"
        "  mfu: 2.89%\n"
    ),
}
COMMAND = [sys.executable, "-m", "pytest", "-p", "pytest_perfparity.plugin", "--update-golden"]


def write_log(path: Path, template: str) -> int:
    """Write a log of about `LOG_SIZE` bytes, and return its number of steps."""
    typical_line = template.format(step=10**6, digit=0)
    steps = LOG_SIZE // len(typical_line)
    with path.open("w") as log:
        for step in range(1, steps + 1):
            log.write(template.format(step=step, digit=step % 10))
    return steps


def main() -> None:
    print("| 1 GB log | steps | CPU s | peak MB |")
    print("|---|--:|--:|--:|")
    for name, template in LINE_TEMPLATES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            steps = write_log(folder / "job.log", template)
            (folder / "perfparity.toml").write_text('[runs.big]\nfiles = "job.log"')
            cost = measure(COMMAND, folder)
        print(f"| {name} | {steps:,} | {cost.seconds:.0f} | {cost.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
