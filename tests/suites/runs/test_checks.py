import json
import random

import pytest
from models import LLAMA3_8B

from pytest_perfparity.core.config_paths import ROOT

SUITE = '[runs.nightly]\nfiles = "results/*"'
STEPS = 50
TRAINING = {"model": LLAMA3_8B, "batch": 8, "seq_len": 8192, "layout": {"tp": 2, "dp": 4}}
TRAINING |= {"gpu": "h100", "precision": "bf16"}


def job(project, name="job", steps=STEPS, **columns):
    """Each column is a list, or one value for every step."""
    columns = {
        key: value if isinstance(value, list) else [value] * steps for key, value in columns.items()
    }
    rows = [
        ",".join(map(str, row)) for row in zip(range(1, steps + 1), *columns.values(), strict=True)
    ]
    project.write(f"results/{name}.csv", "\n".join([",".join(["step", *columns]), *rows]) + "\n")
    return project


def recorded(project, *settings, **columns):
    assert job(project.settings(SUITE, *settings), **columns).update().statuses("health") == {
        "job": "updated"
    }
    return project


def described(project, description, *settings):
    project.write("hooks.py", f"def describe(case): return {description!r}")
    return project.settings('pythonpath = ["."]', SUITE, 'describe = "hooks:describe"', *settings)


def noisy(seed, spread, scale=1):
    rng = random.Random(seed)
    return [30 * scale] + [scale * rng.lognormvariate(0, spread) for _ in range(STEPS - 1)]


@pytest.mark.parametrize(
    ("times", "status", "words"),
    [
        (noisy(2, 0.01), "passed", "step time"),
        (noisy(2, 0.01, 1.1), "mismatched", "slower"),
        (noisy(2, 0.01, 0.8), "passed", "faster"),
        (noisy(2, 0.15, 1.05), "skipped", "inconclusive"),
        ([2 if step % 10 == 7 else 1 for step in range(STEPS)], "mismatched", "new stalls"),
        ([1] * 26 + [10] * 24, "mismatched", "stalls"),
        ([3] * 8 + [1] * 42, "passed", "step time"),
    ],
)
def test_speed(project, times, status, words):
    result = (
        job(recorded(project, step_time=noisy(1, 0.01)), step_time=times).gate().result("speed")
    )
    assert result["status"] == status and words in result["message"]


@pytest.mark.parametrize("metric", ["tokens_per_s_per_gpu", "tflops_per_s_per_gpu"])
def test_speed_falls_back_on_a_rate_and_holds_one_figure_against_the_limit(project, metric):
    recorded(project, steps=1, **{metric: 100})
    assert [job(project, steps=1, **{metric: rate}).gate().code for rate in (96, 94)] == [0, 1]


def test_a_changed_formula_is_named_and_passes(project):
    run = job(
        recorded(project, step_time=1, tflops_per_s_per_gpu=800),
        step_time=1,
        tflops_per_s_per_gpu=400,
    ).gate()
    assert run.code == 0 and "a change of formula" in run.out


@pytest.mark.parametrize(
    ("check", "worse"),
    [
        ("speed", {"step_time": 1.3}),
        ("memory", {"memory": [100] * 49 + [103]}),
        ("loss", {"loss": [2] * 47 + [2.1] * 3}),
    ],
)
def test_a_worse_run_becomes_the_baseline_only_on_purpose(project, check, worse):
    columns = {"step_time": 1, "memory": 100, "loss": 2}
    baseline = recorded(project, **columns).goldens()
    run = job(project, **columns | worse).update()
    assert [result["check"] for result in run.results(status="mismatched")] == [check]
    assert f"--perfparity-accept={check}" in run.out and project.goldens() == baseline
    assert project.update("--perfparity-accept=other").code == 1
    assert project.update(f"--perfparity-accept={check}").code == project.gate().code == 0


def test_small_losses_do_not_add_up_over_updates(project):
    recorded(project, step_time=1)
    assert [job(project, step_time=time).update().code for time in (1.04, 1.08)] == [0, 1]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"step_time": 2, "loss": [2] * 20 + ["nan"] + [2] * 29}, "NaN at step 21"),
        ({"step_time": 2, "loss": [2] * 40 + [""] * 10}, "vanished at step 41"),
        ({"step_time": 2, "loss": 0}, "collapsed"),
        ({"step_time": 2, "loss": 2, "steps": 49}, "stopped at step 49"),
        ({"step_time": 2}, "is missing loss"),
        ({"step_time": [2] * 48 + ["nan"] * 2, "loss": 2}, "step time is not finite"),
        ({"step_time": [2] * 9 + [""] * 41, "loss": 2}, "stops reporting step_time"),
        ({"step_time": 2, "loss": [2] * 5 + [0] * 45}, "exactly 0"),
    ],
)
def test_an_unhealthy_run_is_still_judged_and_never_becomes_the_baseline(project, columns, words):
    baseline = recorded(project, step_time=1, loss=2).goldens()
    run = job(project, **columns).update("--perfparity-accept=speed")
    assert words in run.result("health", "mismatched")["message"]
    assert (run.statuses("speed"), project.goldens()) == ({"job": "mismatched"}, baseline)


def test_a_loss_logged_at_other_steps_is_still_compared(project):
    recorded(project, loss=[2, ""] * 25)
    assert [
        job(project, loss=["", loss] * 25).gate().statuses("loss")["job"] for loss in (2, 3)
    ] == [
        "passed",
        "mismatched",
    ]


def test_a_fragment_or_an_accept_meant_for_recipes_leaves_the_baseline(project):
    baseline = recorded(project, step_time=1).goldens()
    job(project, step_time=0.5).update("--perfparity-accept=optimizer.lr")
    project.write("results/job.csv", "step,step_time\n50,0.5\n")
    assert "less than half" in project.update().out and project.goldens() == baseline


def test_a_job_that_left_no_file_keeps_its_baseline_and_fails(project):
    baseline = recorded(project, step_time=1).goldens()
    (project.root / "results/job.csv").unlink()
    project.update().assert_exit(1, "left no file")
    assert project.goldens() == baseline


def test_a_missing_or_damaged_baseline_is_reported_by_health(project):
    job(project.settings(SUITE), step_time=1).gate().assert_exit(1, "no baseline yet")
    project.write("golden/nightly/job.yaml", "series: {step_time: [1]}")
    project.gate().assert_exit(1, "damaged baseline")
    assert project.update().code == project.gate().code == 0


def test_planned_steps_come_from_describe(project):
    job(described(project, {"steps": 60}), step_time=1).update().assert_exit(1, "step 50 of 60")
    assert project.goldens() == {}


def test_each_cluster_has_its_own_baselines(project):
    job(project.settings(SUITE, 'baseline = "$CLUSTER"'), step_time=1).update(CLUSTER="east")
    assert job(project, step_time=2).update(CLUSTER="west").code == 0
    assert set(project.goldens()) == {"nightly/east/job.yaml", "nightly/west/job.yaml"}
    assert project.gate(CLUSTER="east").code == 1
    project.gate().assert_exit(4, "CLUSTER is not set")
    project.gate(CLUSTER="../..").assert_exit(4, "inside")


def test_limits_ignore_and_waivers_apply(project):
    job(recorded(project, step_time=1, memory=1), step_time=1.3)
    assert project.settings(SUITE, 'limits = { speed = 0.4 }\nignore = ["memory"]').gate().code == 0
    assert (
        project.settings(
            SUITE, 'ignore = ["memory"]\nwaive = [{ check = "speed", reason = "known" }]'
        )
        .gate()
        .code
        == 0
    )


def test_a_regression_is_drawn_beside_the_changes_to_its_recipe(project):
    job(project.recipes(SUITE), "big_64gpu_h100", step_time=1).update()
    project.commit()
    run = job(project, "big_64gpu_h100", step_time=1.2).update(
        "--perfparity-base=HEAD", "--perfparity-report=r.html", TP="8"
    )
    run.assert_exit(
        1,
        "1 s → 1.2 s (+20.0%)",
        "baseline ▁▁▁",
        "now      ███",
        "its recipe changed: model.tp: 4 → 8",
    )
    assert project.read("r.html").count("<polyline") >= 2
    assert (
        "step_time  [nightly"
        in project.update("--perfparity-base=HEAD", "--perfparity-accept=speed", TP="8").out
    )


@pytest.mark.parametrize(
    ("times", "path"),
    [([3 if step % 10 == 7 else 1 for step in range(STEPS)], "stalls"), ([1.2] + [1] * 49, ROOT)],
)
def test_a_replaced_baseline_is_shown_though_its_median_is_the_same(project, times, path):
    recorded(project, step_time=1).commit()
    run = job(project, step_time=times).update(
        "--perfparity-accept=speed", "--perfparity-base=HEAD"
    )
    assert [change["path"] for change in run.report["golden_changes"]] == [path]


def test_an_update_says_that_the_baseline_it_replaced_was_damaged(project):
    recorded(project, step_time=1).write("golden/nightly/job.yaml", "series: [")
    assert (
        job(project, step_time=2).update().result("health", "updated")["message"]
        == "replaced a damaged baseline"
    )


def test_an_infinite_step_time_is_unhealthy(project):
    run = job(recorded(project, step_time=1), step_time=[1] * 20 + ["inf"] + [1] * 29).gate()
    assert run.result("health", "mismatched")["message"] == "the step time is infinite at step 21"


@pytest.mark.parametrize(("last", "status"), [(49, "updated"), (48, "mismatched")])
@pytest.mark.parametrize(
    "start",
    ["step,step_time\n0,1\n30,1\n", ""],
    ids=["after a run from step 0", "in MaxText's format"],
)
def test_a_resumed_run_that_counts_from_zero_ends_one_step_early(project, start, last, status):
    line = "{},1\n" if start else "completed step: {}, seconds: 1.000, loss: 2.000\n"
    project.write("results/job.log", start + "".join(map(line.format, range(20, last + 1))))
    assert described(project, {"steps": 50}).update().statuses("health") == {"job": status}


def test_nemo_rl_s_flops_are_not_held_against_a_step_that_also_generates(project):
    def write(step_time):
        metrics = {
            "timing/train/total_step_time": step_time,
            "performance/train_flops_per_gpu": 421.6,
        }
        project.write(
            "results/rl.json",
            json.dumps({key: dict.fromkeys(range(9), v) for key, v in metrics.items()}),
        )

    write(4)
    assert described(project, TRAINING, 'convention = "nemo-rl"').update().code == 0
    write(3)
    run = project.gate()
    assert (
        "only the training phase" in run.result("accounting", "passed")["message"]
        and "formula" not in run.out
    )


SERVED = {"completed": 9, "total_token_throughput": 1200, "output_throughput": 400}
SERVED |= {"median_ttft_ms": 100, "p95_itl_ms": 100}


def test_an_inferencex_result_with_failed_requests_is_unhealthy(project):
    outcome = {"status": "failed", "requested": 64, "completed": 30, "failed": 34}
    project.write(
        "results/serve.json", json.dumps({"tput_per_gpu": 100, "benchmark_outcome": outcome})
    )
    project.settings(SUITE).update().assert_exit(1, "34 requests failed")


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        ({"median_ttft_ms": 104}, []),
        ({"median_ttft_ms": 110}, ["speed"]),
        ({"output_throughput": 350}, ["speed"]),
        ({"p95_itl_ms": 110}, []),
        ({"p95_itl_ms": 120}, ["speed"]),
        ({"median_ttft_ms": 0}, ["health"]),
        ({"failed": 1}, ["health"]),
    ],
)
def test_serving_is_judged_by_throughput_and_latency(project, change, failing):
    project.write("results/serve.json", json.dumps(SERVED))
    project.settings(SUITE).update()
    project.write("results/serve.json", json.dumps(SERVED | change))
    assert [result["check"] for result in project.gate().results(status="mismatched")] == failing


SPLIT = {"prefill": {"tp": 2, "ep": 2, "workers": 2}, "decode": {"tp": 2, "dp": 4}}


@pytest.mark.parametrize(
    ("description", "figures", "words"),
    [
        (SPLIT, {"tput_per_gpu": 100, "input_tput_per_gpu": 200, "output_tput_per_gpu": 50}, ""),
        (SPLIT, {"tput_per_gpu": 200}, "as if dp were 1"),
        (SPLIT, {"tput_per_gpu": 75}, "as if ep added GPUs"),
        (SPLIT, {"output_tput_per_gpu": 400 / 12}, "as if all GPUs shared it"),
        (
            {"prefill": {"tp": 4}, "decode": {"tp": 4, "workers": 0}},
            {"output_tput_per_gpu": 100},
            "",
        ),
        ({"layout": {"tp": 4, "dp": 4, "dp_attention": True}}, {"tput_per_gpu": 300}, ""),
    ],
)
def test_serving_gpus_are_counted_by_pool(project, description, figures, words):
    project.write("results/serve.json", json.dumps(SERVED | figures))
    result = described(project, description).update().result("accounting")
    assert result["status"] == ("mismatched" if words else "passed") and words in result["message"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, ""),
        ({"tokens_per_s_per_gpu": 32768}, "as if dp were 1"),
        ({"tflops_per_s_per_gpu": 474.4, "mfu": 0.4794}, "causal mask"),
        ({"mfu": 0.5}, "421.6 TFLOP/s on h100 is 0.426"),
        ({"mfu": 42.6}, "above 1"),
    ],
)
def test_training_figures_must_agree(project, change, words):
    columns = {
        "step_time": 1,
        "tokens_per_s_per_gpu": 8192,
        "tflops_per_s_per_gpu": 421.6,
        "mfu": 0.426,
    } | change
    result = (
        job(described(project, TRAINING, 'convention = "nemo-rl"'), **columns)
        .update()
        .result("accounting")
    )
    assert result["status"] == ("mismatched" if words else "passed") and words in result["message"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"step_time": 1, "mfu": 0.426}, ""),
        ({"step_time": 1, "mfu": 0.9}, "on h100 is 0.426"),
        ({"step_time": 0.1}, "an MFU over 1"),
        ({"tokens_per_s_per_gpu": 81920}, "an MFU over 1"),
    ],
)
def test_without_tflops_the_mfu_follows_from_the_reference_count(project, columns, words):
    result = (
        job(described(project, TRAINING, 'convention = "nemo-rl"'), **columns)
        .update()
        .result("accounting")
    )
    assert result["status"] == ("mismatched" if words else "passed") and words in result["message"]


def test_accounting_with_nothing_to_hold_together_does_not_pass(project):
    assert job(described(project, {"steps": 50}), step_time=1).update().statuses("accounting") == {
        "job": "skipped"
    }
