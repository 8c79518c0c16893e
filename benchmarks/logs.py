"""The time and memory that it takes to gate a log of 1 GB in which every line is a step."""

import sys
import tempfile
from pathlib import Path

from measure import measure

SIZE = 10**9
LINES = {
    "Megatron": " iteration {0:8d}/99999999 | consumed samples: 4096 | elapsed time per iteration (ms): 1500.{1} |"
    " learning rate: 6.0E-05 | global batch size: 32 | lm loss: 7.96867{1}E+00 | loss scale: 1.0 | grad norm: 1.040 |"
    " number of skipped iterations:   0 | number of nan iterations:   0 |\n",
    "torchtitan": "[titan] 2026-02-24 19:48:29,513 - root - INFO - step: {0}  loss: 12.6902{1}  grad_norm: 10.0625"
    "  memory: 66.91GiB(37.51%)  tps: 2,07{1}  tflops: 64.97  mfu: 2.89%\n",
}

if __name__ == "__main__":
    print("| 1 GB log | steps | CPU s | peak MB |\n|---|--:|--:|--:|")
    for name, line in LINES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, steps = Path(scratch), SIZE // len(line.format(10**6, 0))
            with (folder / "job.log").open("w") as log:
                log.writelines(line.format(step, step % 10) for step in range(1, steps + 1))
            (folder / "perfparity.toml").write_text('[runs.big]\nfiles = "job.log"')
            cost = measure(
                [
                    sys.executable,
                    "-m",
                    "pytest",
                    "-p",
                    "pytest_perfparity.plugin",
                    "--update-golden",
                ],
                folder,
            )
            print(f"| {name} | {steps:,} | {cost.seconds:.0f} | {cost.megabytes:.0f} |", flush=True)
