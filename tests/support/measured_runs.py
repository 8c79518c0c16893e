"""Sets up a runs suite in a throwaway project, and writes the result files of its jobs."""

import json

SUITE = '[runs.nightly]\nfiles = "results/*"'
STEPS = 50
#: A result of vLLM's serving benchmark.
SERVING_RESULT = {
    "completed": 9,
    "total_token_throughput": 1200,
    "output_throughput": 400,
    "median_ttft_ms": 100,
    "p95_itl_ms": 100,
}


def write_job(project, name="job", steps=STEPS, **columns):
    """Write a job's CSV file. Each column is a list, or one value for every step."""
    cells_by_name = {"step": range(1, steps + 1)}
    for metric, values in columns.items():
        if not isinstance(values, list):
            values = [values] * steps
        cells_by_name[metric] = values

    lines = [",".join(cells_by_name)]
    for row in zip(*cells_by_name.values(), strict=True):
        lines.append(",".join(str(cell) for cell in row))
    project.write(f"results/{name}.csv", "\n".join(lines) + "\n")


def write_json_result(project, result):
    project.write("results/job.json", json.dumps(result))


def record_baseline(project, **columns):
    """Set up the suite, and store a job with these columns as its baseline."""
    project.settings(SUITE)
    write_job(project, **columns)
    assert project.update().statuses("health") == {"job": "updated"}


def describe_jobs(project, description, *settings):
    """Set up the suite with a `describe` hook that returns this description."""
    project.write("hooks.py", f"def describe(case): return {description!r}")
    project.settings('pythonpath = ["."]', SUITE, 'describe = "hooks:describe"', *settings)
