"""With `from_recipes`, the recipes' jobs take the place of a `describe` hook."""

import json

MODEL = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "hidden_size": 64,
    "num_attention_heads": 4,
    "intermediate_size": 128,
    "vocab_size": 512,
}
JOB = {"gpus": 8, "tp": 2, "batch": 16, "seq_len": 32, "model": MODEL}
SETTINGS = """
pythonpath = ["."]

[recipes.jobs]
files = "jobs/*.json"
goldens = "none"
{job}

[flops.f]
from_recipes = "jobs"
goldens = "none"
new = "hooks:flops"
convention = "counted"
laws = ["layout", "sensitivity"]
"""
JOB_TABLE = (
    'job = { gpus = "gpus", tp = "tp", batch = "batch", seq_len = "seq_len", model = "model" }'
)
HOOKS = f"""
from pytest_perfparity.api import Framework
from pytest_perfparity.training.architecture import architecture_of

def flops(case):
    config = case.config
    if config.get("reads_layout", True):
        case.layout
    model = case.model if config.get("reads_model", True) else config["model"]
    hidden = model["hidden_size"]
    per_layer = 4 * hidden**2 + 3 * hidden * model["intermediate_size"] + 2 * case.seq_len * hidden
    weights = model["num_hidden_layers"] * per_layer + hidden * model["vocab_size"]
    return 6 * case.batch * case.seq_len * weights * config.get("factor", 1)

class FromBlocks(Framework):
    def read_job(self, config, job):
        for key in ("gpus", "tp", "batch", "seq_len"):
            job.read(key, config, key)
        job.set("model", architecture_of({MODEL}))
"""


def gate(project, job_settings, **recipes):
    for name, changes in recipes.items():
        project.write(f"jobs/{name}.json", json.dumps(JOB | changes))
    project.write("hooks.py", HOOKS)
    return project.settings(SETTINGS.format(job=job_settings)).gate()


def message_of(run, check, case):
    [result] = [result for result in run.results(check) if result["case"] == case]
    return result["message"]


def test_the_job_is_the_workload_and_an_unknown_value_skips_what_needs_it(project):
    run = gate(
        project,
        JOB_TABLE,
        right={},
        doubled={"factor": 2},
        no_batch={"batch": "???"},
        no_gpus={"gpus": None, "reads_layout": False},
        no_model={"model": "org/name"},
    )

    assert run.statuses("reference") == {
        "right": "passed",
        "doubled": "mismatched",
        "no_batch": "skipped",
        "no_gpus": "passed",
        "no_model": "skipped",
    }
    assert run.cases("layout", "passed") == {"right", "doubled"}
    assert run.cases("sensitivity", "passed") == {"right", "doubled", "no_gpus"}
    assert "multiplied by tp" in message_of(run, "reference", "doubled")
    assert "???" in message_of(run, "reference", "no_batch")
    assert "gpus is not set" in message_of(run, "layout", "no_gpus")
    assert "perfparity models" in message_of(run, "reference", "no_model")


def test_a_model_without_a_hugging_face_config_is_still_counted(project):
    run = gate(
        project,
        'framework = "hooks:FromBlocks"',
        right={"reads_model": False},
        doubled={"reads_model": False, "factor": 2},
        reads_model={},
    )

    assert run.statuses("reference") == {
        "right": "passed",
        "doubled": "mismatched",
        "reads_model": "skipped",
    }
    assert run.cases("layout", "passed") == {"right", "doubled"}
    assert "no Hugging Face config" in message_of(run, "reference", "reads_model")
    assert "no Hugging Face config" in message_of(run, "sensitivity", "right")
    assert run.problems() == ["idle-check"]


def test_a_suite_without_a_job_still_needs_describe(project):
    gate(project, "", right={}).assert_exit(4, "describe", "a `framework` or a `job` table")
