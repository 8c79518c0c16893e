"""How often the speed rule flags a run, on pairs of real step-time series that should agree.

    python benchmarks/step_times.py PAIRS.json

The file holds a list of {"first": [seconds, ...], "second": [seconds, ...]}, two runs of one job each.
"""

import json
import sys
from pathlib import Path

from pytest_perfparity.suites.runs.comparisons import compare_speed
from pytest_perfparity.suites.runs.metrics import RunMetrics

LIMIT = 0.05
SLOWDOWNS = {
    "unchanged": lambda step: 1,
    "5% slower": lambda step: 1.05,
    "10% slower": lambda step: 1.1,
    "20% slower": lambda step: 1.2,
    "twice as slow on every tenth step": lambda step: 2 if step % 10 == 7 else 1,
}


def profile(times: list[float], factor=SLOWDOWNS["unchanged"]) -> RunMetrics:
    return RunMetrics(
        {"step_time": {step: time * factor(step) for step, time in enumerate(times)}},
        {},
        len(times),
    )


if __name__ == "__main__":
    pairs = json.loads(Path(sys.argv[1]).read_text())
    print(
        "| The run is | Flagged | Inconclusive | Flagged, swapped | Inconclusive, swapped |\n|---|--:|--:|--:|--:|"
    )
    for name, factor in SLOWDOWNS.items():
        shares = []
        for baseline, now in (("first", "second"), ("second", "first")):
            statuses = [
                compare_speed(profile(p[baseline]), profile(p[now], factor), LIMIT).status
                for p in pairs
            ]
            shares += [
                f"{statuses.count(status) / len(pairs):.1%}" for status in ("mismatched", "skipped")
            ]
        print(f"| {name} | {' | '.join(shares)} |")
